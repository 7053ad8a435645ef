"""The engine's SimPy environment. Its time is in seconds."""

from collections.abc import Callable, Generator
from heapq import heappush
from typing import Any, cast

import simpy
from simpy.core import EmptySchedule, SimTime, StopSimulation
from simpy.events import NORMAL, EventPriority

from netsim import interrupts
from netsim.errors import InputError

# At one instant: the slot that ends, then users' own events, then the slot that begins.
BEFORE_USERS, AFTER_USERS = EventPriority(-1), EventPriority(2)
_SNAP = 1e-6  # Of a hop.


class Clock(simpy.Environment):
    """Slot k starts at k times the interval, computed and never summed.

    It also raises a process's own error, where SimPy would raise a copy, and never goes on from half a step.
    """

    def __init__(self, slot_interval_s: float, hop_duration_s: float, hops: int) -> None:
        super().__init__(0.0)
        self._interval_s, self._hop_s, self._hops = slot_interval_s, hop_duration_s, hops
        self.failure: str | None = None
        self.harmless_errors: list[BaseException] = []  # Raised once the step is over; they broke nothing.

    def boundary_s(self, slot: int, hops_done: int = 0) -> float:
        """When a slot starts, or so many of its hops have ended."""
        time_s = slot * self._interval_s + hops_done * self._hop_s
        next_slot_s = (slot + 1) * self._interval_s
        return next_slot_s if time_s > next_slot_s - _SNAP * self._hop_s else time_s

    def snapped_s(self, time_s: float) -> float:
        """A sum of delays misses a boundary by rounding, and would then fall in the wrong slot."""
        if not time_s < 1e300:
            return time_s
        slot = int(time_s // self._interval_s)
        nearest_hop = min(round((time_s - slot * self._interval_s) / self._hop_s), self._hops)
        for boundary_s in (self.boundary_s(slot + 1), self.boundary_s(slot, nearest_hop)):
            if abs(time_s - boundary_s) <= max(_SNAP * self._hop_s, 1e-15 * time_s):
                return boundary_s
        return time_s

    def at(self, time_s: float, priority: EventPriority = NORMAL) -> simpy.Event:
        """An event at exactly this time."""
        event = simpy.Event(self)
        self.trigger(event, None, time_s, priority)
        return event

    def trigger(self, event: simpy.Event, value: object, time_s: float, priority: EventPriority) -> None:
        event._ok, event._value = True, value
        heappush(self._queue, (time_s, priority, next(self._eid), event))

    def schedule(self, event: simpy.Event, priority: EventPriority = NORMAL, delay: SimTime = 0) -> None:
        time_s = max(self.snapped_s(self.now + delay), self.now) if delay else self.now
        heappush(self._queue, (time_s, priority, next(self._eid), event))

    def process(self, generator: Generator[simpy.Event, Any, Any]) -> simpy.Process:
        process = simpy.Process(self, generator)
        waiting = process.callbacks

        def raise_if_failed(_: simpy.Event) -> None:
            if not process.ok and len(waiting) == 1:
                raise cast(BaseException, process.value)

        waiting.append(raise_if_failed)
        return process

    def run_until(self, reached: Callable[[], bool]) -> None:
        """Not by SimPy's `run`, whose stop would stay in the queue after an error, and cut a later call short."""
        while not reached():
            interrupts.check()
            self.step()

    def step(self) -> None:
        if self.failure:
            raise InputError(f"This simulation cannot go on: {self.failure} broke off a slot. Start a new one.")
        try:
            super().step()
        except (StopSimulation, EmptySchedule):
            raise
        except BaseException as error:
            self.failure = type(error).__name__
            raise
        if self.harmless_errors:
            first, self.harmless_errors = self.harmless_errors[0], []
            raise first
