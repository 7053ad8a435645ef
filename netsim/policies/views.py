"""What a helper's actor may know. Nothing here depends on the slot's activity or on a warden's fading."""

from typing import TYPE_CHECKING, Self

import numpy as np

from netsim.arrays import Array, frozen, in_order_sum, lanes_first
from netsim.caching import cached_property
from netsim.channel.links import Links
from netsim.errors import PartError
from netsim.network.announced import Announced, may_jam
from netsim.network.cover import sender_gains
from netsim.network.lane_view import LaneView
from netsim.network.plan import Jamming, steady_jamming
from netsim.network.public import PublicView
from netsim.network.route import Routes
from netsim.numerics.units import to_db
from netsim.scenario import Scenario


class Sensing:
    """The gains that the helpers measure in a slot, drawn for all of them when the first is read."""

    def __init__(self, links: Links, public: PublicView) -> None:
        self.links, self.public = links, public
        self._earlier: dict[int, Sensing] = {}

    @property
    def flows(self) -> "list[Sensing]":
        """The same, with each flow's own source and destination."""
        return [self] if self.public.network.flow else self._of_each_flow

    @cached_property
    def _of_each_flow(self) -> "list[Sensing]":
        return [Sensing(self.links, self.public._for(flow)) for flow in self.public.network.flows]

    def earlier(self, slots: int) -> "Sensing":
        if slots not in self._earlier:
            self._earlier[slots] = Sensing(self.links.earlier(slots), self.public)
        return self._earlier[slots]

    def forget(self) -> None:
        """Once the slot is over. What parts have shared may hold views, and only the collector would free such a cycle."""
        for sensing in (self, *vars(self).get("_of_each_flow", ())):
            sensing.public._memo.clear()

    def helpers_to(self, node: int | Array) -> Array:
        """(helpers, lanes)"""
        return self.links.gain(self.public.network.every_helper, node)


class HopView:
    """One hop of a flow. Arrays are (lanes,); on a planner's view, those about a helper are (lanes, helpers)."""

    def __init__(
        self, sensing: Sensing, routes: Routes, flow: int, hop: int, helper: int | slice, announced: Announced | None
    ) -> None:
        self._announced = announced
        self._sensing, self._routes, self._flow, self._index, self._helper = sensing, routes, flow, hop, helper
        self._route = route = routes.flows[flow]
        self._sender, self._receiver = route.senders[hop], route.receivers[hop]

    @property
    def flow(self) -> int:
        """The flow that it belongs to, from 1."""
        return self._flow + 1

    @property
    def number(self) -> int:
        """From 1."""
        return self._index + 1

    @property
    def used(self) -> Array:
        """False where the route is shorter, or there is none. The other values then mean nothing."""
        return frozen(self._route.used[self._index])

    @property
    def sender(self) -> Array:
        """Its number in `network.names`."""
        return np.broadcast_to(self._sender, self.used.shape)

    @property
    def receiver(self) -> Array:
        """Its number in `network.names`."""
        return np.broadcast_to(self._receiver, self.used.shape)

    @property
    def gain(self) -> Array:
        """The faded gain from the sender to the receiver."""
        return frozen(self._sensing.links.gain(self._sender, self._receiver))

    @property
    def noise_mw(self) -> Array:
        """The receiver's noise power."""
        return np.broadcast_to(self._sensing.public.network.noise_mw(self._receiver), self.used.shape)

    @property
    def mean_gain_sender_to_wardens(self) -> Array:
        """(lanes, wardens)"""
        return lanes_first(self._sensing.public.once_a_slot(_senders_to_wardens, self._routes)[self._index, self._flow])

    @property
    def gain_to_receiver(self) -> Array:
        """This helper's faded gain to the receiver; for the receiver itself, its self-interference."""
        return lanes_first(self._sensing.helpers_to(self._receiver)[self._helper])

    @property
    def mean_gain_to_receiver(self) -> Array:
        """The same without the fading."""
        links = self._sensing.links
        return lanes_first(links.mean_gain(links.channel.every_helper, self._receiver)[self._helper])

    @property
    def interference_mw(self) -> Array:
        """What reaches the receiver from steady interferers; from round 2, also from the other helpers, as announced."""
        public, total_mw = self._sensing.public, np.zeros(self.used.shape)
        if steady := public.once_a_slot(_steady_jamming):
            total_mw = in_order_sum(steady.power_mw * self._sensing.links.gain(steady.node, self._receiver))
        if self._announced and isinstance(self._helper, int):
            gain, hop = self._sensing.helpers_to(self._receiver), self._index
            total_mw += self._announced.of_others(
                self._helper, (self._flow, hop), lambda other, mw: mw[hop] * gain[other]
            )
        return frozen(total_mw)

    @property
    def may_jam(self) -> Array:
        """Whether this helper is free to jam in the hop."""
        return lanes_first(self._sensing.public.once_a_slot(may_jam, self._routes)[self._index, self._helper])


