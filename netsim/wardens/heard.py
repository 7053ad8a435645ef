"""What wardens may know. Powers and energies are in units of a warden's noise power."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netsim.arrays import Array, frozen, lanes_first
from netsim.channel.listening import Listening
from netsim.channel.logbook import LaneView, LogEntry
from netsim.channel.network import Network
from netsim.errors import PartError
from netsim.scenario import Scenario


@dataclass(frozen=True)
class Group:
    """The wardens that listen in each lane; all are (listeners, lanes)."""

    warden: Array
    engaged: Array
    present: Array | None = None  # None when every column is a real listener.


class Outlook(LaneView):
    """What wardens know of a hop before they listen. Arrays are (lanes, wardens) unless they say otherwise."""

    def __init__(self, listening: Listening, group: Group, power_mw: Array, log: list[LogEntry]) -> None:
        super().__init__(listening.links.draws, log, "hop", listening.hop, listening.hop)
        self._listening, self._group, self._power_mw = listening, group, power_mw

    @property
    def hop(self) -> int:
        """1 or 2."""
        return self._listening.hop

    @property
    def network(self) -> Network:
        """Names, counts and linear constants."""
        return self._listening.cover.network

    @property
    def scenario(self) -> Scenario:
        """The scenario, with all its constants."""
        return self.network.scenario

    @property
    def samples(self) -> int:
        """Complex samples in a hop, N."""
        return self.network.radiometer.samples

    @property
    def positions_m(self) -> Array:
        """(lanes, nodes, 3) in the order of `network.names`."""
        return lanes_first(self._listening.links.layout.positions)

    @property
    def warden(self) -> Array:
        """Which warden each column is, from 0. A coalition too small to fill a column leaves -1 there."""
        return self._shown(self._group.warden, -1)

    @property
    def engaged(self) -> Array:
        """Which of them form the group that binds the `egc` budget."""
        return lanes_first(self._group.engaged)

    @property
    def power_mw(self) -> Array:
        """(lanes,) the power that the sender would use."""
        return frozen(self._power_mw)

    @property
    def mean_jamming(self) -> Array:
        """(lanes, wardens, jammers) mean power from each jammer; padded with zeros."""
        return self._shown(self._listening.mean_jamming, 0).transpose(0, 2, 1)

    @cached_property
    def mean_signal(self) -> Array:
        """Mean power from the sender, if it sends."""
        return self._shown(self._listening.mean_sender_gain * self._power_mw, 0)

    @cached_property
    def mean_energy_h0(self) -> Array:
        """Mean energy when the sender is silent."""
        return self._shown(1 + self._listening.mean_jamming.sum(0), 1)

    @cached_property
    def variance_h0(self) -> Array:
        """Variance of the energy when the sender is silent, over noise and fading."""
        return self._shown(self.network.budget.hearing.variance(self._listening.mean_jamming), 1)

    def best_sum_threshold(self, members: Array) -> Array:
        """(lanes,) the best threshold on the summed energy of the columns where `members` is true."""
        chosen = np.ascontiguousarray(members.T, bool)
        return self.network.budget.threshold(self._listening.mean_jamming, self.mean_signal.T, chosen)

    def _shown(self, values: Array, when_absent: float) -> Array:
        present = self._group.present
        return lanes_first(values if present is None else np.where(present, values, when_absent))


class Heard(Outlook):
    """The outlook of the wardens that listen, and their measurements."""

    def __init__(
        self,
        outlook: Outlook,
        sent: Array,
        knows_fading: bool,
        first_hop: Callable[[], "Heard"] | None,
    ) -> None:
        super().__init__(outlook._listening, outlook._group, outlook._power_mw, outlook._log)
        self._energy = self._shown(self._listening.energy(self._power_mw * sent), 1)
        self._knows_fading, self._first_hop = knows_fading, first_hop

    @property
    def energy(self) -> Array:
        """The mean energy of each warden's N samples."""
        return self._energy

    @cached_property
    def first_hop(self) -> "Heard | None":
        """On hop 2, what the same wardens heard on hop 1. None on hop 1."""
        return self._first_hop() if self._first_hop else None

    @property
    def faded_jamming(self) -> Array:
        """The jamming power after fading. Only for a strategy with `knows_fading = True`."""
        return self._privileged(self._listening.faded_jamming)

    @property
    def faded_signal(self) -> Array:
        """The sender's power after fading, if it sends. Only with `knows_fading = True`."""
        return self._privileged(self._listening.faded_sender_gain * self._power_mw)

    def _privileged(self, values: Array) -> Array:
        if not self._knows_fading:
            raise PartError(
                "Wardens do not know the fading. Set knows_fading = True on a strategy that does."
            )
        return self._shown(values, 0)
