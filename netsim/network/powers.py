"""The power at which each hop's sender sends: the calculated budget, less any back-off."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netsim.arrays import Array
from netsim.channel.air import ANY_TIME, Air
from netsim.channel.links import Links
from netsim.network.backoff import Backoff, backed_off_mw
from netsim.network.cover import Cover
from netsim.network.plan import Plan
from netsim.network.traits import Traits, traits_of
from netsim.numerics.units import from_db


@dataclass(frozen=True)
class Powers:
    """Arrays are (hops, lanes). Nothing here depends on the slot's activity, or on what a jammer redraws."""

    plan: Plan
    cover: Cover
    links: Links
    backoffs: Sequence[Backoff]

    @cached_property
    def sent_mw(self) -> Array:
        fixed_dbm = self.cover.network.scenario.source.power_dbm
        return self.budget_mw if fixed_dbm is None else np.full(self.plan.route.used.shape, from_db(fixed_dbm))

    @cached_property
    def budget_mw(self) -> Array:
        """The highest covert power, up to the cap. Against several wardens, the lowest that any of them allows."""
        if not self.backoffs:
            return self.calculated_mw
        return backed_off_mw(self.backoffs, self.traits, self.cover.network.sender_cap_mw)

    @cached_property
    def calculated_mw(self) -> Array:
        """The budget before any back-off, up to the cap."""
        return self._calculated_mw(self.cover, self.cover.network.sender_cap_mw)

    def budget_under_mw(self, cover: Cover) -> Array:
        """The budget, lowered by as much as the calculation is when the jamming gives this cover and not the plan's."""
        if cover is self.cover:
            return self.budget_mw
        real_mw, planned_mw = (self._calculated_mw(each, self._base_cap_mw) for each in (cover, self.cover))
        return np.asarray(self.budget_mw * np.minimum(real_mw / planned_mw, 1))

    @cached_property
    def sinr_per_mw(self) -> Array:
        """As pilots show it, under the plan's mean cover."""
        plan, network, unit_mw = self.plan, self.cover.network, np.ones(self.plan.route.used.shape)
        sinr = np.empty_like(unit_mw)
        for hop, receiver in enumerate(plan.route.receivers, start=1):
            signal = plan.signal(hop, unit_mw, None, ANY_TIME)
            air = Air(
                hop, *ANY_TIME, [signal, plan.helpers_cover(hop, network, None, ANY_TIME), *plan.steady_cover(ANY_TIME)]
            )
            sinr[hop - 1] = air.reception(signal, receiver, self.links, network.noise_mw(receiver)).sinr
        return sinr

    def traits(self, matched: bool, lanes: Array | None = None) -> Traits:
        base_mw, used = self._calculated_mw(self.cover, self._base_cap_mw), self.plan.route.used
        if matched:
            base_mw = np.minimum(self._matched * self._lowest(base_mw / self._matched), base_mw)
        if lanes is None:
            return traits_of(self.cover, used, base_mw)
        return traits_of(self.cover.in_lanes(lanes), used[:, lanes], base_mw[:, lanes])

    @property
    def _base_cap_mw(self) -> float:
        """Where a probe may raise the budget, the cap comes after that."""
        network = self.cover.network
        return network.sender_cap_mw if network.has_exact_budget else np.inf

    @cached_property
    def _matched(self) -> Array:
        """Powers, the highest of them 1, that give every hop the same SINR. The rate is that of the weakest hop."""
        sinr = np.maximum(self.sinr_per_mw, 1e-100)
        return np.minimum(self._lowest(sinr) / sinr, 1)

    def _lowest(self, by_hop: Array) -> Array:
        route = self.plan.route
        return route.weakest(by_hop) if route.is_whole else np.where(route.used[0], route.weakest(by_hop), by_hop[0])

    def _calculated_mw(self, cover: Cover, cap_mw: float) -> Array:
        network, used = cover.network, self.plan.route.used
        if not (network.bounds_relative_entropy and network.wardens):
            return np.minimum(cover.limits.power_mw, cap_mw)
        shares = self._matched if network.scenario.source.power_dbm is None else np.ones(used.shape)
        signal = cover.sender_gain * (shares * (used | ~used[:1]))[:, None]
        scale = network.relative_entropy.highest_scale(cover.jamming, signal, network.scenario.window_slots)
        return np.asarray(shares * np.minimum(scale, cap_mw))
