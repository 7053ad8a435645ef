"""The observer that adds up a run, for each flow and independent unit.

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
    CONTROL_MESSAGES = 7


class HopSum(IntEnum):
    """These follow, once for each hop. They count only slots whose route used the hop; decisions, those of any flow."""

    USED = 0
    JUDGED_IDLE = 1
    JUDGED_ACTIVE = 2
    FALSE_ALARMS = 3
    MISSES = 4
    POWER_DBM = 5


_SUMS, _HOP_SUMS = len(Sum), len(HopSum)


def by_hop(sums: Array) -> Array:
    """(hops, len(HopSum), ...) of one flow's sums from `Tally.by_unit`."""
    return sums[_SUMS:].reshape(-1, _HOP_SUMS, *sums.shape[1:])


class Tally:
    """A unit is a replication; with a fixed layout and few replications, a batch of its slots."""

    def __init__(self, network: Network, replications: range) -> None:
        self._first = replications.start
        queued = network.scenario.queues
        self._block = 1 if queued else -(-len(replications) // _MOST_BLOCKS)
        self._accounts: dict[tuple[int, int], Account] = {}  # By the flow, and the first replication of each batch.
        self._queues: dict[int, Queue] = {}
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
        self._sums = np.zeros(
            (blocks, _MOST_BATCHES if self._batched else 1, len(network.sources), len(self._steps)), np.int64
        )

    def __call__(self, record: SlotRecord) -> None:
        if (queues := {flow: queued.queue for flow, queued in record._queued.items()}) != self._queues:
            self.release_queues()
            self._queues = queues
        unit = record.replication - np.uint32(self._first)
        if self._block > 1:
            unit //= np.uint32(self._block)
        if self._batched:
            while int(record.slot.max()) >= self._batch_slots * _MOST_BATCHES:
                self._double_batches()
            unit = unit * np.uint32(_MOST_BATCHES) + record.slot // np.uint32(min(self._batch_slots, 2**31))
        plan = record._conduct.agreement.plan
        _add(
            self._sums.reshape(-1, *self._sums.shape[2:]),
            unit,
            record._activity.by_flow,
            record._delivered,
            record.exposed,
            record.judged,
            plan.routes.used_by_flow,
            plan.routes.used,
            record.alarm.T,
            record._offered_rates,
            to_db(plan.by_flow(record._conduct.agreement.sent_mw)),
            record.total_jam_mw / self._steps[Sum.JAMMING_MW],
            record.control_messages,
        )

    def absorb(self, other: "Tally") -> None:
        """Add a tally of the same run that saw other slots."""
        while other._batch_slots < self._batch_slots:
            other._double_batches()
        while self._batch_slots < other._batch_slots:
            self._double_batches()
        self._sums += other._sums
        self._accounts |= other._accounts

    def accounts(self) -> dict[int, list[Account]]:
        """Of each flow's queues so far, in the order of their replications."""
        by_flow: dict[int, list[Account]] = {}
        for (flow, _), account in sorted((self._accounts | self._latest_accounts()).items()):
            by_flow.setdefault(flow, []).append(account)
        return by_flow

    def release_queues(self) -> None:
        """Once their batch is over."""
        self._accounts, self._queues = self._accounts | self._latest_accounts(), {}

    def by_unit(self) -> Array:
        """(flows, sums, units): those of `Sum`, and then each hop's."""
        rows = self._sums.reshape(-1, *self._sums.shape[2:])
        return np.asarray((rows[rows[:, 0, Sum.SLOTS] > 0] * self._steps).transpose(1, 2, 0))

    def _latest_accounts(self) -> dict[tuple[int, int], Account]:
        return {(flow, queue.first_replication): queue.account() for flow, queue in self._queues.items()}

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
    used_by_any: Array,
    alarm: Array,
    offered_rate: Array,
    power_dbm: Array,
    jamming_steps: Array,
    control_messages: Array,
) -> None:
    for flow in range(len(active)):
        for lane in range(len(unit)):
            own, sends, arrived = sums[unit[lane], flow], active[flow, lane], delivered[flow, lane]
            rate = np.int64(np.rint(offered_rate[flow, lane] * _GRID)) * arrived
            own[Sum.SLOTS.value] += 1
            own[Sum.ACTIVE.value] += sends
            own[Sum.OUTAGES.value] += sends > arrived
            own[Sum.EXPOSED.value] += exposed[lane]
            own[Sum.RATE.value] += rate
            own[Sum.COVERT_RATE.value] += rate * (not exposed[lane])
            own[Sum.JAMMING_MW.value] += np.int64(np.rint(jamming_steps[lane]))
            own[Sum.CONTROL_MESSAGES.value] += control_messages[lane]
            idle, busy = judged[lane] > sends, judged[lane] & sends
            for hop in range(len(used)):
                first, heard = _SUMS + hop * _HOP_SUMS, used_by_any[hop, lane]
                own[first + HopSum.JUDGED_IDLE.value] += heard & idle
                own[first + HopSum.JUDGED_ACTIVE.value] += heard & busy
                own[first + HopSum.FALSE_ALARMS.value] += idle & alarm[hop, lane]
                own[first + HopSum.MISSES.value] += (heard & busy) > alarm[hop, lane]
                if used[hop, flow, lane]:
                    own[first + HopSum.USED.value] += 1
                    own[first + HopSum.POWER_DBM.value] += np.int64(np.rint(power_dbm[hop, flow, lane] * _GRID))
