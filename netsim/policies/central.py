"""Central yardsticks. They raise the weakest hop's SINR, which unlike the rate still has a slope in outage."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from netsim.arrays import Array
from netsim.policies.base import Planner
from netsim.policies.baselines import weaker_hop
from netsim.policies.central_view import CentralView

_FINALISTS = 3
_START_DB = 5.0  # Each helper's interference, over the noise.


class Greedy(Planner):
    """The forwarder of max-min, and the best single jammer and power (central)."""

    remembers = False

    def plan(self, view: CentralView) -> tuple[Array | None, Array]:
        forwarder = _ranked_relays(view)[:, 0] if view.picks_forwarder else None
        return forwarder, _best_single_jammer(view, forwarder)


class Search(Planner):
    """Coordinate search over the forwarder and every helper's power (central, slow).

    Each forwarder starts with all helpers causing the same interference. The three best are improved, and then the best
    of those and of `greedy`'s plan.

    Args:
        forwarders: how many relays to try as forwarder, taken in max-min order.
    """

    remembers = False

    def __init__(self, forwarders: int = 8) -> None:
        self.forwarders = max(forwarders, 1)

    def plan(self, view: CentralView) -> tuple[Array | None, Array]:
        greedy = _Climb(view, *Greedy().plan(view))
        if view.picks_forwarder:
            starts = [_even_start(view, relay) for relay in _ranked_relays(view).T[: self.forwarders]]
            finalists = _best_of(view, starts, _FINALISTS)
        else:  # Another flow may be worth giving up, which only a large step finds.
            greedy.try_levels(np.zeros_like(greedy.jam_dbm), (-np.inf, *_levels_dbm(view)))
            finalists = [_even_start(view, None)]
        for climb in finalists:
            climb.nudge(10, 5)
        (best,) = _best_of(view, [greedy, *finalists], 1)
        best.try_levels(best.candidate.unit_dbm, (-np.inf, -10, 0, 10, 20))
        best.nudge(5, 2.5, 1)
        return best.forwarder, best.jam_dbm


class _Climb:
    """The best powers found so far for one choice of forwarder."""

    def __init__(self, view: CentralView, forwarder: Array | None, jam_dbm: Array | None = None) -> None:
        self.forwarder, self.candidate = forwarder, view.candidate(forwarder)
        self._cap_dbm = view.network.scenario.jammer_cap_dbm
        start_dbm = self.candidate.unit_dbm + _START_DB if jam_dbm is None else jam_dbm
        self.jam_dbm = np.asfortranarray(np.minimum(start_dbm, self._cap_dbm))
        self.merit = self.candidate.merit(self.jam_dbm, rough=True)
        if forwarder is not None:  # No trial beats a merit that is NaN, and it ranks last.
            self.merit = np.where(view.available[np.arange(view.lanes), forwarder], self.merit, np.nan)

    def try_levels(self, base_dbm: Array, levels_db: Sequence[float]) -> None:
        """Each helper in turn, at each level above its base."""
        for helper in range(self.jam_dbm.shape[1]):
            for level_db in levels_db:
                self.attempt(slice(helper, helper + 1), base_dbm[:, helper, None] + level_db)

    def nudge(self, *steps_db: float) -> None:
        """Move each power, and then all together, down and up by each step."""
        each = [slice(helper, helper + 1) for helper in range(self.jam_dbm.shape[1])]
        for step_db, helpers, sign in product(steps_db, (*each, slice(None)), (-1, 1)):
            self.attempt(helpers, self.jam_dbm[:, helpers] + sign * step_db)

    def attempt(self, helpers: slice, power_dbm: Array) -> None:
        """Keep these helpers' new powers in the lanes where they do better."""
        before_dbm = self.jam_dbm[:, helpers].copy(order="F")
        np.minimum(power_dbm, self._cap_dbm, out=self.jam_dbm[:, helpers])
        merit = self.candidate.merit(self.jam_dbm, rough=True)
        np.copyto(self.jam_dbm[:, helpers], before_dbm, where=~(merit > self.merit)[:, None])
        self.merit = np.maximum(merit, self.merit)


def _even_start(view: CentralView, forwarder: Array | None) -> _Climb:
    climb = _Climb(view, forwarder)
    start_dbm = climb.candidate.unit_dbm + _START_DB
    fixed_dbm = view.network.scenario.jamming.power_dbm
    if fixed_dbm is None:
        for move_db in (-10, 10):
            climb.attempt(slice(None), start_dbm + move_db)
    else:  # All that is left to choose is who jams: those that harm the receivers least.
        for most_db in range(0, 40, 5):
            climb.attempt(slice(None), np.where(fixed_dbm - start_dbm < most_db, fixed_dbm, -np.inf))
    return climb


def _best_of(view: CentralView, climbs: Sequence[_Climb], count: int) -> list[_Climb]:
    """In each lane, the plans of the best so many. The earlier wins a tie."""
    ranking = np.argsort([-climb.merit for climb in climbs], axis=0, kind="stable")[:count]
    lanes, jam_dbm = np.arange(view.lanes), np.stack([climb.jam_dbm for climb in climbs])
    forwarders = np.array([climb.forwarder for climb in climbs])
    return [
        _Climb(view, forwarders[which, lanes] if view.picks_forwarder else None, jam_dbm[which, lanes])
        for which in ranking
    ]


def _levels_dbm(view: CentralView) -> Array:
    return view.network.scenario.jammer_cap_dbm + np.arange(-50, 1, 5.0)


def _ranked_relays(view: CentralView) -> Array:
    strength = np.where(view.available, weaker_hop(view.gain_from_source, view.gain_to_destination, view), -1)
    return np.argsort(-strength[:, : view.network.relays], axis=1, kind="stable")


def _best_single_jammer(view: CentralView, forwarder: Array | None) -> Array:
    lanes, helpers = view.lanes, view.network.helpers
    nobody = np.zeros((lanes, 0), int)
    best_merit = view.candidate(forwarder, nobody).merit(nobody, rough=True)
    levels_dbm, best = _levels_dbm(view), np.full(lanes, -1)  # Counts through the helpers, and each one's levels.
    for helper in range(helpers):
        candidate = view.candidate(forwarder, np.full((lanes, 1), helper))
        for trial, level_dbm in enumerate(levels_dbm, start=helper * len(levels_dbm)):
            merit = candidate.merit(np.full((lanes, 1), level_dbm), rough=True)
            best += (trial - best) * (merit > best_merit)
            best_merit = np.maximum(merit, best_merit)
    best_helper, level = np.divmod(best, len(levels_dbm))
    return np.where(np.arange(helpers) == best_helper[:, None], levels_dbm[level, None], -np.inf)
