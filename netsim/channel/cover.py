"""How well a plan hides each hop's sender, and the powers that follow."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netsim.arrays import Array
from netsim.channel.network import Network
from netsim.channel.picking import pick_rows
from netsim.physics.budget import Limits
from netsim.physics.units import from_db


@dataclass(frozen=True)
class Exposure:
    """Mean gains to the wardens, over their noise, from the nodes that send in a slot."""

    jammers: Array  # (rows, wardens, lanes)
    senders: Array  # (2, wardens, lanes): the source, then the forwarder.

    @classmethod
    def of(cls, to_wardens: Array, forwarder: Array, jammer: Array) -> "Exposure":
        senders = np.concatenate([to_wardens[-1:], pick_rows(to_wardens, forwarder[None])])
        return cls(pick_rows(to_wardens, jammer), senders)


@dataclass(frozen=True)
class Cover:
    """The jamming that reaches each warden on average, and the covert budget under it."""

    network: Network
    exposure: Exposure
    jam_mw: Array  # (rows, lanes)

    @cached_property
    def jamming(self) -> Array:
        """(rows, wardens, lanes) mean received power over noise."""
        received: Array = self.exposure.jammers * self.jam_mw[:, None]
        return received

    @cached_property
    def limits(self) -> Limits:
        if not self.network.wardens:
            shape = (2, self.jam_mw.shape[-1])
            return Limits(np.full(shape, np.inf), np.zeros(shape, int), self.exposure.senders)
        return self.network.budget.limits(self.jamming, self.exposure.senders)

    def budget_mw(self, backoff_db: float) -> Array:
        """(2, lanes) highest covert power on each hop, up to the cap."""
        return np.asarray(np.minimum(self.limits.power_mw * from_db(-backoff_db), self.network.sender_cap_mw))

    def sender_power_mw(self, backoff_db: float) -> Array:
        """(2, lanes) power at which the source and the forwarder send."""
        fixed_dbm = self.network.scenario.source.power_dbm
        if fixed_dbm is None:
            return self.budget_mw(backoff_db)
        return np.full((2, self.jam_mw.shape[-1]), from_db(fixed_dbm))
