"""What the strategy that a run faces needs in order to decide: thresholds, and the right sign."""

from typing import NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.verdict.gaps import best_cut, gap_at
from netsim.verdict.opponent import Opponent, Pair
from netsim.verdict.pool import Sample
from netsim.wardens.strata import AT_ZERO, BINS, SCALES, Thresholds, plan_traits, scale_of, stratum_of

DRAWS = 24
_FEWEST_IN_STRATUM, _ENOUGH_FOR_A_SIGN = 400, 16_000


class _Pairs(NamedTuple):
    """One hop's margins over many plans, with what is needed to sort the plans into strata."""

    silent: Array
    sending: Array
    traits: Array
    scales: Array  # One row for each of `SCALES`; only the first if the strategy has its own threshold.

    @classmethod
    def of(cls, pair: Pair) -> "_Pairs":
        scales = np.stack([scale_of(pair.heard, scale) for scale in SCALES[: 1 if pair.own else None]])
        return cls(pair.silent, pair.sending, plan_traits(pair.heard), scales)

    def told_apart(self, thresholds: Thresholds) -> Array:
        level = np.take(thresholds.levels, stratum_of(self.traits, thresholds.edges))
        return gap_at(self.silent, self.sending, level * self.scales[SCALES.index(thresholds.scale)])


def fit_thresholds(
    opponent: Opponent, sample: Sample, seed: int
) -> tuple[tuple[Thresholds | None, ...], tuple[int, ...]]:
    """For each hop, thresholds if the strategy has none; and the hops on which a lower score is the more suspicious."""
    heard, count = [], 0
    for pairs in opponent.pairs(sample, DRAWS, seed):
        heard.append([_Pairs.of(pair) for pair in pairs])
        count += len(pairs[0].silent)
        if all(pair.own for pair in pairs) and count >= _ENOUGH_FOR_A_SIGN:
            break
    thresholds, reversed_hops = [], []
    for hop, (last, parts) in enumerate(zip(pairs, zip(*heard, strict=True), strict=True), start=1):
        given = _Pairs(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))
        both = given, given._replace(silent=-given.silent, sending=-given.sending)
        fits = [AT_ZERO if last.own else _fit(each, opponent.summed_slots > 1) for each in both]
        forward, backward = (each.told_apart(fit) for each, fit in zip(both, fits, strict=True))
        is_reversed = bool(
            backward.sum() - forward.sum() > 4 * np.sqrt(np.count_nonzero(backward) + np.count_nonzero(forward))
        )
        thresholds.append(None if last.own else fits[is_reversed])
        reversed_hops += [hop] * is_reversed
    return tuple(thresholds), tuple(reversed_hops)


def _fit(pairs: _Pairs, summed: bool) -> Thresholds:
    """A score may be of the size of the energies or free of it, so each scale is tried."""
    edges = tuple(
        tuple(np.quantile(trait, np.arange(1, bins) / bins) * (1 + 1e-9))
        for trait, bins in zip(pairs.traits, BINS, strict=True)
    )
    stratum = stratum_of(pairs.traits, edges)
    members = [np.flatnonzero(stratum == number) for number in range(int(np.prod(BINS)))]

    def level(silent: Array, sending: Array) -> float:
        # A sum of many scores is near normal, and best cut half way between its two means.
        return float((silent + sending).mean() / 2 if summed else best_cut(silent, sending, either_way=False).threshold)

    fits = []
    for name, scale in zip(SCALES, pairs.scales, strict=True):
        silent, sending = pairs.silent / scale, pairs.sending / scale
        pooled = level(silent, sending)
        levels = (level(silent[rows], sending[rows]) if len(rows) >= _FEWEST_IN_STRATUM else pooled for rows in members)
        fits.append(Thresholds(edges=edges, levels=tuple(levels), scale=name))
    return max(fits, key=lambda thresholds: int(pairs.told_apart(thresholds).sum()))
