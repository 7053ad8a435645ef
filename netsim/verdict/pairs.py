"""Scores in pairs: the same plan, fading and noise, with the sender silent and sending.

Pairing leaves P_FA + P_MD unbiased, and makes its estimate several times tighter.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array, checked
from netsim.engine.design import Probed
from netsim.numerics.intervals import ratio_sum
from netsim.wardens.base import WardenStrategy
from netsim.wardens.heard import Heard
from netsim.wardens.strata import BINS, SCALES, Thresholds, plan_traits, scale_of, stratum_of

_LARGEST = 1e150  # Scores are clipped to this, so that differences and ratios of them stay finite.
_FEWEST_IN_STRATUM = 400


def margin_of(strategy: WardenStrategy, heard: Heard) -> tuple[Array, bool]:
    """The score, less the strategy's own threshold if it has one; and whether it has."""
    shape = (heard.lanes,)
    score = checked(strategy.score(heard), shape, strategy, "score").clip(-_LARGEST, _LARGEST)
    threshold = strategy.threshold(heard)
    if threshold is None:
        return score, False
    return score - checked(threshold, shape, strategy, "threshold").clip(-_LARGEST, _LARGEST), True


def gap_at(silent: Array, sending: Array, threshold: Array | float) -> Array:
    """For each pair: 1 if the threshold tells it apart, -1 if it does so the wrong way round."""
    return (sending > threshold).astype(np.int8) - (silent > threshold)


def best_threshold(silent: Array, sending: Array, own: bool = False) -> float:
    """The threshold with the lowest P_FA + P_MD. An own one, at 0, stands unless it is clearly beaten."""
    values = np.concatenate([silent, sending])
    order = np.argsort(values)
    values, gap = values[order], np.cumsum(np.where(order < len(silent), 1, -1))
    cuts = np.flatnonzero(values[1:] > values[:-1])
    if not cuts.size:
        return 0.0 if own else float(values[0])
    best = gap[cuts].max()
    noise = np.sqrt(max(best, 0) * (1 - best / len(silent)))
    if own and gap_at(silent, sending, 0.0).sum() >= best - 2 * noise:
        return 0.0
    # The middle of the peak is a steadier choice than its highest point.
    near = cuts[gap[cuts] >= best - noise]
    cut = near[len(near) // 2]
    return float((values[cut] + values[cut + 1]) / 2)


def probed(gaps: Array, counts: Array) -> Probed:
    """From the summed gaps and the number of pairs in each independent unit."""
    estimate = ratio_sum((gaps.astype(float), counts.astype(float)))
    assert estimate.mean is not None
    low, high = estimate.ci95 or (-1.0, 1.0)
    # With next to no pair told apart the units show no spread, but the gap can still be this large.
    high = max(high, estimate.mean + 3.7 / counts.sum())
    return Probed(detection_error=1 - estimate.mean, ci95=(max(1 - high, 0), 1 - low))


@dataclass(frozen=True)
class Pairs:
    """One hop's margins over many plans, with what is needed to sort the plans into strata."""

    silent: Array
    sending: Array
    traits: Array
    scales: Array  # One row for each of `SCALES`; only the first if the strategy has its own threshold.
    own: bool

    @classmethod
    def of(cls, silent: Array, sending: Array, heard: Heard, own: bool) -> "Pairs":
        scales = np.stack([scale_of(heard, scale) for scale in SCALES[: 1 if own else None]])
        return cls(silent, sending, plan_traits(heard), scales, own)

    @classmethod
    def joined(cls, parts: Sequence["Pairs"]) -> "Pairs":
        silent, sending, traits, scales = (
            np.concatenate([getattr(part, name) for part in parts], axis=-1)
            for name in ("silent", "sending", "traits", "scales")
        )
        return cls(silent, sending, traits, scales, parts[0].own)

    def where(self, kept: Array) -> "Pairs":
        return Pairs(self.silent[kept], self.sending[kept], self.traits[:, kept], self.scales[:, kept], self.own)

    def gaps(self, thresholds: Thresholds) -> Array:
        level = np.take(thresholds.levels, stratum_of(self.traits, thresholds.edges))
        return gap_at(self.silent, self.sending, level * self.scales[SCALES.index(thresholds.scale)])

    def fit(self) -> Thresholds:
        """A score may be of the size of the energies or free of it, so each scale is tried."""
        edges = tuple(
            tuple(np.quantile(trait, np.arange(1, bins) / bins) * (1 + 1e-9))
            for trait, bins in zip(self.traits, BINS, strict=True)
        )
        stratum = stratum_of(self.traits, edges)
        members = [np.flatnonzero(stratum == number) for number in range(int(np.prod(BINS)))]
        fits = []
        for name, scale in zip(SCALES, self.scales, strict=False):
            silent, sending = self.silent / scale, self.sending / scale
            pooled = best_threshold(silent, sending, self.own)
            levels = (
                best_threshold(silent[rows], sending[rows], self.own) if len(rows) >= _FEWEST_IN_STRATUM else pooled
                for rows in members
            )
            fits.append(Thresholds(edges=edges, levels=tuple(levels), scale=name))
        return max(fits, key=lambda thresholds: int(self.gaps(thresholds).sum()))
