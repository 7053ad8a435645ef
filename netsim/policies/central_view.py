"""What a planner may know, and how it scores candidate plans."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from netsim.arrays import Array, in_order_sum, lanes_first
from netsim.caching import cached_property
from netsim.errors import PartError
from netsim.network.backoff import Backoff
from netsim.network.cover import Cover, sender_gains
from netsim.network.plan import Jamming, Plan, allowed_mw, for_each_hop, free_helpers, once_each, steady_jamming
from netsim.network.powers import Powers
from netsim.network.public import PublicView
from netsim.network.route import Route, Routes
from netsim.network.sharing import share_out
from netsim.numerics.picking import pick, pick_rows
from netsim.numerics.units import to_db
from netsim.policies.views import HopView, Sensing, every_hop


class CentralView(PublicView):
    """All that any relay knows. Like the relays, it knows neither the activity nor a warden's fading."""

    def __init__(self, sensing: Sensing, backoffs: Sequence[Backoff], routes: Routes | None) -> None:
        vars(self).update(vars(sensing.public))
        self._sensing, self._backoffs, self._routes = sensing, backoffs, routes

    @property
    def picks_forwarder(self) -> bool:
        """Whether the planner chooses the one relay, as under `relay` with one flow. If not, the routes are in `hops`."""
        return self._routes is None

    @property
    def hops(self) -> tuple[HopView, ...]:
        """Every hop of the slot, unless the planner picks the forwarder."""
        if self._routes is None:
            raise PartError(
                "view.hops: under this routing the planner picks the forwarder. Use view.candidate(forwarder)."
            )
        return every_hop(self._sensing, self._routes, slice(None))

    @property
    def gain_from_source(self) -> Array:
        """(lanes, helpers) faded gains from the source."""
        return lanes_first(self._sensing.helpers_to(self.network.source))

    @property
    def gain_to_destination(self) -> Array:
        """(lanes, helpers) faded gains to the destination."""
        return lanes_first(self._sensing.helpers_to(self.network.destination))

    def candidate(self, forwarder: Array | None = None, jammers: Array | None = None) -> "Candidate":
        """A choice of (lanes,) forwarder, if it picks one, and of (lanes, n) jammers, all by default, to try powers on."""
        network = self.network
        check_forwarder_is_asked_for(self, forwarder, "view.candidate()")
        jammer = network.every_helper.repeat(self.lanes, axis=1) if jammers is None else np.transpose(jammers)
        if (routes := self._routes) is None:
            relay = self._numbers(forwarder, network.relays)
            routes = Routes((Route.through(network, relay[None], np.ones(self.lanes, bool)),))
        return Candidate(self, routes, self._numbers(jammer, network.helpers).reshape(-1, self.lanes))

    def _numbers(self, given: Array | None, count: int) -> Array:
        numbers = np.array(given, np.int64, order="C")
        if numbers.shape[-1:] != (self.lanes,) or ((numbers < 0) | (numbers >= count)).any():
            raise IndexError(
                f"candidate() needs numbers from 0 to {count - 1}, with a row for each of {self.lanes} lanes"
            )
        return numbers


def check_forwarder_is_asked_for(view: CentralView, forwarder: Array | None, who: str) -> None:
    if view.picks_forwarder and forwarder is None:
        raise PartError(f"{who} must name a forwarder under this routing.")
    if not view.picks_forwarder and forwarder is not None:
        raise PartError(
            f"{who} names a forwarder, but the routing has chosen the routes itself. "
            "Give None where view.picks_forwarder is false, and read view.hops."
        )