def every_hop(
    sensing: Sensing, routes: Routes, helper: int | slice, announced: Announced | None = None
) -> tuple[HopView, ...]:
    hops = range(sensing.public.network.hops)
    return tuple(
        HopView(sensing, routes, flow, hop, helper, announced) for flow in range(len(routes.flows)) for hop in hops
    )


def _steady_jamming(public: PublicView) -> Jamming | None:
    return steady_jamming(public.network, public._available)


def _senders_to_wardens(public: PublicView, routes: Routes) -> Array:
    return np.asarray(sender_gains(routes, public._layout.to_wardens) * public.network.warden_noise_mw)


class BidView(LaneView):
    """What one relay knows when it bids. With several flows it bids for each in turn. Gains are linear."""

    def __init__(
        self, sensing: Sensing, number: int, routes: Routes | None = None, announced: Announced | None = None
    ) -> None:
        public = sensing.public
        super().__init__(public._draws, public._log, "relay", number, public.network.keys[number])
        self._sensing = sensing
        self._routes = routes
        self._announced = announced
        self._flow = public._flow

    @property
    def flow(self) -> int | None:
        """The flow that this bid is for, from 1. None in `jam`, if there are several."""
        return self.public.network.flow

    @property
    def number(self) -> int:
        """This helper's number, from 0; dedicated jammers follow the relays."""
        return self._number

    @property
    def name(self) -> str:
        """This helper's name, such as R1."""
        return self.public.network.names[self._number]

    @property
    def public(self) -> PublicView:
        """What every relay knows alike."""
        return self._sensing.public

    @property
    def scenario(self) -> Scenario:
        """The scenario, with all its constants."""
        return self.public.network.scenario

    @property
    def gain_from_source(self) -> Array:
        """(lanes,) faded gain from the source."""
        return frozen(self._sensing.helpers_to(self.public.network.source)[self._number])

    @property
    def gain_to_destination(self) -> Array:
        """(lanes,) faded gain to the destination."""
        return frozen(self._sensing.helpers_to(self.public.network.destination)[self._number])

    @property
    def mean_gain_to_wardens(self) -> Array:
        """(lanes, wardens) mean gain to each warden."""
        return self.public.mean_gain_to_wardens[:, self._number]

    def earlier(self, slots: int = 1) -> Self:
        """This view with the fading that the relay measured so many slots before, on the same links."""
        if not 0 <= slots <= 10**6:
            raise PartError(f"earlier({slots}): give from 0 to 1,000,000 slots. No relay knows the future.")
        return type(self)(self._sensing.earlier(slots), self._number, self._routes)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            hint = " It is known only in jam(), once the route is." if hasattr(JamView, name) else ""
            raise AttributeError(f"{type(self).__name__} has no {name}.{hint}")


class JamView(BidView):
    """What one helper knows once it has heard the route."""

    _routes: Routes

    @cached_property
    def hops(self) -> tuple[HopView, ...]:
        """Every hop of the slot, in order; with several flows, those of the first flow and then those of the next."""
        return every_hop(self._sensing, self._routes, self._number, self._announced)

    @property
    def round(self) -> int:
        """From 1 to `control.rounds`. The answer in the last round stands."""
        return self._announced.round if self._announced else 1

    @property
    def announced_dbm(self) -> Array:
        """(lanes, helpers, hops) the latest power that each has announced, this helper too; all -inf in round 1."""
        if self._announced is None:
            return np.broadcast_to(-np.inf, (self.lanes, self.public.network.helpers, self.public.network.hops))
        return frozen(to_db(self._announced.power_mw).T)

    @property
    def forwarder(self) -> Array:
        """(lanes,) the number of the one relay, on a route of two hops; 0 where the route has none."""
        self._require_two_hops("forwarder")
        return self.public.once_a_slot(_forwarder, self._routes)

    @property
    def gain_to_forwarder(self) -> Array:
        """(lanes,) this helper's faded gain to that relay."""
        return self._require_two_hops("gain_to_forwarder")[0].gain_to_receiver

    @property
    def forwarder_gain_from_source(self) -> Array:
        """(lanes,) that relay's faded gain from the source."""
        return self._require_two_hops("forwarder_gain_from_source")[0].gain

    @property
    def forwarder_gain_to_destination(self) -> Array:
        """(lanes,) that relay's faded gain to the destination."""
        return self._require_two_hops("forwarder_gain_to_destination")[1].gain

    def _require_two_hops(self, name: str) -> tuple[HopView, ...]:
        if len(self._routes.flows) > 1 or self.public.network.hops != 2:
            self._routes.only_relay(f"view.{name}", "view.hops")
        return self.hops


def _forwarder(_: PublicView, routes: Routes) -> Array:
    return frozen(routes.flows[0].relays[0].clip(0))
