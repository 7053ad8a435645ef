"""The one search for a back-off."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from netsim.arrays import Array

DB_A_LOGIT = 4.3  # About so much back-off lowers the logit of the wardens' gap by 1.
_STEP_DB, _NEAR_ENOUGH_DB, _MOST_DB, _PATIENCE = 0.05, 0.1, 400.0, 3


def excess_db(gap: Array | float, epsilon: float) -> Array:
    """About how much more back-off would bring a gap to epsilon."""
    return np.asarray(DB_A_LOGIT * (special.logit(np.clip(gap, 1e-12, 0.999)) - special.logit(epsilon)))


def smallest_passing(gap_at: Callable[[float], float], epsilon: float, least_db: float, start_db: float = 0.0) -> float:
    """A back-off at which a falling gap is at most epsilon, within about 0.1 dB of the smallest where it is smooth.

    The gap's logit is nearly a line in dB, so secant steps need few tries.
    """
    failing, passing, tried = -math.inf, math.inf, list[tuple[float, float]]()
    level_db, slope = start_db, 1.0
    while True:
        gap = gap_at(level_db)
        excess = float(excess_db(gap, epsilon))
        failing, passing = (failing, level_db) if gap <= epsilon else (level_db, passing)
        if tried:
            slope = min(max((tried[-1][1] - excess) / (level_db - tried[-1][0]), slope / 3), slope * 3)
        tried.append((level_db, excess))
        near = (gap <= epsilon and -excess < _NEAR_ENOUGH_DB * slope) or passing - failing < _NEAR_ENOUGH_DB + 1e-9
        # Where single plans decide, the gap jumps, and more tries would only follow the noise.
        patient = passing - failing > _NEAR_ENOUGH_DB * 2.0 ** (sum(abs(each) < 6 for _, each in tried) - _PATIENCE)
        if near or passing <= least_db or not patient or failing >= _MOST_DB:
            return min(passing, _MOST_DB)
        aim_db = _STEP_DB * math.ceil((level_db + excess / slope) / _STEP_DB)
        level_db = round(min(max(aim_db, failing + _STEP_DB, least_db), passing - _STEP_DB, _MOST_DB), 2)
