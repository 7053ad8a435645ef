"""The jamming powers that stand announced in the course of a later round."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array
from netsim.network.plan import capped_mw, free_helpers
from netsim.network.public import PublicView
from netsim.network.route import Routes

Term = Callable[[int, Array], Array]  # What a helper adds to a sum, given its (hops, lanes) powers in mW.


@dataclass
class _Sums:
    before: Array  # Of the helpers that have had their turn,
    counted: int  # who are so many.
    after: list[Array]  # For each helper, of those that follow it.


class Announced:
    """`power_mw` is (hops, helpers, lanes): under each helper's cap, 0 where it may not jam, and before any total cap."""

    def __init__(self, public: PublicView, routes: Routes, round_number: int, asked_dbm: Array) -> None:
        self.round = round_number
        self._network = public.network
        self._may_jam = public.once_a_slot(may_jam, routes)
        self.power_mw = capped_mw(self._network, asked_dbm, self._may_jam & (asked_dbm > -np.inf))
        self._sums: dict[object, _Sums] = {}

    def replace(self, helper: int, asked_dbm: Array) -> None:
        self.power_mw[:, helper] = capped_mw(self._network, asked_dbm, self._may_jam[:, helper] & (asked_dbm > -np.inf))

    def of_others(self, helper: int, name: object, term: Term) -> Array:
        """A sum over all other helpers, for the one whose turn it is. A round of them costs as much as one."""
        if name not in self._sums:
            after = [np.zeros_like(term(0, self.power_mw[:, 0]))]
            for other in range(self._network.helpers - 1, 0, -1):
                after.append(after[-1] + term(other, self.power_mw[:, other]))
            self._sums[name] = _Sums(after[0], 0, after[::-1])
        sums = self._sums[name]
        for other in range(sums.counted, helper):
            sums.before = sums.before + term(other, self.power_mw[:, other])
            sums.counted = other + 1
        return np.asarray(sums.before + sums.after[helper])


def may_jam(public: PublicView, routes: Routes) -> Array:
    """(hops, helpers, lanes)"""
    network, available = public.network, public.available.T
    return np.stack(
        [free_helpers(network.every_helper, routes, hop, network.relays) & available for hop in range(network.hops)]
    )
