"""A plan written down by the user."""

from typing import Annotated

import numpy as np
from pydantic import Field

from netsim.arrays import Array
from netsim.channel.network import Network
from netsim.errors import InputError
from netsim.policies.base import Actor
from netsim.policies.views import BidView, JamView


class Fixed(Actor):
    """A named relay forwards, and named helpers jam at given powers.

    Args:
        forwarder: a relay's name. Default: the first relay.
        jammers: power in dBm by name, such as {R2 = 10.0}.
    """

    remembers = False

    def __init__(
        self, forwarder: str | None = None, jammers: dict[str, Annotated[float, Field(strict=True)]] | None = None
    ) -> None:
        self.forwarder, self.jammers = forwarder, jammers or {}

    def prepare(self, network: Network) -> None:
        self._forwarder = network.number_of(self.forwarder or network.names[0], "policy.forwarder", "relay")
        self._jam_dbm: dict[int, float] = {}
        cap_dbm = network.scenario.jammer_cap_dbm
        for name, power_dbm in self.jammers.items():
            number = network.number_of(name, "policy.jammers", "relay", "jammer")
            if number == self._forwarder:
                raise InputError(f"policy.jammers.{name}: the forwarder cannot jam. Remove it from the jammers.")
            if number in self._jam_dbm:
                raise InputError(f"policy.jammers.{name}: given twice, in different letter case. Keep one.")
            if not power_dbm <= cap_dbm:
                raise InputError(
                    f"policy.jammers.{name} = {power_dbm:g}: it must be at most the cap of {cap_dbm:g} dBm. "
                    "Lower it, or raise jamming.max_power_dbm."
                )
            self._jam_dbm[number] = power_dbm

    def bid(self, view: BidView) -> Array:
        return np.full(view.lanes, view.number == self._forwarder)

    def jam(self, view: JamView) -> Array:
        return np.full(view.lanes, self._jam_dbm.get(view.number, -np.inf))
