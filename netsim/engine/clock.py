"""An integer clock: one tick a phase."""

from collections.abc import Generator
from enum import IntEnum
from typing import Any, cast

import simpy
from simpy.core import EmptySchedule, StopSimulation

from netsim.errors import InputError

Process = Generator[simpy.Event, None, None]


class Phase(IntEnum):
    """No process reads what another writes in the same phase, so their order within one never matters."""

    OPEN = 0  # Users' own processes act here.
    FADING = 1
    PLAN = 2
    BID = 3
    ELECT = 4
    JAM = 5
    BUDGET = 6
    HOP1 = 7
    HOP1_END = 8
    HOP2 = 9
    HOP2_END = 10
    REVIEW = 11
    CLOSE = 12


TICKS_PER_SLOT = len(Phase)


def until(env: simpy.Environment, phase: Phase) -> simpy.Event:
    """The next time that this phase begins."""
    return env.timeout((phase - int(env.now) - 1) % TICKS_PER_SLOT + 1)


class Clock(simpy.Environment):
    """A SimPy environment that raises a process's own error, not a copy, and never goes on from half a step."""

    def __init__(self) -> None:
        super().__init__()
        self.failure: str | None = None
        self.harmless_errors: list[BaseException] = []  # Raised once the step is over; they broke nothing.

    def process(self, generator: Generator[simpy.Event, Any, Any]) -> simpy.Process:
        process = simpy.Process(self, generator)
        waiting = process.callbacks

        def raise_if_failed(_: simpy.Event) -> None:
            if not process.ok and len(waiting) == 1:
                raise cast(BaseException, process.value)

        waiting.append(raise_if_failed)
        return process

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
