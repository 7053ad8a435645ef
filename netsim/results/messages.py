"""What became of queued messages. Replications are the independent units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.engine.queue import Account, Total
from netsim.numerics.intervals import AT_LEAST_ZERO, Estimate, ratio_sum, share_sum


@dataclass(frozen=True)
class Messages:
    """Counts over all replications. What was offered was delivered, was dropped at a full queue, or is still queued.

    Attributes:
        load: the bits offered, over those that the slots could carry. None if they could carry nothing.
        overloaded: whether a flow is offered more than it can carry: over all replications, or clearly in any one.
    """

    offered: int
    delivered: int
    dropped: int
    queued: int
    offered_bits: float
    delivered_bits: float
    dropped_bits: float
    queued_bits: float
    load: float | None
    overloaded: bool
    overloaded_replications: int

    def notes(self) -> list[str]:
        notes = []
        if self.overloaded:
            some = self.overloaded_replications
            where = f"clearly so in {some:,} replication(s)" if some else "on average"
            notes.append(
                f"the queue is overloaded: more is offered than the link carries, {where}. "
                "The latency then depends on the run's length and the queue's."
            )
        if self.queued:
            notes.append(
                f"{self.queued:,} of {self.offered:,} messages were still queued at the end. They count with the time "
                "that they had waited, so the latency is a lower bound."
            )
        if not self.offered:
            notes.append("no message arrived. Run more slots, or offer more traffic.")
        return notes


def message_results(flows: Sequence[tuple[Sequence[Account], float | None]]) -> dict[str, Any]:
    """The fields of `Result`, from each flow's accounts and the bits a slot that its traffic offers in the long run."""
    accounts = [account for own, _ in flows for account in own]
    by_flow = np.stack([np.concatenate([account.totals for account in own]).T for own, _ in flows])
    totals = by_flow.sum(axis=0)
    counts = np.sum([account.latencies for account in accounts], axis=0)
    extremes_ns = np.array([account.extremes_ns for account in accounts])
    seen = counts.any(axis=0)
    values_s = (extremes_ns[:, 0, seen].min(axis=0) + extremes_ns[:, 1, seen].max(axis=0)) / 2e9
    return {
        "latency_s": ratio_sum(
            (totals[Total.LATENCY_S], totals[Total.DELIVERED] + totals[Total.QUEUED]), within=AT_LEAST_ZERO
        ),
        "latency_median_s": _quantile(counts[:, seen], values_s, 0.5),
        "latency_p95_s": _quantile(counts[:, seen], values_s, 0.95),
        "delivered_share": share_sum((totals[Total.DELIVERED], totals[Total.OFFERED])),
        "energy_j_per_bit": ratio_sum((totals[Total.ENERGY_J], totals[Total.DELIVERED_BITS]), within=AT_LEAST_ZERO),
        "messages": _counted(by_flow, [bits_a_slot for _, bits_a_slot in flows]),
    }


def _counted(by_flow: Array, bits_a_slot: Sequence[float | None]) -> Messages:
    slots = by_flow[:, Total.SLOTS]
    capacity = by_flow[:, Total.CAPACITY_BITS]
    sums = by_flow.sum(axis=(0, 2))
    offered = np.stack(
        [
            own[Total.OFFERED_BITS] if bits is None else bits * own[Total.SLOTS]
            for own, bits in zip(by_flow, bits_a_slot, strict=True)
        ]
    )
    # One more slot of the largest that a replication has shown, since one that is all outage shows no spread.
    variance = np.maximum(by_flow[:, Total.CAPACITY_SQUARED] - capacity**2 / slots, 0)
    variance += np.square(capacity / slots).max(axis=1, keepdims=True)
    clearly = int((offered > capacity + 4 * np.sqrt(variance)).any(axis=0).sum())
    offered_messages, delivered, dropped, queued = map(int, sums[: Total.OFFERED_BITS])
    return Messages(
        offered_messages,
        delivered,
        dropped,
        queued,
        offered_bits=float(sums[Total.OFFERED_BITS]),
        delivered_bits=float(sums[Total.DELIVERED_BITS]),
        dropped_bits=float(sums[Total.DROPPED_BITS]),
        queued_bits=float(sums[Total.QUEUED_BITS]),
        load=float(offered.sum() / capacity.sum()) if capacity.any() else None,
        overloaded=bool(clearly or (offered.sum(axis=1) > capacity.sum(axis=1) * (1 + 1e-9)).any()),
        overloaded_replications=clearly,
    )


def _quantile(counts: Array, values_s: Array, share: float) -> Estimate:
    """From (groups, bins) counts. The interval is that of the share below it, read back through the distribution."""
    if not counts.size:
        return Estimate()
    below = counts.cumsum(axis=1).astype(float)
    pooled = below.sum(axis=0) / counts.sum()

    def place(level: float) -> int:
        return min(int(np.searchsorted(pooled, level - 1e-12)), len(pooled) - 1)

    interval = ratio_sum((below[:, place(share)], below[:, -1])).ci95
    middle = float(values_s[place(share)])
    if interval is None:
        return Estimate(middle)
    half = (interval[1] - interval[0]) / 2
    return Estimate(middle, (float(values_s[place(share - half)]), float(values_s[place(share + half)])))
