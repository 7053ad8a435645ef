"""The rounds in which helpers announce their jamming: all at once in the first, and one after another in later ones."""

from collections.abc import Iterator

import numpy as np

from netsim.arrays import Array
from netsim.network.announced import Announced
from netsim.network.route import Routes
from netsim.policies.views import JamView, Sensing


class Rounds:
    """Call `announce` for each view of a turn before taking the next turn.

    Attributes:
        asked_dbm: after each round so far; (helpers, lanes) for the whole slot, or (hops, helpers, lanes).
    """

    def __init__(self, sensing: Sensing, routes: Routes) -> None:
        self._sensing, self._routes, self._network = sensing, routes, sensing.public.network
        self.asked_dbm: list[Array] = []
        self._announced: Announced | None = None

    def turns(self) -> Iterator[list[JamView]]:
        """The views of those who speak together."""
        sensing, routes, helpers = self._sensing, self._routes, range(self._network.helpers)
        self.asked_dbm.append(np.empty((len(helpers), sensing.public.lanes)))
        yield [JamView(sensing, number, routes) for number in helpers]
        for round_number in range(2, self._network.scenario.control.rounds + 1):
            self.asked_dbm.append(self.asked_dbm[-1].copy())
            self._announced = Announced(sensing.public, routes, round_number, self.asked_dbm[-1])
            for number in helpers:
                yield [JamView(sensing, number, routes, self._announced)]

    def announce(self, helper: int, power_dbm: Array) -> None:
        """(lanes,) for the whole slot, or (hops, lanes)."""
        if power_dbm.ndim == self.asked_dbm[-1].ndim == 2:  # The first to give a power for each hop.
            self.asked_dbm[-1] = self.asked_dbm[-1][None].repeat(self._network.hops, axis=0)
        self.asked_dbm[-1][..., helper, :] = power_dbm
        if self._announced:
            self._announced.replace(helper, power_dbm)
