"""The power at which each hop's senders send: the calculated budget, less any back-off."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array, in_order_sum
from netsim.caching import cached_property
from netsim.channel.links import Links
from netsim.network.backoff import Backoff, backed_off_mw
from netsim.network.cover import Cover
from netsim.network.network import Network
from netsim.network.pilots import Pilots, lowest, matched
from netsim.network.plan import Plan
from netsim.network.route import Routes, counted_hops
from netsim.network.traits import Traits, traits_of
from netsim.numerics.units import from_db


def sent_at(network: Network, budget_mw: Callable[[], Array], routes: Routes) -> Array:
    """(hops, lanes) senders use their whole budget, unless the scenario fixes their power."""
    fixed_dbm = network.scenario.source.power_dbm
    return budget_mw() if fixed_dbm is None else np.full(routes.used.shape, from_db(fixed_dbm))


@dataclass(frozen=True)
class Powers:
    """Arrays are (hops, lanes). With several flows they are the loudest sender's, and the plan has the others' shares.

    Nothing here depends on the slot's activity, or on what a jammer redraws.
    """

    plan: Plan
    cover: Cover
    links: Links
    backoffs: Sequence[Backoff]

    @cached_property
    def sent_mw(self) -> Array:
        return sent_at(self.cover.network, lambda: self.budget_mw, self.plan.routes)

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
        real_mw = self._calculated_mw(cover, self._base_cap_mw)
        return np.asarray(self.budget_mw * np.minimum(real_mw / self._base_mw, 1))

    @cached_property
    def pilots(self) -> Pilots:
        return Pilots.of(self.plan, self.cover.network, self.links)

    def matched_mw(self, power_mw: Array) -> Array:
        """With every hop lowered to the SINR of the weakest."""
        return np.asarray(np.minimum(self._matched * lowest(power_mw / self._matched, self.plan.routes.used), power_mw))

    def traits(self, is_matched: bool, lanes: Array | None = None) -> Traits:
        base_mw = self.matched_mw(self._base_mw) if is_matched else self._base_mw
        used = self.plan.routes.used
        if lanes is None:
            return traits_of(self.cover, used, base_mw)
        return traits_of(self.cover.in_lanes(lanes), used[:, lanes], base_mw[:, lanes])

    @cached_property
    def _base_mw(self) -> Array:
        """What a back-off starts from."""
        return self.calculated_mw if self.cover.network.has_exact_budget else self._calculated_mw(self.cover, np.inf)

    @property
    def _base_cap_mw(self) -> float:
        """Where a probe may raise the budget, the cap comes after that."""
        network = self.cover.network
        return network.sender_cap_mw if network.has_exact_budget else np.inf

    @cached_property
    def _matched(self) -> Array:
        """The rate is that of the weakest hop. For several flows, it is their geometric mean SINRs that are matched."""
        signal, routes = self.pilots.signal, self.plan.routes
        if self.plan.shares is None:
            return matched(signal[:, 0], routes.used)
        sends = self.plan.shares > 0
        logs = np.log(np.maximum(signal, 1e-100)) * sends
        return matched(np.exp(in_order_sum(logs.swapaxes(0, 1)) / sends.sum(axis=1)), routes.used)

    def _calculated_mw(self, cover: Cover, cap_mw: float) -> Array:
        network, used = cover.network, self.plan.routes.used
        if not (network.bounds_relative_entropy and network.wardens):
            return np.minimum(cover.limits.power_mw, cap_mw)
        shares = self._matched if network.scenario.source.power_dbm is None else np.ones(used.shape)
        signal = cover.sender_gains * (shares * counted_hops(used))[:, None, None]
        scale = network.relative_entropy.highest_scale(cover.jamming, signal, network.scenario.window_slots)
        return np.asarray(shares * np.minimum(scale, cap_mw))
