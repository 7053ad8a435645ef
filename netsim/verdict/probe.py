"""Probes one policy: it keeps the pool of plans and every assessment, so that no work is done twice."""

from collections.abc import Callable

import numpy as np

from netsim.arrays import Array
from netsim.engine.setup import Setup
from netsim.network.backoff import Backoff
from netsim.numerics.keyed import derived_seed
from netsim.policies.base import Planner
from netsim.verdict.assessment import Assessment, assess
from netsim.verdict.fitting import fit_backoff, safe_level
from netsim.verdict.memory import refuse_hidden_state
from netsim.verdict.opponent import Opponent
from netsim.verdict.pool import Pool, Sample, draw_by_share
from netsim.verdict.search import smallest_passing

Backoffs = tuple[Backoff, ...]
TYPICAL_PLANS = 4096
_FIRST_SHIFT_DB, _LEAST_SHIFT_DB = -1.0, -40.0


class Probe:
    """Every draw is on seeds that no run uses. `advance` is called after each fit and assessment."""

    def __init__(self, setup: Setup, horizon: int, seed: int, advance: Callable[[], None] = lambda: None) -> None:
        self.setup, self.horizon, self._seed, self._advance = setup, horizon, seed, advance
        self._parts_are_checked = False
        self._pools: dict[Backoffs, Pool] = {}
        self.assessments: dict[tuple[Opponent, Backoffs], Assessment] = {}
        self._trained: dict[tuple[Opponent, Backoffs], Opponent] = {}
        # Only a planner sees the powers beforehand, and only a part that remembers can learn them afterwards.
        self._may_adapt = isinstance(setup.policy, Planner) or setup.for_plans().remembers

    def seed_for(self, purpose: str) -> int:
        return derived_seed(self._seed, f"probe/{purpose}")

    def refuse_hidden_state(self) -> None:
        if not self._parts_are_checked:
            refuse_hidden_state(self.setup, self.horizon, self._seed)
            self._parts_are_checked = True

    def pool(self, backoffs: Backoffs = ()) -> Pool:
        """The plans that the policy makes under these back-offs."""
        key = backoffs if self._may_adapt else ()
        self.refuse_hidden_state()
        if key not in self._pools:
            latest = {kept: pool for kept, pool in self._pools.items() if not kept}
            self._pools = {**latest, key: Pool.drawn(self.setup, key, self.horizon, self.seed_for("pool"))}
        return self._pools[key]

    def typical(self, pool: Pool, power_mw: Array) -> Sample:
        chosen = draw_by_share(np.full(len(pool.plans), TYPICAL_PLANS / len(pool.plans)), self.seed_for("typical"))
        return pool.sample(chosen, power_mw)

    def trained(self, opponent: Opponent, backoffs: Backoffs) -> Opponent:
        """Once it has learnt, if it does, from plans under these back-offs."""
        if opponent.learns and (opponent, backoffs) not in self._trained:
            pool = self.pool(backoffs)
            self._trained[opponent, backoffs] = self._train(opponent, pool, pool.plans.sent_mw(backoffs))
        return self._trained.get((opponent, backoffs), opponent)

    def assess(self, opponent: Opponent, backoffs: Backoffs) -> Assessment:
        if (opponent, backoffs) not in self.assessments:
            trained, seed = self.trained(opponent, backoffs), self.seed_for("assessment")
            self.assessments[opponent, backoffs] = assess(trained, self.pool(backoffs), backoffs, seed)
            self._advance()
        return self.assessments[opponent, backoffs]

    def backoff(self, opponent: Opponent, others: Backoffs, least_db: float, may_match: bool) -> Backoff:
        """One under which, together with the others, the rule holds against the opponent."""
        pool, backoff = self.pool(others), self.fitted(opponent, others, least_db, may_match)
        if not self._can_fit(opponent, pool):
            return backoff
        if not self.pool((*others, backoff)).same_plans(pool):
            backoff = self.fitted(opponent, (*others, backoff), least_db, may_match)
        # A sampled gap errs on the high side, and so does the fit to it.
        return self.shifted(
            opponent, others, backoff, _LEAST_SHIFT_DB, 0.0 if opponent.is_calculated else _FIRST_SHIFT_DB
        )

    def fitted(self, opponent: Opponent, under: Backoffs, least_db: float, may_match: bool) -> Backoff:
        """An estimate of it, from the plans that the policy makes under these back-offs."""
        if not self._can_fit(opponent, pool := self.pool(under)):
            return safe_level(pool, opponent, least_db).model_copy(update={"matched": may_match})

        def train(pool: Pool, power_mw: Array) -> Opponent:
            return self._train(opponent, pool, power_mw) if opponent.learns else opponent

        backoff = fit_backoff(pool, train, opponent, least_db, may_match, self.seed_for("fit"))
        self._advance()
        return backoff

    @staticmethod
    def _can_fit(opponent: Opponent, pool: Pool) -> bool:
        return bool(opponent.can_be_probed and pool.plans.used[0].any())

    def shifted(
        self, opponent: Opponent, others: Backoffs, backoff: Backoff, least_db: float, start_db: float
    ) -> Backoff:
        """By as little as makes the rule hold."""

        def at(shift_db: float) -> Backoff:
            return backoff.model_copy(update={"shift_db": shift_db})

        def gap_at(shift_db: float) -> float:
            return self.assess(opponent, (*others, at(shift_db))).gap

        return at(smallest_passing(gap_at, self.setup.network.scenario.covertness.epsilon, least_db, start_db))

    def _train(self, opponent: Opponent, pool: Pool, power_mw: Array) -> Opponent:
        return opponent.trained(self.typical(pool, power_mw), self.seed_for("training"))
