"""What the processes tell each other in the course of a slot. The lane is the last axis of every array."""

from dataclasses import dataclass
from typing import NamedTuple

from netsim.arrays import Array
from netsim.caching import cached_property
from netsim.channel.air import Air, Reception, Transmission
from netsim.channel.links import Links
from netsim.network.cover import Cover
from netsim.network.lane_view import LogEntry
from netsim.network.plan import Plan
from netsim.network.powers import Powers
from netsim.policies.views import Sensing
from netsim.wardens.explaining import Reasons
from netsim.wardens.fusion import FusionCentre
from netsim.wardens.heard import Heard

OFFENCES = ("dropping", "lying", "not jamming")


class Slot(NamedTuple):
    """How things stand when a slot begins."""

    start_s: float
    links: Links  # As they are.
    sensing: Sensing  # As the helpers measure them.
    available: Array  # (nodes, lanes) switched on, and trusted.
    trust: Array  # (helpers, lanes)
    blame: Array  # (helpers, lanes) the latest offences of each, as bits in the order of `OFFENCES`.
    log: list[LogEntry]


class Bids(NamedTuple):
    """(flows, relays, lanes) each."""

    announced: Array
    honest: Array


@dataclass(frozen=True)
class Conduct:
    """What the helpers really do. Unless there are traitors, they do as agreed."""

    slot: Slot
    agreement: Powers
    plan: Plan
    drops: Array | None  # (hops - 1, flows, lanes) which relays of the routes would keep a message.

    @cached_property
    def cover(self) -> Cover:
        """That of the jamming really sent, as far as the network can know where the wardens are."""
        agreed, known = self.agreement.cover, self.slot.sensing.links.layout
        return (
            agreed
            if self.plan is self.agreement.plan
            else Cover.of(agreed.network, self.plan, *known.to_wardens_at_worst)
        )

    @cached_property
    def fusion(self) -> FusionCentre:
        """The wardens know the jamming that is sent, and where they themselves are."""
        cover, true = self.cover, self.slot.links.layout
        if true is not self.slot.sensing.links.layout:
            cover = Cover.of(cover.network, self.plan, true.to_wardens, true.to_wardens)
        return FusionCentre(self.slot.links, self.plan, cover, self.slot.log)


class Activity(NamedTuple):
    by_flow: Array  # (flows, lanes) who has a message.
    alike: Array  # (lanes,) whether all flows have been active, or all idle, throughout the wardens' window so far.


class HopStart(NamedTuple):
    number: int  # From 1.
    span_s: tuple[float, float]


class HopEnd(NamedTuple):
    """All that was on the air, and what became of each flow's signal. Arrays are (flows, lanes)."""

    air: Air
    signal: Transmission
    reception: Reception
    sent: Array
    decodable: Array

    @property
    def decoded(self) -> Array:
        return self.sent & self.decodable


class Judgement(NamedTuple):
    """The wardens' decision on a hop."""

    heard: Heard
    score: Array
    threshold: Array
    alarm: Array
    reasons: Reasons | None
