"""Where the nodes are in each slot, and where the network takes the wardens to be."""

from functools import partial

import numpy as np

from netsim.arrays import Array, checked, lanes_first
from netsim.channel.channel import Channel
from netsim.channel.layout import Layout
from netsim.channel.placement import place_nodes
from netsim.copying import copy_of
from netsim.numerics.keyed import Draws, Stream


class Positions:
    """`known` is the layout that the network knows. `true` differs from it by the wardens' position error."""

    def __init__(self, channel: Channel, draws: Draws) -> None:
        self._channel, self._start = channel, place_nodes(channel, draws)
        self._motions = {node: copy_of(motion) for node, motion in channel.motions.items()}
        self._error_m = _position_errors(channel, draws.at_slot(0))
        self._stand_at(self._start, draws)

    def advance(self, draws: Draws, slot_interval_s: float) -> None:
        if not self._motions:
            return
        positions, time_s = self._start.copy(), draws.slot * slot_interval_s
        for node, motion in self._motions.items():
            random = partial(_motion_draws, draws, self._channel.keys[node])
            moved = motion.position_m(lanes_first(self._start[node]), time_s, random)
            positions[node] = checked(moved, (len(time_s), 3), motion, "position_m").T
        self._stand_at(positions, draws)

    def _stand_at(self, positions: Array, draws: Draws) -> None:
        self.known = self.true = Layout(self._channel, positions, draws)
        if self._error_m is not None:
            shifted = positions.copy()
            shifted[self._channel.first_warden :, :2] += self._error_m
            self.true = Layout(self._channel, shifted, draws)


def _motion_draws(draws: Draws, key: int, number: Array) -> Stream:
    return draws.at_slot(number).stream("motion", key)


def _position_errors(channel: Channel, draws: Draws) -> Array | None:
    """(wardens, 2, lanes), uniform in the error disc and fixed for a replication."""
    radius_m = channel.scenario.wardens.position_error_m
    if not radius_m:
        return None
    area, turn = draws.stream("position error", channel.keys[channel.first_warden :, None]).uniform_pair()
    return np.asarray(
        radius_m * np.sqrt(area)[:, None] * np.stack([np.cos(2 * np.pi * turn), np.sin(2 * np.pi * turn)], axis=1)
    )
