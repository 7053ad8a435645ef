"""Relays that work against the network."""

import numpy as np

from netsim.arrays import Array
from netsim.channel.network import Network
from netsim.channel.plan import Plan
from netsim.physics.keyed import Draws


class Insiders:
    """Whether a traitor misbehaves in a slot does not depend on whether the slot is active."""

    def __init__(self, network: Network) -> None:
        self._network, self._settings = network, network.scenario.insiders
        self._droppers, self._liars, self._silent = (network.insiders[key] for key in ("drop", "lie", "silent"))

    def announced(self, bids: Array, draws: Draws) -> Array:
        """The bids as they are made known."""
        if not self._liars.any():
            return bids
        lying = self._liars[: len(bids), None] & self._misbehaves(np.arange(len(bids))[:, None], draws)
        return np.where(lying, np.inf, bids)

    def drops(self, forwarder: Array, draws: Draws) -> Array | None:
        """The lanes whose forwarder will keep the message; None if no relay ever does."""
        return self._droppers[forwarder] & self._misbehaves(forwarder, draws) if self._droppers.any() else None

    def really_sent(self, plan: Plan, draws: Draws) -> Plan:
        if not self._silent.any():
            return plan
        return Plan(
            plan.forwarder,
            plan.jammer,
            plan.jam_mw * ~(self._silent[plan.jammer] & self._misbehaves(plan.jammer, draws)),
        )

    def _misbehaves(self, helper: Array, draws: Draws) -> Array:
        settings = self._settings
        tempted = draws.stream("insiders", self._network.keys[helper]).uniform() < settings.chance
        return tempted if settings.until_slot is None else tempted & (draws.slot < settings.until_slot)
