"""How well a plan hides each hop's sender, and the powers that follow."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.detection.budget import Limits
from netsim.network.network import Network
from netsim.network.plan import Plan, once_each
from netsim.network.route import Route
from netsim.numerics.picking import pick_rows
from netsim.numerics.units import from_db


class Backoff(NamedTuple):
    """What a design does to the calculated limit: offsets before the cap, and a back-off after it."""

    backoff_db: float = 0.0
    offset_db: float = 0.0
    quiet_offset_db: float = 0.0


@dataclass(frozen=True)
class Cover:
    """What reaches each warden on average under a plan, over its noise, and the covert budget that this gives."""

    network: Network
    jamming: tuple[Array, ...]  # For each hop, (rows, wardens, lanes) received power; steady interferers first.
    sender_gain: Array  # (hops, wardens, lanes) received for each mW of the signal.
    known_limits: Limits | None = None

    @classmethod
    def of(cls, network: Network, plan: Plan, from_senders: Array, from_jammers: Array) -> "Cover":
        """From two tables like `Layout.to_wardens`."""
        helpers = once_each(lambda jamming: jamming.at_wardens(from_jammers), plan.jamming)
        steady = plan.steady.at_wardens(from_jammers) if plan.steady else None
        return cls.with_steady(network, helpers, steady, sender_gains(plan.route, from_senders))

    @classmethod
    def with_steady(
        cls, network: Network, helpers: tuple[Array, ...], steady: Array | None, sender_gain: Array
    ) -> "Cover":
        jamming = helpers if steady is None else once_each(lambda hop: np.concatenate([steady, hop]), helpers)
        return cls(network, jamming, sender_gain)

    @cached_property
    def limits(self) -> Limits:
        return self.known_limits or self.limits_by(self.network.budget.limits)

    def limits_by(self, calculation: Callable[[Array, Array], Limits]) -> Limits:
        if not self.network.wardens:
            shape = len(self.jamming), self.sender_gain.shape[-1]
            return Limits(np.full(shape, np.inf), np.zeros(shape, int), self.sender_gain)
        if all(hop is self.jamming[0] for hop in self.jamming):
            return calculation(self.jamming[0], self.sender_gain)
        hops = (calculation(jamming, gain[None]) for jamming, gain in zip(self.jamming, self.sender_gain, strict=True))
        return Limits(*map(np.concatenate, zip(*hops, strict=True)))

    def budget_mw(self, backoff: Backoff) -> Array:
        """(hops, lanes) highest covert power on each hop, up to the cap."""
        limit_mw = self.limits.power_mw
        if backoff.quiet_offset_db:
            # Jamming only adds cover, so what noise alone hides is hidden under every plan.
            quiet_mw = self.network.budget.limits(self.jamming[0][:0], self.sender_gain).power_mw
            limit_mw = np.maximum(limit_mw, quiet_mw * from_db(backoff.quiet_offset_db))
        capped = np.minimum(limit_mw * from_db(backoff.offset_db), self.network.sender_cap_mw)
        return np.asarray(capped * from_db(-backoff.backoff_db) if backoff.backoff_db else capped)

    def sender_power_mw(self, backoff: Backoff) -> Array:
        """(hops, lanes) power at which each hop's sender sends."""
        fixed_dbm = self.network.scenario.source.power_dbm
        if fixed_dbm is None:
            return self.budget_mw(backoff)
        return np.full((len(self.jamming), self.sender_gain.shape[-1]), from_db(fixed_dbm))

    def in_lanes(self, lanes: Array) -> "Cover":
        jamming = once_each(lambda hop: hop.take(lanes, axis=-1), self.jamming)
        limits = Limits(*(values.take(lanes, axis=-1) for values in self.limits))
        return Cover(self.network, jamming, self.sender_gain.take(lanes, axis=-1), limits)


def sender_gains(route: Route, to_wardens: Array) -> Array:
    """(hops, wardens, lanes), from a table like `Layout.to_wardens`."""
    return np.concatenate(
        [
            to_wardens[node : node + 1] if isinstance(node, int) else pick_rows(to_wardens, node[None])
            for node in route.senders
        ]
    )
