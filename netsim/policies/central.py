"""Central yardsticks. They raise the weakest hop's SINR, which unlike the rate still has a slope in outage."""

import numpy as np

from netsim.arrays import Array
from netsim.policies.base import Planner
from netsim.policies.baselines import weaker_hop
from netsim.policies.central_view import Candidate, CentralView


class Greedy(Planner):
    """The forwarder of max-min, and the best single jammer and power (central)."""

    remembers = False

    def plan(self, view: CentralView) -> tuple[Array | None, Array]:
        forwarder = _ranked_relays(view)[:, 0] if view.picks_forwarder else None
        return forwarder, _best_single_jammer(view, forwarder)


class Search(Planner):
    """Coordinate search over the forwarder and every helper's power (central, slow).

    Args:
        forwarders: how many relays to try as forwarder, taken in max-min order.
    """

    remembers = False

    def __init__(self, forwarders: int = 8) -> None:
        self.forwarders = max(forwarders, 1)

    def plan(self, view: CentralView) -> tuple[Array | None, Array]:
        choices: list[Array | None] = [*_ranked_relays(view).T[: self.forwarders]] if view.picks_forwarder else [None]
        forwarder = choices[0]
        best = _Climb(view, forwarder, _best_single_jammer(view, forwarder))
        best.sweep_levels()
        for relay in choices:
            climb = _Climb(view, relay, np.full_like(best.jam_dbm, view.network.scenario.jammer_cap_dbm - 20))
            climb.nudge(10, 10, 5)
            if relay is None or forwarder is None:
                best.offer(climb.jam_dbm, climb.merit)
            else:
                better = best.offer(climb.jam_dbm, np.where(_is_available(view, relay), climb.merit, -np.inf))
                forwarder = np.where(better, relay, forwarder)
        best = _Climb(view, forwarder, best.jam_dbm)
        best.sweep_levels()
        best.nudge(5, 2.5, 2.5, 1, 1)
        return forwarder, best.jam_dbm


class _Climb:
    """The best powers found so far for one choice of forwarder."""

    def __init__(self, view: CentralView, forwarder: Array | None, jam_dbm: Array) -> None:
        self.candidate: Candidate = view.candidate(forwarder)
        self.levels_dbm = _levels_dbm(view)
        self.jam_dbm = np.asfortranarray(jam_dbm)
        self.merit = self.candidate.merit(self.jam_dbm, rough=True)

    def offer(self, jam_dbm: Array, merit: Array) -> Array:
        better: Array = merit > self.merit
        np.copyto(self.jam_dbm, jam_dbm, where=better[:, None])
        self.merit = np.maximum(merit, self.merit)
        return better

    def sweep_levels(self) -> None:
        for helper in range(self.jam_dbm.shape[1]):
            for level_dbm in (-np.inf, *self.levels_dbm):
                self._try(helper, level_dbm)

    def nudge(self, *steps_db: float) -> None:
        """Move each power, and then all together, up and down by each step."""
        for step_db in steps_db:
            for helpers in (*range(self.jam_dbm.shape[1]), slice(None)):
                for move_db in (-step_db, step_db):
                    self._try(helpers, np.minimum(self.jam_dbm[:, helpers] + move_db, self.levels_dbm[-1]))

    def _try(self, helpers: int | slice, power_dbm: Array | float) -> None:
        trial = self.jam_dbm.copy(order="F")
        trial[:, helpers] = power_dbm
        self.offer(trial, self.candidate.merit(trial, rough=True))


def _levels_dbm(view: CentralView) -> Array:
    return view.network.scenario.jammer_cap_dbm + np.arange(-50, 1, 5.0)


def _is_available(view: CentralView, relay: Array) -> Array:
    return np.asarray(view.available[np.arange(view.lanes), relay])


def _ranked_relays(view: CentralView) -> Array:
    strength = np.where(view.available, weaker_hop(view.gain_from_source, view.gain_to_destination, view), -1)
    return np.argsort(-strength[:, : view.network.relays], axis=1, kind="stable")


def _best_single_jammer(view: CentralView, forwarder: Array | None) -> Array:
    lanes, helpers = view.lanes, view.network.helpers
    nobody = np.zeros((lanes, 0), int)
    best_merit = view.candidate(forwarder, nobody).merit(nobody, rough=True)
    best_helper, best_dbm = np.zeros(lanes, int), np.full(lanes, -np.inf)
    for helper in range(helpers):
        candidate = view.candidate(forwarder, np.full((lanes, 1), helper))
        for level_dbm in _levels_dbm(view):
            merit = candidate.merit(np.full((lanes, 1), level_dbm), rough=True)
            better = merit > best_merit
            best_merit[better], best_helper[better], best_dbm[better] = merit[better], helper, level_dbm
    return np.where(np.arange(helpers) == best_helper[:, None], best_dbm[:, None], -np.inf)
