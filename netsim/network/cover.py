"""How well a plan hides each hop's senders."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from netsim.arrays import Array, in_order_sum
from netsim.caching import cached_property
from netsim.detection.budget import Limits
from netsim.detection.groups import group_sums
from netsim.network.network import Network
from netsim.network.plan import Plan, once_each
from netsim.network.route import Routes
from netsim.numerics.picking import pick_rows_into


@dataclass(frozen=True)
class Cover:
    """What reaches each warden on average under a plan, over its noise, and the covert budget that this gives."""

    network: Network
    jamming: tuple[Array, ...]  # For each hop, (rows, wardens, lanes) received power; steady interferers first.
    sender_gains: Array  # (hops, flows, wardens, lanes) received for each mW of the hop's power.
    known_limits: Limits | None = None
    copies: int = 0  # In a probe, how many consecutive lanes hold each plan.

    @classmethod
    def of(
        cls, network: Network, plan: Plan, from_senders: Array, from_jammers: Array, limits: Limits | None = None
    ) -> "Cover":
        """From two tables like `Layout.to_wardens`."""
        helpers = once_each(lambda jamming: jamming.at_wardens(from_jammers), plan.jamming)
        steady = plan.steady.at_wardens(from_jammers) if plan.steady else None
        gains = sender_gains(plan.routes, from_senders)
        return cls.with_steady(network, helpers, steady, gains, limits).shared(plan.shares)

    @classmethod
    def with_steady(
        cls,
        network: Network,
        helpers: tuple[Array, ...],
        steady: Array | None,
        gains: Array,
        limits: Limits | None = None,
    ) -> "Cover":
        jamming = helpers if steady is None else once_each(lambda hop: np.concatenate([steady, hop]), helpers)
        return cls(network, jamming, gains, limits)

    def shared(self, shares: Array | None) -> "Cover":
        """With each flow's senders at their share of the hop's power."""
        return self if shares is None else replace(self, sender_gains=self.sender_gains * shares[:, :, None])

    @cached_property
    def sender_gain(self) -> Array:
        """(hops, wardens, lanes) of all flows together."""
        by_flow = self.sender_gains.swapaxes(0, 1)
        return by_flow[0] if len(by_flow) == 1 else in_order_sum(by_flow)

    @cached_property
    def limits(self) -> Limits:
        if self.known_limits:
            return self.known_limits
        limits = self.limits_by(self.network.budget.limits)
        return self._under_extra_noise(limits) if self.network.extra_noise_variance and self.network.wardens else limits

    def _under_extra_noise(self, limits: Limits) -> Limits:
        """Where it outweighs the rest of the binding group's spread, the best group is found again with it."""
        network, group, alone_mw = self.network, limits.group.copy(), limits.alone_mw.copy()
        extra, lanes = network.extra_noise_variance, np.arange(limits.group.shape[1])
        for hop, (plain, gain) in enumerate(
            zip(once_each(network.energy_model.variance, self.jamming), self.sender_gain, strict=True)
        ):
            without = group_sums(network.groups, plain)
            within = group_sums(network.groups, plain + extra)
            best = (group_sums(network.groups, gain) / np.sqrt(within)).argmax(axis=0)
            group[hop] = np.where((within > 2 * without)[group[hop], lanes], best, group[hop])
            alone_mw[hop] *= np.sqrt(1 + extra / plain)
        return Limits(limits.power_mw, group, alone_mw)

    def limits_by(self, calculation: Callable[[Array, Array], Limits]) -> Limits:
        if not self.network.wardens:
            shape = len(self.jamming), self.sender_gain.shape[-1]
            return Limits(np.full(shape, np.inf), np.zeros(shape, int), self.sender_gain)
        if all(hop is self.jamming[0] for hop in self.jamming):
            return calculation(self.jamming[0], self.sender_gains)
        hops = (calculation(jamming, gain[None]) for jamming, gain in zip(self.jamming, self.sender_gains, strict=True))
        return Limits(*map(np.concatenate, zip(*hops, strict=True)))

    def in_lanes(self, lanes: Array) -> "Cover":
        jamming = once_each(lambda hop: hop.take(lanes, axis=-1), self.jamming)
        limits = Limits(*(values.take(lanes, axis=-1) for values in self.limits))
        return Cover(self.network, jamming, self.sender_gains.take(lanes, axis=-1), limits)


def sender_gains(routes: Routes, to_wardens: Array) -> Array:
    """(hops, flows, wardens, lanes), from a table like `Layout.to_wardens`."""
    _, wardens, lanes = to_wardens.shape
    gains = np.empty((len(routes.senders), len(routes.flows), wardens, lanes))
    for own, sender in zip(gains, routes.senders, strict=True):
        if isinstance(sender, int):
            own[:] = to_wardens[sender]
        else:
            pick_rows_into(own, to_wardens, sender.reshape(-1, lanes))
    return gains
