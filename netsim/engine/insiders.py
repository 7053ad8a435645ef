"""Relays that work against the network."""

from dataclasses import replace

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.network.network import Network
from netsim.network.plan import Jamming, Plan, once_each
from netsim.network.route import Routes
from netsim.numerics.keyed import Draws


class Insiders:
    """Whether a traitor misbehaves in a slot does not depend on whether the slot is active."""

    def __init__(self, network: Network) -> None:
        self._network, self._settings = network, network.scenario.insiders
        self._droppers, self._liars, self._silent = map(self._marked_as, ("drop", "lie", "silent"))
        if self._settings.lie and not network.holds_election:
            raise InputError("insiders.lie: under this routing nobody bids, so nobody can lie. Remove it.")
        if self._settings.drop and network.hops == 1:
            raise InputError("insiders.drop: on a direct link no relay forwards, so none can drop. Remove it.")

    def announced(self, bids: Array, draws: Draws) -> Array:
        """The bids as they are made known."""
        if not self._settings.lie:
            return bids
        relays = self._network.every_helper[: self._network.relays]
        lying = self._liars[relays] & self._misbehaves(relays, draws)
        return np.where(lying, np.inf, bids)

    def drops(self, routes: Routes, draws: Draws) -> Array | None:
        """(hops - 1, flows, lanes) which of the routes' relays would keep the message; None if no relay ever does."""
        if not self._settings.drop:
            return None
        relays = routes.relays
        return np.asarray(self._droppers[relays] & (relays >= 0) & self._misbehaves(relays, draws))

    def really_sent(self, plan: Plan, draws: Draws) -> Plan:
        def sent(planned: Jamming) -> Jamming:
            silent = self._silent[planned.node] & self._misbehaves(planned.node, draws)
            return Jamming(planned.node, planned.power_mw * ~silent)

        return replace(plan, jamming=once_each(sent, plan.jamming)) if self._settings.silent else plan

    def _marked_as(self, key: str) -> Array:
        """(helpers,) which are listed under a key of `[insiders]`."""
        network, kinds = self._network, ("relay", "jammer") if key == "silent" else ("relay",)
        marked = np.zeros(network.helpers, bool)
        marked[[network.number_of(name, f"insiders.{key}", *kinds) for name in getattr(self._settings, key)]] = True
        return marked

    def _misbehaves(self, helper: Array, draws: Draws) -> Array:
        settings = self._settings
        tempted = draws.stream("insiders", self._network.keys[helper]).uniform() < settings.chance
        return tempted if settings.until_slot is None else tempted & (draws.slot < settings.until_slot)
