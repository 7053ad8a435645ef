"""The engine's one way out: a read-only record of each slot, for its observers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from netsim.arrays import Array, frozen, in_order_sum, lanes_first
from netsim.caching import cached_property
from netsim.channel.air import Transmission
from netsim.engine.messages import Activity, Bids, Conduct, HopEnd, Judgement
from netsim.engine.queue import Queue
from netsim.engine.setup import Setup
from netsim.errors import PartError
from netsim.network.feedback import Feedback, hop_columns
from netsim.network.lane_view import LogEntry
from netsim.network.network import Network
from netsim.network.plan import once_each
from netsim.network.public import PublicView
from netsim.network.route import Route, Routes
from netsim.numerics.keyed import Draws
from netsim.numerics.units import to_db


class Queued(NamedTuple):
    queue: Queue  # It goes on after the slot.
    events: Sequence[Array]


@dataclass(frozen=True, eq=False, repr=False)
class SlotRecord:
    """One slot in every lane. Arrays are (lanes,) unless they say otherwise, and are computed when read.

    With several flows, rates are sums over them, and what belongs to one route is read from `flows`.
    """

    # The slot's messages, for netsim's own observers.
    _setup: Setup
    _conduct: Conduct
    _bids: Bids | None
    _announcements: Sequence[Array]
    _activity: Activity
    _hops: Sequence[HopEnd]
    _delivered: Array
    _judgements: Sequence[Judgement]
    _others: Sequence[Transmission]
    _present: Array
    _energy_j: Array | None  # Of the nodes that have a process.
    _queued: Mapping[int, Queued]  # By flow, from 1.
    _flow: int | None  # The row that it speaks of; None for several.

    @property
    def flows(self) -> "tuple[SlotRecord, ...]":
        """A record for each flow, as if it were the only one."""
        return (self,) if self.network.flow else self._of_each_flow

    @cached_property
    def _of_each_flow(self) -> "tuple[SlotRecord, ...]":
        records = tuple(replace(self, _flow=flow) for flow in range(len(self.network.sources)))
        for record in records:
            vars(record).update(_sinr=self._sinr, _offered_rates=self._offered_rates, total_jam_mw=self.total_jam_mw)
        return records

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
        """Whether a source had a message."""
        return self._any(self._activity.by_flow)

    @property
    def ends_message(self) -> Array:
        """Whether this is the last slot of its message."""
        slots = self.network.scenario.source.message_slots
        return frozen(self.slot % slots == slots - 1)

    @cached_property
    def judged(self) -> Array:
        """Whether the wardens' decisions count towards the detection error. All flows must be active, or all idle."""
        slots, alike = self._setup.judged_slots, self._activity.alike
        return frozen(alike if slots == 1 else (self.slot % slots == slots - 1) & alike)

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
            self._bids.announced[self._own("bids")]
            if self._bids
            else np.full((self.network.relays, len(self.slot)), np.nan)
        )

    @property
    def control_messages(self) -> Array:
        """A bid for each flow from each available relay, if any is asked for; and each available helper's announcements."""
        return self._conduct.slot.sensing.public.once_a_layout(_control_messages)

    @property
    def relays(self) -> Array:
        """(lanes, hops - 1) the numbers of the route's relays in order, padded with -1."""
        return lanes_first(self._route("relays").relays)

    @property
    def forwarder(self) -> Array:
        """The one relay of a route of two hops, or -1 where there was none."""
        return frozen(self._route("forwarder").only_relay("record.forwarder", "record.relays"))

    @property
    def used(self) -> Array:
        """(lanes, hops) which hops the route had; none where there was no route."""
        return lanes_first(self._route("used").used)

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
        """The signals that were sent and the helpers' jamming, summed over the hops. Flows share the jamming evenly."""
        signals = (self._sum(hop.signal.power_mw * hop.sent) for hop in self._hops)
        sharing = 1 if self._flow is None else len(self.network.sources)
        return frozen(sum(signals, self.total_jam_mw * (len(self._hops) / sharing)))

    @property
    def budget_mw(self) -> Array:
        """(lanes, hops) each hop's covert budget under the plan."""
        return self._own_share("budget_mw", self._conduct.agreement.budget_mw)

    @property
    def backoff_db(self) -> Array:
        """(lanes, hops) how far that lies below the calculated budget."""
        return lanes_first(to_db(self._conduct.agreement.calculated_mw / self._conduct.agreement.budget_mw))

    @property
    def true_budget_mw(self) -> Array:
        """(lanes, hops) the same for the jamming really sent."""
        return self._own_share("true_budget_mw", self._conduct.agreement.budget_under_mw(self._conduct.cover))

    @property
    def power_mw(self) -> Array:
        """(lanes, hops) the power at which each hop's sender sends, if it does."""
        return self._own_share("power_mw", self._conduct.agreement.sent_mw)

    @property
    def sent(self) -> Array:
        """(lanes, hops) whether each hop's sender transmitted."""
        return lanes_first(np.stack([hop.sent[self._own("sent")] for hop in self._hops]))

    @property
    def sinr(self) -> Array:
        """(lanes, hops) each hop's SINR, linear, if its sender transmits; 0 in a hop that is not used."""
        return lanes_first(self._sinr[:, self._own("sinr")])

    @property
    def weakest_sinr(self) -> Array:
        """The least of those among the hops that are used."""
        return frozen(self._routes.weakest(self._sinr)[self._own("weakest_sinr")])

    @property
    def alarm(self) -> Array:
        """(lanes, hops) whether the wardens said "sent"."""
        alarms = [judgement.alarm for judgement in self._judgements]
        return lanes_first(np.stack(alarms) if alarms else np.zeros(self._routes.used.shape, bool))

    @property
    def offered_rate(self) -> Array:
        """bit/s/Hz that the slot would carry for an active source."""
        return self._sum(self._offered_rates)

    @property
    def rate(self) -> Array:
        """bit/s/Hz delivered; 0 in idle slots and in outage."""
        return self._sum(self._offered_rates * self._delivered)

    @property
    def delivered(self) -> Array:
        """Whether a message reached its destination."""
        return self._any(self._delivered)

    @property
    def outage(self) -> Array:
        """Whether a source had a message that did not arrive."""
        return self._any(self._activity.by_flow & ~self._delivered)

    @cached_property
    def exposed(self) -> Array:
        """Whether any hop's power is above the budget for the jamming really sent."""
        conduct = self._conduct
        if conduct.plan is conduct.agreement.plan and self.network.scenario.source.power_dbm is None:
            return frozen(np.zeros(len(self.slot), bool))  # The power is that very budget.
        above = conduct.agreement.sent_mw > conduct.agreement.budget_under_mw(conduct.cover)
        return frozen(np.asarray((above & self._routes.used).any(axis=0)))

    @property
    def logged(self) -> tuple[LogEntry, ...]:
        """What users' parts logged."""
        return tuple(self._conduct.slot.log)

    @cached_property
    def feedback(self) -> Feedback:
        """What the relays learn of the slot."""
        replication, slot = self.replication.astype(np.int64), self.slot.astype(np.int64)
        sinr = hop_columns(self._sinr)
        return Feedback(
            replication,
            slot,
            sinr,
            frozen(in_order_sum(self._offered_rates)),
            self._routes,
            partial(_unplanned_mw, self._conduct, self._hops),
        )

    @property
    def _draws(self) -> Draws:
        return self._conduct.slot.links.draws

    @property
    def _routes(self) -> Routes:
        return self._conduct.plan.routes

    @cached_property
    def _sinr(self) -> Array:
        """(hops, flows, lanes)"""
        return np.stack([hop.reception.sinr for hop in self._hops])

    @cached_property
    def _offered_rates(self) -> Array:
        """(flows, lanes)"""
        rate, drops = self.network.rate(self._routes.weakest(self._sinr)), self._conduct.drops
        return rate if drops is None else rate * ~drops.any(axis=0)

    def _own(self, asked: str) -> int:
        if self._flow is None:
            self._routes.only(f"record.{asked}", f"record.flows[0].{asked}, and so on")
        return self._flow or 0

    def _route(self, asked: str) -> Route:
        return self._routes.flows[self._own(asked)]

    def _own_share(self, asked: str, power_mw: Array) -> Array:
        return lanes_first(self._conduct.plan.by_flow(power_mw)[:, self._own(asked)])

    def _any(self, by_flow: Array) -> Array:
        return frozen(by_flow.max(axis=0) if self._flow is None else by_flow[self._flow])

    def _sum(self, by_flow: Array) -> Array:
        return frozen(in_order_sum(by_flow) if self._flow is None else by_flow[self._flow])


def _unplanned_mw(conduct: Conduct, hops: Sequence[HopEnd]) -> Array:
    """(hops, flows, lanes) the noise and interference that the pilots' SINRs imply, less those of the plan."""
    shown = np.stack([hop.reception.noise_mw + hop.reception.interference_mw for hop in hops])
    return np.asarray(shown - conduct.agreement.pilots.floor_mw)


def _control_messages(public: PublicView) -> Array:
    network, scenario = public.network, public.network.scenario
    bids = public.available[:, : network.relays].sum(axis=1) * (len(network.sources) * network.holds_election)
    return frozen(bids + public.available.sum(axis=1) * (scenario.control.rounds * scenario.jamming.enabled))


Observer = Callable[[SlotRecord], object]
