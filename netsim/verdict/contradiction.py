"""The exact test by which a run's own measurement overrules a claim of covertness."""

import numpy as np
from scipy import special

from netsim.arrays import Array

LEVEL = 1e-4


def contradicts(false_alarms: int, idle: int, misses: int, active: int, promised: float) -> bool:
    """Whether P_FA + P_MD >= promised is rejected at 1 in 10,000, however it splits into its two parts."""
    if not idle or not active:
        return False
    measured = false_alarms / idle + misses / active
    if measured >= promised:
        return False
    near = np.clip(false_alarms / idle + np.linspace(0, promised - measured, 9), 0, promised)
    splits = np.concatenate([near, np.linspace(0, promised, 21)])
    return all(_chance_of_at_most(measured, p_fa, idle, promised - p_fa, active) < LEVEL for p_fa in splits)


def _chance_of_at_most(measured: float, p_fa: float, idle: int, p_md: float, active: int) -> float:
    reach = 8 * np.sqrt(idle * p_fa * (1 - p_fa)) + 20
    lowest, highest = max(idle * p_fa - reach, 0), min(idle * p_fa + reach, idle)
    # Very many counts are taken in bins, each at its lowest count, which can only raise the chance.
    edges = np.unique(np.linspace(int(lowest), int(highest) + 1, 4000).astype(np.int64))
    weight = np.diff(_binomial_cdf(edges - 1, idle, p_fa))
    most_misses = np.floor((measured - edges[:-1] / idle) * active + 1e-6)
    return float(weight @ _binomial_cdf(most_misses, active, p_md))


def _binomial_cdf(counts: Array, trials: int, chance: float) -> Array:
    inner = counts.clip(0, trials - 1)
    cdf = special.betainc(trials - inner, inner + 1, 1 - chance)
    return np.where(counts < 0, 0.0, np.where(counts >= trials, 1.0, cdf))