class Candidate:
    """Scores jamming powers for fixed roles, with the run's own budget, caps and gains."""

    def __init__(self, view: CentralView, routes: Routes, jammer: Array) -> None:
        network = self._network = view.network
        self._routes, self._jammer, self._backoffs = routes, jammer, view._backoffs
        self._links = view._sensing.links.earlier(0)  # Its gains are freed with the candidate.
        available = pick(view._available, jammer)
        self._may_jam = [available & free_helpers(jammer, routes, hop, network.relays) for hop in range(network.hops)]
        from_senders, from_jammers = view._layout.to_wardens_at_worst
        self._sender_gain = sender_gains(routes, from_senders)
        self._jammer_gain = pick_rows(from_jammers, jammer)
        self._steady = steady_jamming(network, view._available)
        self._steady_at_wardens = self._steady.at_wardens(from_jammers) if self._steady else None

    @cached_property
    def unit_dbm(self) -> Array:
        """(lanes, n) the power at which each jammer doubles the receivers' noise and interference, on average."""
        routes, network, steady = self._routes, self._network, self._steady
        total = np.full(self._jammer.shape, 1e-100)
        for receiver in (node for route in routes.flows for node in route.receivers):
            steady_mw = in_order_sum(steady.power_mw * self._links.gain(steady.node, receiver)) if steady else 0
            total += self._links.gain(self._jammer, receiver) / (network.noise_mw(receiver) + steady_mw)
        return lanes_first(to_db(network.hops * len(routes.flows) / total))

    def merit(self, jam_dbm: Array, rough: bool = False) -> Array:
        """(lanes,) the weakest hop's SINR, linear, under jamming powers in dBm: (lanes, n), or (lanes, n, hops).

        For several flows it is the one SINR that would give the same mean of log(1 + SINR).
        Where a fixed source power would be exposed it is negative: minus that power over the budget.
        `rough` is for ranking many plans quickly: it approximates a slow budget, and leaves out any back-off.
        With a fixed source power it does neither.
        """
        weakest = self._weakest(jam_dbm, rough)
        if len(weakest) == 1:
            return np.asarray(weakest[0])
        return np.where(weakest[0] < 0, weakest[0], np.expm1(in_order_sum(np.log1p(weakest.clip(0))) / len(weakest)))

    def rate(self, jam_dbm: Array) -> Array:
        """(lanes,) covert rate in bit/s/Hz under those powers, summed over flows; 0 in outage or when exposed.

        It rests on the gains that the relays measure, and on the mean of any redraw, so a slot's own rate may differ.
        """
        return in_order_sum(self._network.rate(np.maximum(self._weakest(jam_dbm, False), 0)))

    def _checked(self, jam_dbm: Array) -> Array:
        """With the lanes last."""
        given, shape = np.asarray(jam_dbm, float), self._jammer.shape[::-1]
        if given.shape not in (shape, (*shape, self._network.hops)) or np.isnan(given.min(initial=0)):
            raise PartError(
                f"A candidate needs powers in dBm of shape {shape} or {(*shape, self._network.hops)}, with no NaN. "
                f"These have the shape {given.shape}."
            )
        return np.ascontiguousarray(given.T)

    def _weakest(self, jam_dbm: Array, rough: bool) -> Array:
        """(flows, lanes)"""
        network = self._network
        routes = self._routes
        asked_dbm = self._checked(jam_dbm)

        def jamming(hop: int) -> Jamming:
            asked = asked_dbm if asked_dbm.ndim == 2 else asked_dbm[hop]
            return Jamming(self._jammer, allowed_mw(network, asked, self._may_jam[hop] & (asked > -np.inf)))

        plan = Plan(routes, for_each_hop(network, jamming, asked_dbm.ndim == 2), self._steady)
        at_wardens = once_each(lambda hop: self._jammer_gain * hop.power_mw[:, None], plan.jamming)
        cover = Cover.with_steady(network, at_wardens, self._steady_at_wardens, self._sender_gain)
        plan, cover = share_out(plan, cover, self._links, rough)
        fixed_power = network.scenario.source.power_dbm is not None
        if rough and not fixed_power and not network.bounds_relative_entropy:
            cover = replace(cover, known_limits=cover.limits_by(network.budget.rough_limits))
        powers = Powers(plan, cover, self._links, () if rough and not fixed_power else self._backoffs)
        weakest = routes.weakest(powers.pilots.sinr(powers.sent_mw))
        if not fixed_power:
            return weakest
        excess = (powers.sent_mw / powers.budget_mw * routes.used).max(axis=0)
        return np.where(excess > 1, -excess, weakest)
