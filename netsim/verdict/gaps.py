"""The gap of a test is 1 - P_FA - P_MD: the share of pairs that it tells apart. Draws are the last axis."""

from typing import NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.numerics.kernel import kernel

_BLOCKS = 8


class Cut(NamedTuple):
    """A test for each plan: "sent" above the threshold if the sign is 1, and at or below it if it is -1."""

    threshold: Array
    sign: Array
    best_gap: Array  # Of any threshold, either way round, on the draws that it was chosen from.

    def told_apart(self, silent: Array, sending: Array) -> Array:
        return np.asarray(gap_at(silent, sending, self.threshold[..., None]) * self.sign[..., None])


def gap_at(silent: Array, sending: Array, threshold: Array | float) -> Array:
    """For each pair: 1 if the threshold tells it apart, -1 if it does so the wrong way round."""
    return (sending > threshold).astype(np.int8) - (silent > threshold)


def best_cut(silent: Array, sending: Array, either_way: bool = True) -> Cut:
    shape, draws = silent.shape[:-1], silent.shape[-1]
    low, high = (np.sort(margins.reshape(-1, draws), axis=1) for margins in (silent, sending))
    threshold, sign, best = (values.reshape(shape) for values in _peaks(low, high, either_way))
    return Cut(threshold, sign.astype(np.int8), best / draws)


def highest_gap(silent: Array, sending: Array, summed_slots: int, in_runs: bool, seed: int) -> tuple[Array, Array]:
    """The gap of the threshold that does best on these very draws, which errs on the high side; and its standard error."""
    draws, sums = silent.shape[-1], window_sums(silent, sending, summed_slots, seed)
    cut = best_cut(*sums)
    told = cut.told_apart(*sums)
    variance = (np.maximum(np.count_nonzero(told, axis=-1) / draws, cut.best_gap) - cut.best_gap**2 + 1 / draws) / draws
    if in_runs:  # The draws of one run are not independent.
        blocks = told[..., : draws - draws % _BLOCKS].reshape(*told.shape[:-1], _BLOCKS, -1).mean(axis=-1)
        variance = np.maximum(variance, blocks.var(axis=-1, ddof=1) / _BLOCKS)
    if summed_slots > 1:  # The sums are only as sure as the mean by which sending moves a margin.
        moved = sending - silent
        moved /= np.abs(moved).max(axis=-1, keepdims=True) + 1e-300
        variance += (
            cut.best_gap**2 * moved.var(axis=-1) / (draws * moved.mean(axis=-1) ** 2 + moved.var(axis=-1) + 1e-300)
        )
    return cut.best_gap, np.sqrt(variance)


def measured_gap(silent: Array, sending: Array, own: Array, summed_slots: int, seed: int) -> Array:
    """(2, rows, plans) at the strategy's own threshold, unless fitted ones beat it over all plans, or clearly on one.

    A fitted threshold does too well on the draws that chose it, and too badly on others, since the wardens would know a
    better one. Two parts of the first to one of the second err a little on the wardens' side: that is the first answer.
    The second is what they surely reach.
    """
    low, high = window_sums(silent, sending, summed_slots, seed)
    quiet, loud = (each.reshape(*each.shape[:-1], 2, -1) for each in (low, high))
    crossed = best_cut(quiet, loud).told_apart(quiet[..., ::-1, :], loud[..., ::-1, :]).mean(axis=(-2, -1))
    at_own = gap_at(low, high, 0.0).mean(axis=-1)
    gain = crossed - at_own
    error = np.sqrt((np.abs(crossed) + 1 / low.shape[-1]) / low.shape[-1])
    stands = (own & (summed_slots == 1) & (gain.mean(axis=1) <= 0))[:, None] & (gain <= 3 * error)
    return np.asarray(np.where(stands, at_own, np.stack([(2 * best_cut(low, high).best_gap + crossed) / 3, crossed])))


def window_sums(silent: Array, sending: Array, slots: int, seed: int) -> tuple[Array, Array]:
    """As many sums of so many slots, resampled from the single slots' pairs. Doubling makes a long window cheap."""
    if slots == 1:
        return silent, sending
    rng, draws = np.random.default_rng(seed), silent.shape[-1]
    single = np.stack([silent, sending]) - silent.mean(axis=-1, keepdims=True)
    total = single
    for digit in f"{slots:b}"[1:]:
        total = total + total.take(rng.permutation(draws), axis=-1)
        if digit == "1":
            total += single.take(rng.permutation(draws), axis=-1)
    return total[0], total[1]


@kernel
def _peaks(silent: Array, sending: Array, either_way: bool) -> tuple[Array, Array, Array]:
    """From sorted rows: a threshold, its sign, and the most pairs that any threshold tells apart."""
    plans, draws = silent.shape
    threshold, sign, best = np.empty(plans), np.ones(plans), np.zeros(plans)
    values, gaps = np.empty(2 * draws + 1), np.empty(2 * draws)
    for plan in range(plans):
        low, high, i, j, cuts = silent[plan], sending[plan], 0, 0, 0
        values[0] = min(low[0], high[0])
        for _ in range(2 * draws):
            a, b = low[i] if i < draws else np.inf, high[j] if j < draws else np.inf
            values[cuts + 1], gaps[cuts] = min(a, b), i - j
            cuts += values[cuts + 1] > values[cuts]
            i, j = i + (a <= b), j + (a > b)
        threshold[plan] = values[0]
        if not cuts:
            continue
        if either_way and -gaps[:cuts].min() > gaps[:cuts].max():
            sign[plan] = -1
            gaps[:cuts] *= -1
        peak = gaps[:cuts].max()
        best[plan] = max(peak, 0)
        # The middle of the peak is a steadier choice than its highest point.
        near = np.flatnonzero(gaps[:cuts] >= peak - np.sqrt(best[plan] * (1 - best[plan] / draws)))
        cut = near[len(near) // 2]
        threshold[plan] = (values[cut] + values[cut + 1]) / 2
    return threshold, sign, best
