"""The loop around a trainer: when it evaluates, saves and stops."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from netsim import interrupts
from netsim.errors import InputError
from netsim.files import CannotWrite
from netsim.running.job import whole_number
from netsim_agents.training import curve
from netsim_agents.training.trainer import Trainer

DEFAULT_SECONDS = 60.0
_SAVE_EVERY_S, _OVERTIME_S = 30.0, 1.0


@dataclass(frozen=True)
class Goal:
    """How much more to train. One of the two is infinite."""

    seconds: float = math.inf
    updates: float = math.inf

    @classmethod
    def checked(cls, seconds: float | None, updates: int | None) -> "Goal":
        if updates is not None:
            if seconds is not None:
                raise InputError("Give --seconds or --updates, not both.")
            return cls(updates=whole_number("updates", updates, 1, 10**9))
        if seconds is not None and not 0 < seconds < math.inf:
            raise InputError(f"seconds = {seconds}: give a time above 0.")
        return cls(seconds=seconds or DEFAULT_SECONDS)


class Loop:
    def __init__(self, trainer: Trainer, folder: Path, goal: Goal) -> None:
        self._trainer = trainer
        self._manifest = trainer.manifest
        self._folder = folder
        self._goal = goal
        self._started_s, self._earlier_s = time.monotonic(), self._manifest.seconds
        self._first_update, self._evaluation_s = self._manifest.updates, 0.0
        self.notes: list[str] = []

    def run(self, advance: Callable[[float, str], None], check: Callable[[], None] | None) -> bool:
        """Train and save, after a resumed training's `check`. Returns whether a signal stopped it.

        An interrupt adds no point to the curve, so that a resumed training keeps the actors that an unbroken one would.
        """
        interrupted, unchecked = False, check is not None
        try:
            with interrupts.stoppable(), interrupts.deadline(self._goal.seconds + _OVERTIME_S):
                if check:
                    self._timed(check)
                unchecked = False
                self._train(advance)
        except interrupts.OutOfTime:
            self.notes.append("time ran out in the middle of a slow step. Train for longer, or give --updates.")
        except KeyboardInterrupt:
            interrupted = True
        if not unchecked:
            with suppress(KeyboardInterrupt), interrupts.stoppable(), interrupts.held():
                self._finish()
        return interrupted

    def _train(self, advance: Callable[[float, str], None]) -> None:
        trainer, manifest, saved_s, share = self._trainer, self._manifest, 0.0, 0.0
        while True:
            interrupts.check()
            if (share >= 1 or trainer.evaluation_is_due()) and not trainer.is_evaluated():
                self._timed(trainer.evaluate)
            if share >= 1:
                return
            if self._spent_s() - saved_s > _SAVE_EVERY_S:
                with suppress(CannotWrite):  # Another program may hold a file; the next save tries again.
                    self._save()
                    curve.write_table(self._folder, manifest)
                saved_s = self._spent_s()
            trainer.update()
            # The last evaluation must fit into the time as well.
            by_time = (self._spent_s() + self._evaluation_s) / self._goal.seconds
            earlier = share
            share = max(by_time, (manifest.updates - self._first_update) / self._goal.updates)
            advance(share - earlier, f"update {manifest.updates:,}: {manifest.curve[-1].covert_rate:.3f} bit/s/Hz")

    def _timed(self, evaluation: Callable[[], None]) -> None:
        before_s = self._spent_s()
        self._manifest.seconds = self._earlier_s + before_s
        evaluation()
        self._evaluation_s = self._spent_s() - before_s

    def _spent_s(self) -> float:
        return time.monotonic() - self._started_s

    def _save(self) -> None:
        self._manifest.seconds = self._earlier_s + self._spent_s()
        with interrupts.held():
            self._trainer.save(self._folder)

    def _finish(self) -> None:
        self._save()
        for write in (curve.write_table, curve.write_plot) if self._manifest.curve else ():
            try:
                write(self._folder, self._manifest)
            except CannotWrite as error:
                self.notes.append(f"{error} The weights are saved, and policy.json holds the curve.")
