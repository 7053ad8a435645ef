"""Means with 95% intervals, from sums over independent units."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from netsim.arrays import Array

Interval = tuple[float, float]
AT_LEAST_ZERO = (0.0, math.inf)


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval. Either is None where there is no data for it."""

    mean: float | None = None
    ci95: Interval | None = None

    def scaled(self, factor: float) -> "Estimate":
        if self.mean is None:
            return self
        return Estimate(self.mean * factor, self.ci95 and (self.ci95[0] * factor, self.ci95[1] * factor))


def ratio_sum(*ratios: tuple[Array, Array], within: Interval = (-math.inf, math.inf)) -> Estimate:
    """The sum of ratios sum(top) / sum(bottom), each given by unit. The interval is Student's, linearised."""
    if any(bottom.sum() == 0 for _, bottom in ratios):
        return Estimate()
    means = [top.sum() / bottom.sum() for top, bottom in ratios]
    mean = float(sum(means))
    units = min(np.count_nonzero(bottom) for _, bottom in ratios)
    if units < 2:
        return Estimate(mean)
    influence = sum((top - part * bottom) / bottom.sum() for (top, bottom), part in zip(ratios, means, strict=True))
    error = math.sqrt(np.square(influence).sum() * units / (units - 1))
    half = float(special.stdtrit(units - 1, 0.975)) * error
    return Estimate(mean, (max(mean - half, within[0]), min(mean + half, within[1])))


def share_sum(*shares: tuple[Array, Array]) -> Estimate:
    """As `ratio_sum`, for counts of events out of trials.

    A rare event shows too little spread between units, none if it was never seen. So with few events
    the interval also covers the exact binomial one.
    """
    estimate = ratio_sum(*shares, within=(0, len(shares)))
    counts = [(events.sum(), trials.sum()) for events, trials in shares]
    if estimate.ci95 is None or all(10 <= events <= trials - 10 for events, trials in counts):
        return estimate
    exact = np.array([clopper_pearson(events, trials) for events, trials in counts])
    below, above = np.linalg.norm(exact - [[events / trials] for events, trials in counts], axis=0)
    mean = sum(events / trials for events, trials in counts)
    low = min(estimate.ci95[0], max(mean - below, 0))
    high = max(estimate.ci95[1], mean + above)
    return Estimate(estimate.mean, (float(low), float(high)))


def clopper_pearson(events: float, trials: float) -> Interval:
    low = special.betaincinv(events, trials - events + 1, 0.025) if events else 0.0
    high = special.betaincinv(events + 1, trials - events, 0.975) if events < trials else 1.0
    return float(low), float(high)
