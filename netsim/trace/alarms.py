"""The wardens over a whole trace: how alike they score idle and active slots."""

from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array
from netsim.trace.reader import Trace, keys_of

_MOST_SLOTS, _BINS = 200_000, 40


@dataclass(frozen=True)
class Overlap:
    """One hop's scores less their thresholds, in judged slots. Bins are even in asinh(margin / scale), within ±reach.

    Attributes:
        idle, active: each bin's share of those slots. The outermost bins hold all beyond them.
    """

    hop: int
    scale: float
    reach: float
    idle: list[float]
    active: list[float]


def overlaps(trace: Trace) -> list[Overlap]:
    """From the first 200,000 slots or so."""
    hops, margins, active, read = list[Array](), list[Array](), list[Array](), 0
    for number, part in enumerate(trace.manifest.parts):
        if read >= _MOST_SLOTS:
            break
        slots = trace.read("slots", number)
        rows = trace.read("hops", number)
        read += part.count
        keys, hop = keys_of(rows), rows["hop"].to_numpy()
        first = np.unique(np.stack([keys, hop]), axis=1, return_index=True)[1] if trace.manifest.flows else slice(None)
        order = np.argsort(keys_of(slots))
        slot = order[np.searchsorted(keys_of(slots), keys[first], sorter=order)]
        score, threshold = (rows[name].to_numpy()[first].clip(-1e300, 1e300) for name in ("score", "threshold"))
        judged = slots["judged"].to_numpy()[slot] & ~np.isnan(score)
        hops.append(hop[first][judged])
        margins.append((score - threshold)[judged])
        active.append(slots["active"].to_numpy()[slot][judged])
    hop, margin, sent = (np.concatenate(each or [np.zeros(0)]) for each in (hops, margins, active))
    return [_overlap(int(number), margin[hop == number], sent[hop == number]) for number in np.unique(hop)]


def _overlap(hop: int, margin: Array, active: Array) -> Overlap:
    scale = float(np.quantile(np.abs(margin), 0.25)) or float(np.abs(margin).mean()) or 1.0
    place = np.arcsinh(margin / scale)
    reach = max(float(np.quantile(np.abs(place), 0.99)), 1.0)
    # A margin of exactly 0 is no alarm, so it goes to the left of the threshold.
    bins = (np.ceil(place / reach * (_BINS / 2)).clip(-_BINS, _BINS).astype(int) + _BINS // 2 - 1).clip(0, _BINS - 1)
    idle, busy = (
        (np.bincount(bins[side], minlength=_BINS) / max(side.sum(), 1)).round(4).tolist() for side in (~active, active)
    )
    return Overlap(hop, scale, reach, idle, busy)
