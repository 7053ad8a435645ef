"""A plan written down by the user."""

from typing import Annotated

import numpy as np
from pydantic import Field

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.network.network import Network
from netsim.policies.base import Actor
from netsim.policies.views import BidView, JamView

Dbm = Annotated[float, Field(strict=True)]


class Fixed(Actor):
    """A named relay wins any election, and named helpers jam at given powers.

    Args:
        forwarder: a relay's name, or a list with one for each flow. Default: the first relays.
        jammers: power in dBm by name, such as {R2 = 10.0}; or a list with one for each hop, where -inf is silent.
    """

    remembers = False

    def __init__(
        self, forwarder: str | list[str] | None = None, jammers: dict[str, Dbm | list[Dbm]] | None = None
    ) -> None:
        self.forwarder, self.jammers = forwarder, jammers or {}

    def prepare(self, network: Network) -> None:
        self._forwarders, flows = list[int](), len(network.sources)
        if network.holds_election:
            names = [self.forwarder] if isinstance(self.forwarder, str) else self.forwarder
            if names and len(names) != flows:
                raise InputError(f"policy.forwarder: give one relay for each of the {flows} flows.")
            names = names or network.names[: min(flows, network.relays)]
            self._forwarders = [network.number_of(name, "policy.forwarder", "relay") for name in names]
        elif self.forwarder is not None:
            raise InputError(
                "policy.forwarder: this routing holds no election. Remove it, or name the relay in routing.path."
            )
        self._jam_dbm: dict[int, Array] = {}
        cap_dbm = network.scenario.jammer_cap_dbm
        for name, given in self.jammers.items():
            number = self._helper(name, network)
            key = f"policy.jammers.{name}"
            power_dbm = np.array(given, float)
            if number in self._forwarders and network.hops == 2:
                raise InputError(f"{key}: the forwarder cannot jam. Remove it from the jammers.")
            if number in self._jam_dbm:
                raise InputError(f"{key}: given twice, in different letter case. Keep one.")
            if power_dbm.shape not in ((), (network.hops,)):
                raise InputError(f"{key}: give one power, or one for each of the {network.hops} hops.")
            if not (power_dbm <= cap_dbm).all():
                raise InputError(
                    f"{key} = {given}: it must be at most the cap of {cap_dbm:g} dBm. "
                    "Lower it, or raise jamming.max_power_dbm."
                )
            self._jam_dbm[number] = power_dbm

    def bid(self, view: BidView) -> Array:
        return np.full(view.lanes, view.number == self._forwarders[((view.flow or 1) - 1) % len(self._forwarders)])

    def jam(self, view: JamView) -> Array:
        power_dbm = self._jam_dbm.get(view.number, np.array(-np.inf))
        return np.broadcast_to(power_dbm, (view.lanes, *power_dbm.shape))

    @staticmethod
    def _helper(name: str, network: Network) -> int:
        number = network.number_of(name, "policy.jammers", "relay", "jammer", "source", "destination")
        if number >= network.helpers:
            key = "by_source" if number == network.source else "full_duplex"
            raise InputError(f"policy.jammers.{name}: the {network.kinds[number]} jams only with jamming.{key} = true.")
        return number
