"""How well a plan hides each hop's sender, and the powers that follow."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.channel.network import Network
from netsim.channel.picking import pick_rows
from netsim.physics.budget import Limits
from netsim.physics.units import from_db


class Trim(NamedTuple):
    """What a design does to the calculated limit: offsets before the cap, and a back-off after it."""

    backoff_db: float = 0.0
    offset_db: float = 0.0
    quiet_offset_db: float = 0.0


@dataclass(frozen=True)
class Exposure:
    """Mean gains to the wardens, over their noise, from the nodes that send in a slot."""

    jammers: Array  # (rows, wardens, lanes)
    senders: Array  # (2, wardens, lanes): the source, then the forwarder.

    @classmethod
    def of(cls, from_senders: Array, from_jammers: Array, forwarder: Array, jammer: Array) -> "Exposure":
        """From two tables like `Layout.to_wardens`."""
        senders = np.concatenate([from_senders[-1:], pick_rows(from_senders, forwarder[None])])
        return cls(pick_rows(from_jammers, jammer), senders)


@dataclass(frozen=True)
class Cover:
    """The jamming that reaches each warden on average, and the covert budget under it."""

    network: Network
    exposure: Exposure
    jam_mw: Array  # (rows, lanes)
    known_limits: Limits | None = None

    @cached_property
    def jamming(self) -> Array:
        """(rows, wardens, lanes) mean received power over noise."""
        received: Array = self.exposure.jammers * self.jam_mw[:, None]
        return received

    @cached_property
    def limits(self) -> Limits:
        if self.known_limits is not None:
            return self.known_limits
        if not self.network.wardens:
            shape = (2, self.jam_mw.shape[-1])
            return Limits(np.full(shape, np.inf), np.zeros(shape, int), self.exposure.senders)
        return self.network.budget.limits(self.jamming, self.exposure.senders)

    def budget_mw(self, trim: Trim) -> Array:
        """(2, lanes) highest covert power on each hop, up to the cap."""
        limit_mw = self.limits.power_mw
        if trim.quiet_offset_db:
            # Jamming only adds cover, so what noise alone hides is hidden under every plan.
            quiet_mw = self.network.budget.limits(self.jamming[:0], self.exposure.senders).power_mw
            limit_mw = np.maximum(limit_mw, quiet_mw * from_db(trim.quiet_offset_db))
        capped = np.minimum(limit_mw * from_db(trim.offset_db), self.network.sender_cap_mw)
        return np.asarray(capped * from_db(-trim.backoff_db) if trim.backoff_db else capped)

    def sender_power_mw(self, trim: Trim) -> Array:
        """(2, lanes) power at which the source and the forwarder send."""
        fixed_dbm = self.network.scenario.source.power_dbm
        if fixed_dbm is None:
            return self.budget_mw(trim)
        return np.full((2, self.jam_mw.shape[-1]), from_db(fixed_dbm))
