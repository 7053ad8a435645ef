"""The observer that adds up a run, for each independent unit.

Sums are whole numbers, so they come out the same to the last bit in whatever order lanes and workers
deliver their slots.
"""

import math
from enum import IntEnum

import numpy as np

from netsim.arrays import Array
from netsim.channel.correlated import memory_slots
from netsim.engine.queue import Account, Queue
from netsim.engine.record import SlotRecord
from netsim.network.network import Network
from netsim.numerics.kernel import kernel
from netsim.numerics.units import to_db

_MOST_BLOCKS = 4096  # More replications than this are pooled into blocks, which keeps memory flat.
_FEW_REPLICATIONS = 20
_MOST_BATCHES = 64
_GRID = 2.0**24


class Sum(IntEnum):
    SLOTS = 0
    ACTIVE = 1
    OUTAGES = 2
    EXPOSED = 3
    RATE = 4
    COVERT_RATE = 5
    JAMMING_MW = 6


class HopSum(IntEnum):
    """These follow, once for each hop. They count only slots whose route used the hop."""

    USED = 0
    JUDGED_IDLE = 1
    JUDGED_ACTIVE = 2
    FALSE_ALARMS = 3
    MISSES = 4
    POWER_DBM = 5


_SUMS, _HOP_SUMS = len(Sum), len(HopSum)


def by_hop(sums: Array) -> Array:
    """(hops, len(HopSum), ...) of the sums that `Tally.by_unit` gives."""
    return sums[_SUMS:].reshape(-1, _HOP_SUMS, *sums.shape[1:])


class Tally:
    """A unit is a replication; with a fixed layout and few replications, a batch of its slots."""

    def __init__(self, network: Network, replications: range) -> None:
        self._first = replications.start
        queued = network.scenario.source.traffic is not None
        self._block = 1 if queued else -(-len(replications) // _MOST_BLOCKS)
        self._accounts: dict[int, Account] = {}  # By the first replication of each batch.
        self._queue: Queue | None = None
        alike = not (network.random_layout or network.scenario.trust.enabled or network.scenario.processes)
        alike &= not queued and not any(law.spans_slots for law in network.fading.laws)
        self._batched = alike and len(replications) < _FEW_REPLICATIONS
        self._batch_slots = network.scenario.source.message_slots * memory_slots(network.scenario.channel.correlation)
        blocks = -(-len(replications) // self._block)
        self._steps = np.ones(_SUMS + network.hops * _HOP_SUMS)
        self._steps[[Sum.RATE, Sum.COVERT_RATE]] = by_hop(self._steps)[:, HopSum.POWER_DBM] = 1 / _GRID
        self._steps[Sum.JAMMING_MW] = 2.0 ** (
            math.ceil(math.log2(network.jammer_cap_mw * max(network.helpers, 1))) - 32
        )
        self._sums = np.zeros((blocks, _MOST_BATCHES if self._batched else 1, len(self._steps)), np.int64)

    def __call__(self, record: SlotRecord) -> None:
        if record._queued and record._queued.queue is not self._queue:
            self.release_queue()
            self._queue = record._queued.queue
        unit = record.replication - np.uint32(self._first)
        if self._block > 1:
            unit //= np.uint32(self._block)
        if self._batched:
            while int(record.slot.max()) >= self._batch_slots * _MOST_BATCHES:
                self._double_batches()
            unit = unit * np.uint32(_MOST_BATCHES) + record.slot // np.uint32(min(self._batch_slots, 2**31))
        _add(
            self._sums.reshape(-1, len(self._steps)),
            unit,
            record.active,
            record.delivered,
            record.exposed,
            record.judged,
            record.used.T,
            record.alarm.T,
            record.offered_rate,
            to_db(record.power_mw.T),
            record.total_jam_mw / self._steps[Sum.JAMMING_MW],
        )

    def absorb(self, other: "Tally") -> None:
        """Add a tally of the same run that saw other replications."""
        while self._batch_slots < other._batch_slots:
            self._double_batches()
        self._sums += other._sums
        self._accounts |= other._accounts

    def accounts(self) -> list[Account]:
        """Of the queues so far, in the order of their replications."""
        latest = {self._queue.first_replication: self._queue.account()} if self._queue else {}
        return [account for _, account in sorted((self._accounts | latest).items())]

    def release_queue(self) -> None:
        """Once its batch is over."""
        if self._queue:
            self._accounts[self._queue.first_replication], self._queue = self._queue.account(), None

    def by_unit(self) -> Array:
        """(sums, units): those of `Sum`, and then each hop's."""
        rows = self._sums.reshape(-1, len(self._steps))
        return np.asarray((rows[rows[:, Sum.SLOTS] > 0] * self._steps).T)

    def _double_batches(self) -> None:
        pairs = self._sums[:, ::2] + self._sums[:, 1::2]
        self._sums = np.concatenate([pairs, np.zeros_like(pairs)], axis=1)
        self._batch_slots *= 2


@kernel
def _add(
    sums: Array,
    unit: Array,
    active: Array,
    delivered: Array,
    exposed: Array,
    judged: Array,
    used: Array,
    alarm: Array,
    offered_rate: Array,
    power_dbm: Array,
    jamming_steps: Array,
) -> None:
    for lane in range(len(unit)):
        row = unit[lane]
        rate = np.int64(np.rint(offered_rate[lane] * _GRID)) * delivered[lane]
        sums[row, Sum.SLOTS.value] += 1
        sums[row, Sum.ACTIVE.value] += active[lane]
        sums[row, Sum.OUTAGES.value] += active[lane] > delivered[lane]
        sums[row, Sum.EXPOSED.value] += exposed[lane]
        sums[row, Sum.RATE.value] += rate
        sums[row, Sum.COVERT_RATE.value] += rate * (not exposed[lane])
        sums[row, Sum.JAMMING_MW.value] += np.int64(np.rint(jamming_steps[lane]))
        idle, busy = judged[lane] > active[lane], judged[lane] & active[lane]
        for hop in range(len(used)):
            first, counts = _SUMS + hop * _HOP_SUMS, used[hop, lane]
            sums[row, first + HopSum.USED.value] += counts
            sums[row, first + HopSum.JUDGED_IDLE.value] += counts & idle
            sums[row, first + HopSum.JUDGED_ACTIVE.value] += counts & busy
            sums[row, first + HopSum.FALSE_ALARMS.value] += idle & alarm[hop, lane]
            sums[row, first + HopSum.MISSES.value] += (counts & busy) > alarm[hop, lane]
            sums[row, first + HopSum.POWER_DBM.value] += np.int64(np.rint(power_dbm[hop, lane] * _GRID)) * counts
