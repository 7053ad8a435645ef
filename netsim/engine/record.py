"""The engine's one way out: a read-only record of each slot, for its observers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from netsim.arrays import Array, frozen, in_order_sum, lanes_first
from netsim.channel.air import Transmission
from netsim.engine.messages import Bids, Conduct, HopEnd, Judgement
from netsim.engine.queue import Queue
from netsim.engine.setup import Setup
from netsim.errors import PartError
from netsim.network.feedback import Feedback
from netsim.network.lane_view import LogEntry
from netsim.network.network import Network
from netsim.network.plan import once_each
from netsim.network.route import Route
from netsim.numerics.keyed import Draws
from netsim.numerics.units import to_db


class Queued(NamedTuple):
    queue: Queue  # It goes on after the slot.
    events: Sequence[Array]
    steady: Array


@dataclass(frozen=True, eq=False, repr=False)
class SlotRecord:
    """One slot in every lane. Arrays are (lanes,) unless they say otherwise, and are computed when read."""

    # The slot's messages, for netsim's own observers.
    _setup: Setup
    _conduct: Conduct
    _bids: Bids | None
    _active: Array
    _hops: Sequence[HopEnd]
    _delivered: Array
    _judgements: Sequence[Judgement]
    _others: Sequence[Transmission]
    _present: Array
    _energy_j: Array | None  # Of the nodes that have a process.
    _queued: Queued | None

    @property
    def network(self) -> Network:
        """Names, counts and linear constants."""
        return self._setup.network

    @property
    def replication(self) -> Array:
        """The replication of each lane."""
        return frozen(self._draws.replication)

    @property
    def slot(self) -> Array:
        """The slot of each lane."""
        return frozen(self._draws.slot)

    @property
    def active(self) -> Array:
        """Whether the source had a message."""
        return frozen(self._active)

    @property
    def ends_message(self) -> Array:
        """Whether this is the last slot of its message."""
        slots = self.network.scenario.source.message_slots
        return frozen(self.slot % slots == slots - 1)

    @cached_property
    def judged(self) -> Array:
        """Whether the wardens' decisions in this slot count towards the detection error."""
        slots = self._setup.judged_slots
        if slots == 1:
            return frozen(np.ones(len(self.slot), bool))
        return frozen((self.slot % slots == slots - 1) & (self._queued.steady if self._queued else True))

    @property
    def positions_m(self) -> Array:
        """(lanes, nodes, 3) in the order of `network.names`."""
        return lanes_first(self._conduct.slot.links.layout.positions)

    @property
    def available(self) -> Array:
        """(lanes, nodes) who took part: switched on, and not shut out."""
        return lanes_first(self._conduct.slot.available)

    @property
    def trust(self) -> Array:
        """(lanes, helpers) each helper's trust when the slot began; 1 if no score is kept."""
        return lanes_first(self._conduct.slot.trust)

    @property
    def bids(self) -> Array:
        """(lanes, relays) as announced; NaN if the routing asks for none."""
        return lanes_first(
            self._bids.announced if self._bids else np.full((self.network.relays, len(self.slot)), np.nan)
        )

    @property
    def relays(self) -> Array:
        """(lanes, hops - 1) the numbers of the route's relays in order, padded with -1."""
        return lanes_first(self._route.relays)

    @property
    def forwarder(self) -> Array:
        """The one relay of a route of two hops, or -1 where there was none."""
        return frozen(self._route.only_relay("record.forwarder", "record.relays"))

    @property
    def used(self) -> Array:
        """(lanes, hops) which hops the route had; none where there was no route."""
        return lanes_first(self._route.used)

    @property
    def jam_mw_by_hop(self) -> Array:
        """(lanes, hops, helpers) jamming power sent; with a redraw, the top of its range."""
        return lanes_first(
            np.stack(once_each(lambda hop: hop.by_node(self.network.helpers), self._conduct.plan.jamming))
        )

    @property
    def jam_mw(self) -> Array:
        """(lanes, helpers) the same, where it was alike in every hop."""
        by_hop = self.jam_mw_by_hop
        if (by_hop != by_hop[:, :1]).any():
            raise PartError("record.jam_mw: the jamming differed between this slot's hops. Use record.jam_mw_by_hop.")
        return by_hop[:, 0]

    @cached_property
    def total_jam_mw(self) -> Array:
        """The helpers' total, averaged over the hops."""
        by_hop = zip(self._hops, self._conduct.plan.jamming, strict=True)
        sent = [each.power_mw for hop, helpers in by_hop for each in hop.air.transmissions if each.node is helpers.node]
        if all(power_mw is sent[0] for power_mw in sent):
            return frozen(in_order_sum(sent[0]))
        return frozen(in_order_sum(np.stack([in_order_sum(power_mw) for power_mw in sent])) / len(sent))

    @property
    def radiated_mw(self) -> Array:
        """The signals that were sent and the helpers' jamming, summed over the hops."""
        signals = (hop.signal.power_mw[0] * hop.sent for hop in self._hops)
        return frozen(sum(signals, self.total_jam_mw * len(self._hops)))

    @property
    def budget_mw(self) -> Array:
        """(lanes, hops) each hop's covert budget under the plan."""
        return lanes_first(self._conduct.agreement.budget_mw)

    @property
    def backoff_db(self) -> Array:
        """(lanes, hops) how far that lies below the calculated budget."""
        return lanes_first(to_db(self._conduct.agreement.calculated_mw / self._conduct.agreement.budget_mw))

    @property
    def true_budget_mw(self) -> Array:
        """(lanes, hops) the same for the jamming really sent."""
        return lanes_first(self._conduct.agreement.budget_under_mw(self._conduct.cover))

    @property
    def power_mw(self) -> Array:
        """(lanes, hops) the power at which each hop's sender sends, if it does."""
        return lanes_first(self._conduct.agreement.sent_mw)

    @property
    def sent(self) -> Array:
        """(lanes, hops) whether each hop's sender transmitted."""
        return lanes_first(np.stack([hop.sent for hop in self._hops]))

    @cached_property
    def sinr(self) -> Array:
        """(lanes, hops) each hop's SINR, linear, if its sender transmits; 0 in a hop that is not used."""
        return lanes_first(np.stack([hop.reception.sinr for hop in self._hops]))

    @property
    def weakest_sinr(self) -> Array:
        """The least of those among the hops that are used."""
        return frozen(self._route.weakest(self.sinr.T))

    @property
    def alarm(self) -> Array:
        """(lanes, hops) whether the wardens said "sent"."""
        alarms = [judgement.alarm for judgement in self._judgements]
        return lanes_first(np.stack(alarms) if alarms else np.zeros(self._route.used.shape, bool))

    @cached_property
    def offered_rate(self) -> Array:
        """bit/s/Hz that the slot would carry for an active source."""
        rate, drops = self.network.rate(self.weakest_sinr), self._conduct.drops
        return frozen(rate if drops is None else rate * ~drops.any(axis=0))

    @property
    def rate(self) -> Array:
        """bit/s/Hz delivered; 0 in idle slots and in outage."""
        return frozen(self.offered_rate * self.delivered)

    @property
    def delivered(self) -> Array:
        """Whether a message reached the destination."""
        return frozen(self._delivered)

    @property
    def outage(self) -> Array:
        """Whether the source had a message that did not arrive."""
        return frozen(self.active & ~self.delivered)

    @cached_property
    def exposed(self) -> Array:
        """Whether any hop's power is above the budget for the jamming really sent."""
        conduct = self._conduct
        if conduct.plan is conduct.agreement.plan and self.network.scenario.source.power_dbm is None:
            return frozen(np.zeros(len(self.slot), bool))  # The power is that very budget.
        return frozen(np.asarray(((self.power_mw > self.true_budget_mw) & self.used).any(axis=1)))

    @property
    def logged(self) -> tuple[LogEntry, ...]:
        """What users' parts logged."""
        return tuple(self._conduct.slot.log)

    @cached_property
    def feedback(self) -> Feedback:
        """What the relays learn of the slot."""
        replication, slot = self.replication.astype(np.int64), self.slot.astype(np.int64)
        return Feedback(replication, slot, self.sinr, self.offered_rate, self._route)

    @property
    def _draws(self) -> Draws:
        return self._conduct.slot.links.draws

    @property
    def _route(self) -> Route:
        return self._conduct.plan.route


Observer = Callable[[SlotRecord], object]
