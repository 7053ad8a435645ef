"""A source's queue of messages, first in and first out, in each lane.

A message joins it when the next slot begins. A slot carries its bits from the head on, or none in outage.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.engine.arrivals import Arrivals
from netsim.errors import InputError
from netsim.network.network import Network
from netsim.numerics.kernel import inlined, kernel
from netsim.numerics.keyed import Draws
from netsim.scenario import limits
from netsim.traffic.base import Traffic

GROUPS, _BINS, _BINS_A_NEPER = 32, 4400, 100.0  # Latencies are counted in steps of 1%, by groups of replications.


class Total(IntEnum):
    OFFERED = 0
    DELIVERED = 1
    DROPPED = 2
    QUEUED = 3
    OFFERED_BITS = 4
    DELIVERED_BITS = 5
    DROPPED_BITS = 6
    QUEUED_BITS = 7
    LATENCY_S = 8
    ENERGY_J = 9
    SLOTS = 10
    CAPACITY_BITS = 11  # What the slots could have carried, busy or not.
    CAPACITY_SQUARED = 12


class Event(IntEnum):
    ARRIVED = 0
    DROPPED = 1
    RETRY = 2
    SENT = 3
    DELIVERED = 4


EVENT_COLUMNS = ("lane", "message", "event", "arrival_ns", "bits", "sent_bits", "left_bits")


class Account(NamedTuple):
    """Of some replications. A message that is still queued counts with the time that it has waited."""

    totals: Array  # (lanes, len(Total))
    latencies: Array  # (GROUPS, bins) counts.
    extremes_ns: Array  # (2, bins) the shortest and the longest in each bin.


class Queue:
    def __init__(self, traffic: Traffic, network: Network, draws: Draws, flow: int) -> None:
        lanes, self._network = len(draws.replication), network
        self.first_replication = int(draws.replication[0])
        self._group = (draws.replication % GROUPS).astype(np.int64)
        self._arrivals = Arrivals(traffic, draws, flow)
        self._sent_by_process = list[tuple[int, Array]]()
        # A ring for each lane, of each message's number, arrival, bits, and bits left. Untouched places cost no memory.
        self._ring = np.empty((lanes, traffic.queue_messages, 4))
        self._head = np.zeros(lanes, np.int64)
        self._count = np.zeros(lanes, np.int64)
        extremes_ns = np.stack([np.full(_BINS, np.inf), np.zeros(_BINS)])
        self._account = Account(np.zeros((lanes, len(Total))), np.zeros((GROUPS, _BINS), np.int64), extremes_ns)
        self._end_ns = 0
        self.events: list[Array] = []  # This slot's, each with the rows of EVENT_COLUMNS.

    def send(self, now_s: float, bits: Array) -> None:
        """A message in each lane where `bits` is above 0."""
        if len(self._sent_by_process) >= limits.MESSAGES_A_SLOT:
            raise self._too_many()
        self._sent_by_process.append((round(now_s * 1e9), bits))

    def open_slot(self, start_s: float) -> Array:
        """Let in what has arrived, and return where the source is then active."""
        self.events, waiting, self._sent_by_process = [], self._sent_by_process, []
        for time_ns, bits in waiting:
            self._admit_traffic(time_ns)
            self._admit(
                np.where(bits > 0, time_ns, time_ns + 1)[:, None], bits[:, None], np.zeros_like(self._head), time_ns
            )
        self._admit_traffic(round(start_s * 1e9))
        return self._count > 0

    def close_slot(self, end_s: float, offered_rate: Array, delivered: Array, radiated_mw: Array) -> None:
        """`end_s` is when the last hop ended, and `radiated_mw` the sum over the hops."""
        radio, self._end_ns = self._network.scenario.radio, round(end_s * 1e9)
        symbols = radio.bandwidth_hz * radio.hop_duration_s
        joules_a_mw = radio.hop_duration_s / 1000
        totals, latencies, extremes_ns = self._account
        self.events.append(
            _serve(
                self._ring,
                self._head,
                self._count,
                self._group,
                totals,
                latencies,
                extremes_ns,
                self._end_ns,
                offered_rate,
                delivered,
                radiated_mw,
                symbols,
                joules_a_mw,
            )
        )

    def account(self) -> Account:
        account = Account(*(values.copy() for values in self._account))
        _add_queued(self._ring, self._head, self._count, self._group, *account, self._end_ns)
        return account

    def _admit_traffic(self, until_ns: int) -> None:
        arrivals = self._arrivals
        for _ in range(limits.MESSAGES_A_SLOT // arrivals.times_ns.shape[1] + 2):
            if not self._admit(arrivals.times_ns, arrivals.bits, arrivals.taken, until_ns):
                return
            arrivals.draw_ahead()
        raise self._too_many()

    def _admit(self, times_ns: Array, bits: Array, taken: Array, until_ns: int) -> bool:
        """Returns whether any lane has taken all."""
        events, ran_out = _admit(
            self._ring, self._head, self._count, self._account.totals, times_ns, bits, taken, until_ns
        )
        self.events.append(events)
        return ran_out

    @staticmethod
    def _too_many() -> InputError:
        return InputError(
            f"source.traffic: over {limits.MESSAGES_A_SLOT:,} messages arrive in one slot. Send fewer, longer ones."
        )


@inlined
def _note(
    row: Array, lane: int, event: int, number: float, arrival_ns: float, bits: float, sent: float, left: float
) -> None:
    row[0], row[1], row[2], row[3], row[4], row[5], row[6] = lane, number, event, arrival_ns, bits, sent, left


@inlined
def _count_latency(totals: Array, counts: Array, extremes_ns: Array, latency_ns: float) -> None:
    at = min(int(np.log(max(latency_ns, 1.0)) * _BINS_A_NEPER), _BINS - 1)
    totals[Total.LATENCY_S.value] += latency_ns / 1e9
    counts[at] += 1
    extremes_ns[0, at], extremes_ns[1, at] = min(extremes_ns[0, at], latency_ns), max(extremes_ns[1, at], latency_ns)


@kernel
def _admit(
    ring: Array, head: Array, count: Array, totals: Array, times_ns: Array, bits: Array, taken: Array, until_ns: int
) -> tuple[Array, bool]:
    (lanes, ahead), places = times_ns.shape, ring.shape[1]
    events, rows, ran_out = np.empty((lanes * ahead, 7)), 0, False
    for lane in range(lanes):
        while taken[lane] < ahead and times_ns[lane, taken[lane]] <= until_ns:
            number = totals[lane, Total.OFFERED.value]
            time_ns = times_ns[lane, taken[lane]]
            length = bits[lane, taken[lane]]
            totals[lane, Total.OFFERED.value] += 1
            totals[lane, Total.OFFERED_BITS.value] += length
            event = Event.ARRIVED.value
            if count[lane] == places:
                event = Event.DROPPED.value
                totals[lane, Total.DROPPED.value] += 1
                totals[lane, Total.DROPPED_BITS.value] += length
            else:
                head[lane] *= count[lane] > 0
                at = (head[lane] + count[lane]) % places
                ring[lane, at, 0] = number
                ring[lane, at, 1] = time_ns
                ring[lane, at, 2] = length
                ring[lane, at, 3] = length
                count[lane] += 1
            _note(events[rows], lane, event, number, time_ns, length, 0.0, length)
            taken[lane], rows = taken[lane] + 1, rows + 1
        ran_out |= taken[lane] == ahead
    return events[:rows].copy(), ran_out


@kernel
def _serve(
    ring: Array,
    head: Array,
    count: Array,
    group: Array,
    totals: Array,
    latencies: Array,
    extremes_ns: Array,
    end_ns: int,
    offered_rate: Array,
    delivered: Array,
    radiated_mw: Array,
    symbols: float,
    joules_a_mw: float,
) -> Array:
    events, rows = np.empty((count.sum(), 7)), 0
    for lane in range(len(head)):
        capacity = offered_rate[lane] * symbols
        totals[lane, Total.SLOTS.value] += 1
        totals[lane, Total.CAPACITY_BITS.value] += capacity
        totals[lane, Total.CAPACITY_SQUARED.value] += capacity * capacity
        totals[lane, Total.ENERGY_J.value] += radiated_mw[lane] * joules_a_mw
        room = capacity * delivered[lane]
        while count[lane]:
            at = head[lane]
            length, left = ring[lane, at, 2], ring[lane, at, 3]
            sent = left if room >= left - 1e-9 * length and room > 0 else room  # Rounding must not cost a slot.
            ring[lane, at, 3], room = left - sent, room - sent
            totals[lane, Total.DELIVERED_BITS.value] += sent
            event = Event.DELIVERED.value if sent == left else Event.SENT.value if sent else Event.RETRY.value
            _note(events[rows], lane, event, ring[lane, at, 0], ring[lane, at, 1], length, sent, left - sent)
            rows += 1
            if sent == left:
                totals[lane, Total.DELIVERED.value] += 1
                _count_latency(totals[lane], latencies[group[lane]], extremes_ns, end_ns - ring[lane, at, 1])
                head[lane], count[lane] = (at + 1) % ring.shape[1], count[lane] - 1
            if room <= 1e-9 * length:
                break
    return events[:rows].copy()


@kernel
def _add_queued(
    ring: Array,
    head: Array,
    count: Array,
    group: Array,
    totals: Array,
    latencies: Array,
    extremes_ns: Array,
    end_ns: int,
) -> None:
    for lane in range(len(head)):
        for place in range(count[lane]):
            message = ring[lane, (head[lane] + place) % ring.shape[1]]
            totals[lane, Total.QUEUED.value] += 1
            totals[lane, Total.QUEUED_BITS.value] += message[3]
            _count_latency(totals[lane], latencies[group[lane]], extremes_ns, end_ns - message[1])
