"""Mean gains between nodes at given positions. Each is computed when it is first read."""

from functools import cached_property
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.channel.network import Network
from netsim.channel.picking import pick
from netsim.physics.kernel import kernel
from netsim.physics.keyed import Draws
from netsim.physics.units import from_db

Nodes = int | Array


class Layout:
    """One set of positions, (nodes, 3, lanes), with the shadowing of each lane's replication."""

    def __init__(self, network: Network, positions: Array, draws: Draws) -> None:
        self.network, self.positions, self._draws = network, positions, draws
        self.lanes = positions.shape[-1]
        self.memo: dict[object, Any] = {}
        self._from_helpers: dict[int, Array] = {}

    def mean_gain(self, helper: Nodes, node: Nodes) -> Array:
        """Linear gains between helpers and any nodes; arrays have the lanes as their last axis."""
        if not isinstance(node, int):
            return self._between(helper, node)
        table = self.from_helpers(node)
        return np.asarray(table[helper]) if isinstance(helper, int) else pick(table, helper)

    def from_helpers(self, node: int) -> Array:
        """(helpers, lanes) mean gains to one node."""
        if node not in self._from_helpers:
            self._from_helpers[node] = self._between(np.arange(self.network.helpers)[:, None], node)
        return self._from_helpers[node]

    @cached_property
    def to_wardens(self) -> Array:
        """(helpers + 1, wardens, lanes) mean gains over the wardens' noise; the source is last."""
        return self._to_wardens(0.0)

    @cached_property
    def to_wardens_at_worst(self) -> tuple[Array, Array]:
        """The same from as near as each warden may be, for a sender; and from as far, for a jammer."""
        error_m = self.network.scenario.wardens.position_error_m
        return (self._to_wardens(-error_m), self._to_wardens(error_m)) if error_m else (self.to_wardens,) * 2

    def _to_wardens(self, further_m: float) -> Array:
        network = self.network
        wardens = network.first_warden + np.arange(network.wardens)
        gain = self._between(np.arange(network.helpers + 1)[:, None, None], wardens[:, None], further_m)
        gain /= network.warden_noise_mw
        return gain

    def _between(self, a: Nodes, b: Nodes, further_m: float = 0.0) -> Array:
        network, shape = self.network, np.broadcast(a, b, self.positions[0, 0]).shape
        first, second = (
            np.broadcast_to(nodes, shape).astype(np.uint32, order="C").reshape(-1, self.lanes) for nodes in (a, b)
        )
        distance_squared = _distance_squared(self.positions, first, second).reshape(shape)
        if further_m:
            distance_squared = np.square(np.maximum(np.sqrt(distance_squared) + further_m, 0))
        gain, shadowing_db = network.distance_law(distance_squared), network.scenario.channel.shadowing_db
        excess: Array | float = 1.0
        if shadowing_db:
            normal = self._draws.at_slot(0).stream("shadowing", network.keys[a], network.keys[b]).normal()
            excess = from_db(shadowing_db * normal)
        if network.measured_excess is not None:
            measured = network.measured_excess[a, b]
            excess = np.where(np.isnan(measured), excess, measured)
        return gain if isinstance(excess, float) else np.multiply(gain, excess, out=gain)


@kernel
def _distance_squared(positions: Array, a: Array, b: Array) -> Array:
    out = np.empty(a.shape)
    for row in range(len(a)):
        for lane in range(a.shape[1]):
            total = 0.0
            for axis in range(3):
                total += (positions[a[row, lane], axis, lane] - positions[b[row, lane], axis, lane]) ** 2
            out[row, lane] = total
    return out
