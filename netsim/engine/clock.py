"""An integer clock: one tick a phase."""

from collections.abc import Generator
from enum import IntEnum

import simpy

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
