"""Splits a run into batches of lanes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array
from netsim.detection.budget import ExactBudget
from netsim.network.network import Network
from netsim.numerics.keyed import Draws

_MEMORY_BYTES = 128 * 2**20
_MOST_LANES = 10_240  # Beyond this, a slot's arrays fall out of the cache and nothing is gained.
_MOST_SLOW_LANES = 2048  # So that the progress bar keeps moving.
_THREAD_WIDENING = 4  # Threads queue for Python's lock between array operations, so theirs should be longer.


@dataclass(frozen=True)
class Lanes:
    """In step k, lane i runs slot `first_slot[i] + k * stride` of `replication[i]`."""

    replication: Array
    first_slot: Array
    stride: int = 1

    @classmethod
    def of(cls, replications: range, first_slot: int = 0, folds: int = 1) -> "Lanes":
        """`folds` consecutive slots of each replication at a time."""
        replication = np.arange(replications.start, replications.stop, dtype=np.uint32).repeat(folds)
        slot = np.tile(np.arange(first_slot, first_slot + folds, dtype=np.uint32), len(replications))
        return cls(replication, slot, folds)

    def draws(self, seed: int, step: int) -> Draws:
        return Draws(seed, self.replication, self.first_slot + np.uint32(step * self.stride))


def lanes_that_fit(network: Network, queue_messages: int = 0) -> int:
    """By a generous estimate of the numbers that a slot keeps for each lane."""
    flows = len(network.sources)
    for_nodes = len(network.names) * (40 + 6 * network.wardens) * max(network.hops // 4, 1)
    for_more_flows = (flows - 1) * (flows + network.helpers + 4 * network.wardens) * (2 + network.hops)
    bytes_a_lane = 8 * (for_nodes + for_more_flows + 4 * queue_messages)
    most = _MOST_SLOW_LANES if isinstance(network.budget, ExactBudget) else _MOST_LANES
    return max(1, min(most, _MEMORY_BYTES // bytes_a_lane))


def lanes_for_a_thread(network: Network, queue_messages: int = 0) -> int:
    lanes = lanes_that_fit(network, queue_messages)
    return lanes * _THREAD_WIDENING if lanes == _MOST_LANES else lanes


def batches(
    replications: range, first_slot: int, slots: int, most_lanes: int, fold: bool
) -> Iterator[tuple[Lanes, int]]:
    """Lanes, and how many steps to run them, that together cover each slot once."""
    count = -(-len(replications) // most_lanes)
    size = -(-len(replications) // count)
    for start in range(0, len(replications), size):
        share = replications[start : start + size]
        folds = min(most_lanes // len(share), slots) if fold else 1
        steps, left_over = divmod(slots, folds)
        yield Lanes.of(share, first_slot, folds), steps
        if left_over:
            yield Lanes.of(share, first_slot + steps * folds, left_over), 1
