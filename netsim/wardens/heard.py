"""What wardens may know. Powers and energies are in units of a warden's noise power."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from netsim.arrays import Array, frozen, lanes_first
from netsim.channel.listening import Listening
from netsim.channel.logbook import LaneView, LogEntry
from netsim.channel.network import Network
from netsim.errors import PartError
from netsim.physics.groups import group_sums
from netsim.physics.likelihood import unknown_fading_llr
from netsim.scenario import Scenario


@dataclass(frozen=True)
class Group:
    """The wardens that listen in each lane; all are (listeners, lanes)."""

    warden: Array
    engaged: Array
    present: Array | None = None  # None when every column is a real listener.

    @classmethod
    def padded(cls, warden: Array, engaged: Array) -> "Group":
        """From numbers in which -1 marks an empty place."""
        present = warden >= 0
        return cls(warden, engaged) if present.all() else cls(warden * present, engaged & present, present)


@dataclass(frozen=True)
class Post:
    """A group at work on one hop."""

    listening: Listening
    group: Group
    power_mw: Array
    sent: Array
    knows_fading: bool
    log: list[LogEntry]
    on_first_hop: Callable[[], "Post"]


class Outlook(LaneView):
    """What wardens know of a hop before they listen. Arrays are (lanes, wardens) unless they say otherwise."""

    def __init__(self, post: Post) -> None:
        self._post, self._listening = post, post.listening
        super().__init__(post.listening.links.draws, post.log, "hop", self.hop, self.hop)

    @property
    def hop(self) -> int:
        """1 or 2."""
        return self._listening.hop

    @cached_property
    def first_hop(self) -> Self | None:
        """On hop 2, the same for the same wardens on hop 1. None on hop 1."""
        return type(self)(self._post.on_first_hop()) if self.hop == 2 else None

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
        """Which warden each column is, from 0. A column of -1 is empty: it hears 1, and no signal."""
        return self._shown(self._post.group.warden, -1)

    @property
    def engaged(self) -> Array:
        """Which of them form the group that binds the `egc` budget."""
        return lanes_first(self._post.group.engaged)

    @property
    def power_mw(self) -> Array:
        """(lanes,) the power that the sender would use."""
        return frozen(self._post.power_mw)

    @property
    def mean_jamming(self) -> Array:
        """(lanes, wardens, jammers) mean power from each jammer; padded with zeros."""
        return self._by_jammer(self._listening.mean_jamming)

    @cached_property
    def mean_signal(self) -> Array:
        """Mean power from the sender, if it sends."""
        return self._shown(self._listening.mean_sender_gain * self._post.power_mw, 0)

    @cached_property
    def mean_energy_h0(self) -> Array:
        """Mean energy when the sender is silent."""
        return self._shown(self.network.budget.hearing.mean(self._listening.mean_jamming), 1)

    @cached_property
    def variance_h0(self) -> Array:
        """Variance of the energy when the sender is silent."""
        return self._shown(self.network.budget.hearing.variance(self._listening.mean_jamming), 1 / self.samples)

    @cached_property
    def faded_jamming(self) -> Array:
        """(lanes, wardens, jammers) power after fading, averaged over any redraw. Needs `knows_fading`."""
        self._require_fading()
        return self._by_jammer(self._listening.faded_by_jammer)

    @cached_property
    def faded_signal(self) -> Array:
        """The sender's power after fading, if it sends. Needs `knows_fading`."""
        self._require_fading()
        return self._shown(self._listening.faded_sender_gain * self._post.power_mw, 0)

    def best_sum_threshold(self, members: Array) -> Array:
        """(lanes,) the best threshold on the summed energy of the columns where `members` is true."""
        chosen = np.ascontiguousarray(members.T, bool)
        return self.network.budget.threshold(self._listening.mean_jamming, self.mean_signal.T, chosen)

    def best_group(self, merit: Array) -> Array:
        """In `choose_group`: the group that may collude and has the largest sum of (lanes, wardens) merit."""
        groups = self.network.groups
        return np.asarray(groups[group_sums(groups, merit.T).argmax(axis=0)])

    def _by_jammer(self, at_top_power: Array) -> Array:
        return self._shown(at_top_power * self.network.redraw.mean, 0).transpose(0, 2, 1)

    def _require_fading(self) -> None:
        if not self._post.knows_fading:
            raise PartError("Wardens do not know the fading. Set knows_fading = True on a strategy that does.")

    def _shown(self, values: Array, when_absent: float) -> Array:
        present = self._post.group.present
        return lanes_first(values if present is None else np.where(present, values, when_absent))


class Heard(Outlook):
    """The outlook of the wardens that listen, and their measurements."""

    @cached_property
    def energy(self) -> Array:
        """The mean energy of each warden's N samples."""
        return self._shown(self._listening.energy(self._post.power_mw * self._post.sent), 1)

    def log_likelihood_ratio(self) -> Array:
        """Each warden's exact evidence for "sent", knowing only the fading's statistics."""
        hearing, jamming = self.network.budget.hearing, self._listening.mean_jamming
        columns = zip(jamming.swapaxes(0, 1), self.mean_signal.T, self.energy.T, strict=True)
        return self._shown(np.stack([unknown_fading_llr(hearing, *column) for column in columns]), 0)
