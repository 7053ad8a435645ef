"""Estimates the back-off that each plan needs, as a function of its traits.

No verdict rests on this. A poor fit only costs rate, since the search then shifts it until the assessment passes.
"""

from collections.abc import Callable

import numpy as np

from netsim.arrays import Array
from netsim.network.backoff import Backoff, safe_db
from netsim.numerics.keyed import derived_seed
from netsim.numerics.units import from_db
from netsim.verdict.assessment import estimated_gaps
from netsim.verdict.opponent import Opponent
from netsim.verdict.pool import Pool, draw_by_share
from netsim.verdict.search import excess_db

PLANS, ROUGH_DRAWS, FINE_DRAWS = 640, (32, 32, 64), (256, 256)
_CENTRES, _PLANS_A_CENTRE = 32, 8
_SPREADS_IN_HAND = 1.5  # Where like plans differ in their need, the worst of them set it.
_LONGEST_STEP_DB = 12.0

Trainer = Callable[[Pool, Array], Opponent]  # The opponent once it has learnt from a pool at these powers.


def fit_backoff(pool: Pool, train: Trainer, opponent: Opponent, least_db: float, may_match: bool, seed: int) -> Backoff:
    fits = [_Fit(pool, opponent, matched, least_db, seed) for matched in (False, True)[: 1 + may_match]]
    for fit in fits:
        for number, draws in enumerate(ROUGH_DRAWS):
            fit.step(draws, train if number != 1 else None)
    best = max(fits, key=_Fit.merit)
    return best.finish([best.step(draws, None if number else train) for number, draws in enumerate(FINE_DRAWS)])


def safe_level(pool: Pool, opponent: Opponent, least_db: float) -> Backoff:
    """The back-off to the level that is safe by calculation, for every plan."""
    features = len(pool.plans.traits(True).features_db)
    return _level(True, np.zeros((1, features)), 0.0, 400.0, least_db, opponent)


class _Fit:
    """Hears some plans at the back-off so far, and regresses what each then seems to need on its traits."""

    def __init__(self, pool: Pool, opponent: Opponent, matched: bool, least_db: float, seed: int) -> None:
        self._pool, self._opponent, self._seed, self._steps = pool, opponent, seed, 0
        self._traits = traits = pool.plans.traits(matched)
        shares = pool.shares(())
        sending = np.flatnonzero(pool.plans.used[0])
        common = draw_by_share(PLANS * np.maximum(shares[1], pool.plans.used[0] / len(sending)), seed)
        centres, distance_db = _centres(traits.features_db[:, sending], traits.features_db[:, common])
        # Rare kinds of plan have a centre of their own, and are heard as often as it takes to fit one.
        near = [np.resize(_nearest(row), _PLANS_A_CENTRE) for row in distance_db]
        self._chosen = np.concatenate([common, sending[np.concatenate(near)]])
        start_db = 0.0 if least_db else float(np.median(safe_db(traits, opponent.known_slots))) / 2
        self._backoff = _level(
            matched, centres, float(distance_db.min(axis=0).max()) + 0.5, start_db, least_db, opponent
        )
        self._basis = self._backoff.basis(traits.features_db[:, self._chosen])[0].T

    def step(self, draws: int, train: Trainer | None) -> Array:
        """What each plan seems to need, in dB."""
        level_db, self._steps = self._backoff.db(self._traits), self._steps + 1
        power_mw = self._traits.base_mw * from_db(-level_db)
        opponent = self._opponent = train(self._pool, power_mw) if train else self._opponent
        sample = self._pool.sample(self._chosen, power_mw)
        seed = derived_seed(self._seed, str(self._steps))
        # A plan on which no pair was told apart is taken to have half of one.
        gap = np.maximum(
            estimated_gaps(opponent, sample, draws, seed)[0].max(axis=0),
            0.5 / draws / opponent.effort * (not opponent.is_calculated),
        )
        step_db = excess_db(gap, opponent.network.scenario.covertness.epsilon).clip(-_LONGEST_STEP_DB, _LONGEST_STEP_DB)
        need_db: Array = level_db[self._chosen] + step_db
        self._backoff = self._with(self._regressed(need_db))
        return need_db

    def merit(self) -> float:
        plans = self._pool.plans
        power_mw = self._backoff.power_mw(self._traits, plans.network.sender_cap_mw)
        # The second half is smooth, and decides where nearly every slot is in outage.
        return float(plans.rate(power_mw).mean() + 0.1 * np.log2(1 + plans.weakest_sinr(power_mw)).mean())

    def finish(self, needs_db: list[Array]) -> Backoff:
        coefficients = self._regressed(np.mean(needs_db, axis=0))
        # The noise of two hearings is independent, so what their residuals share is a real difference between plans.
        shared = np.prod([need - self._basis @ self._regressed(need) for need in needs_db], axis=0)
        bumps = self._basis[:, -len(self._backoff.centres_db) :]
        count = bumps.sum(axis=0)
        local = shared @ bumps / count - 2 * shared.std() * np.sqrt(np.square(bumps).sum(axis=0)) / count
        coefficients[-len(count) :] += _SPREADS_IN_HAND * np.sqrt(np.maximum(local, max(shared.mean(), 0)))
        return self._with(coefficients)

    def _regressed(self, need_db: Array) -> Array:
        ridge = np.diag(np.r_[1e-6, np.ones(self._basis.shape[1] - 1)])
        return np.asarray(np.linalg.solve(self._basis.T @ self._basis + ridge, self._basis.T @ need_db))

    def _with(self, coefficients: Array) -> Backoff:
        return self._backoff.model_copy(update={"coefficients": tuple(coefficients.round(4).tolist())})


def _level(
    matched: bool, centres: Array, radius_db: float, level_db: float, least_db: float, opponent: Opponent
) -> Backoff:
    return Backoff(
        matched=matched,
        centres_db=tuple(map(tuple, centres.tolist())),
        radius_db=radius_db,
        coefficients=(level_db, *[0.0] * sum(centres.shape)),
        least_db=least_db,
        window_slots=opponent.known_slots,
    )


def _nearest(distance_db: Array) -> Array:
    """The few plans nearest to a centre, in order; none that is over 3 dB further than the first."""
    count = min(_PLANS_A_CENTRE, len(distance_db))
    reach_db = min(np.partition(distance_db, count - 1)[count - 1], distance_db.min() + 3)
    near = np.flatnonzero(distance_db <= reach_db)
    return near[np.argsort(distance_db[near], kind="stable")]


def _centres(features_db: Array, common_db: Array) -> tuple[Array, Array]:
    """Half are common plans, and the rest those furthest from any so far. And the (centres, plans) distances."""
    centres: list[Array] = []
    distances: list[Array] = []
    nearest = np.full(features_db.shape[1], np.inf)
    for number in range(_CENTRES):
        common = number < min(_CENTRES // 2, common_db.shape[1])
        centre = (common_db[:, number] if common else features_db[:, nearest.argmax()]).round(3)
        if all(np.linalg.norm(centre - other) > 0.5 for other in centres):
            centres.append(centre)
            distances.append(np.linalg.norm(features_db - centre[:, None], axis=0))
            nearest = np.minimum(nearest, distances[-1])
    return np.array(centres), np.array(distances)
