"""The engine's one way out: a read-only record of each slot, for its observers."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from netsim.arrays import Array, frozen, lanes_first
from netsim.channel.logbook import LogEntry
from netsim.channel.network import Network
from netsim.engine.medium import Slot
from netsim.engine.setup import Setup
from netsim.physics.link import in_order_sum


class SlotRecord:
    """One slot in every lane. Arrays are (lanes,) unless they say otherwise, and are computed when read."""

    def __init__(self, slot: Slot, setup: Setup) -> None:
        self.state, self._setup, self._trim = slot, setup, setup.design.trim

    @property
    def network(self) -> Network:
        """Names, counts and linear constants."""
        return self.state.cover.network

    @property
    def replication(self) -> Array:
        """The replication of each lane."""
        return frozen(self.state.links.draws.replication)

    @property
    def slot(self) -> Array:
        """The slot of each lane."""
        return frozen(self.state.links.draws.slot)

    @property
    def active(self) -> Array:
        """Whether the source had a message."""
        return frozen(self.state.active)

    @property
    def ends_message(self) -> Array:
        """Whether this is the last slot of its message."""
        slots = self.network.scenario.source.message_slots
        return frozen(self.slot % slots == slots - 1)

    @cached_property
    def judged(self) -> Array:
        """Whether the wardens' decisions in this slot count towards the detection error."""
        return self.ends_message if self._setup.judges_messages else frozen(np.ones(len(self.slot), bool))

    @property
    def positions_m(self) -> Array:
        """(lanes, nodes, 3) in the order of `network.names`."""
        return lanes_first(self.state.links.layout.positions)

    @property
    def trust(self) -> Array:
        """(lanes, helpers) each helper's trust when the slot began; 1 if no score is kept."""
        return lanes_first(self.state.trust)

    @property
    def bids(self) -> Array:
        """(lanes, relays)"""
        return lanes_first(self.state.bids)

    @property
    def forwarder(self) -> Array:
        """The winner's number, or -1 where no relay was available."""
        return frozen(np.where(self.state.has_forwarder, self.state.forwarder, -1))

    @property
    def jam_mw(self) -> Array:
        """(lanes, helpers) jamming power sent; with a redraw, the top of its range."""
        return lanes_first(self.state.jamming.by_helper(self.network.helpers))

    @property
    def total_jam_mw(self) -> Array:
        """The jammers' total, averaged over the hops."""
        first, second = (reception.jam_mw for reception in self.state.receptions)
        return frozen(in_order_sum(first if first is second else (first + second) / 2))

    @property
    def budget_mw(self) -> Array:
        """(lanes, 2) each hop's covert budget under the plan."""
        return lanes_first(self.state.cover.budget_mw(self._trim))

    @property
    def true_budget_mw(self) -> Array:
        """(lanes, 2) the same for the jamming really sent."""
        return lanes_first(self.state.true_cover.budget_mw(self._trim))

    @property
    def power_mw(self) -> Array:
        """(lanes, 2) the power at which each hop's sender sends, if it does."""
        return lanes_first(self.state.power_mw)

    @property
    def sent(self) -> Array:
        """(lanes, 2) whether each hop's sender transmitted."""
        return lanes_first(np.stack(self.state.sent))

    @property
    def sinr(self) -> Array:
        """(lanes, 2) each hop's SINR, linear, if its sender transmits."""
        return lanes_first(np.stack([reception.sinr for reception in self.state.receptions]))

    @property
    def alarm(self) -> Array:
        """(lanes, 2) whether the wardens said "sent"."""
        alarms = [judgement.alarm for judgement in self.state.judgements]
        return lanes_first(np.stack(alarms) if alarms else np.zeros(self.state.power_mw.shape, bool))

    @cached_property
    def offered_rate(self) -> Array:
        """bit/s/Hz that the slot would carry for an active source."""
        first, second = self.state.receptions
        rate = self.network.rate(np.minimum(first.sinr, second.sinr))
        return frozen(rate if self.state.drops is None else rate * ~self.state.drops)

    @property
    def rate(self) -> Array:
        """bit/s/Hz delivered; 0 in idle slots and in outage."""
        return frozen(self.offered_rate * self.delivered)

    @cached_property
    def delivered(self) -> Array:
        """Whether a message reached the destination."""
        return frozen(self.state.sent[1] & self.state.receptions[1].decodable)

    @property
    def outage(self) -> Array:
        """Whether the source had a message that did not arrive."""
        return frozen(self.active & ~self.delivered)

    @cached_property
    def exposed(self) -> Array:
        """Whether either hop's power is above the budget for the jamming really sent."""
        state = self.state
        above = state.power_mw > self.true_budget_mw.T
        return frozen((above[0] | above[1]) & state.has_forwarder)

    @property
    def logged(self) -> tuple[LogEntry, ...]:
        """What users' parts logged."""
        return tuple(self.state.log)


Observer = Callable[[SlotRecord], object]
