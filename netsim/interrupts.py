"""Ctrl-C, and SIGTERM, which cluster schedulers send: both stop work at once, and neither lands inside a save."""

import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

SIGNALS = (signal.SIGINT, signal.SIGTERM)
_stopping = threading.Event()
_deadline_s: ContextVar[float] = ContextVar("deadline_s", default=math.inf)
_cancelled: ContextVar[threading.Event] = ContextVar("cancelled", default=_stopping)


class OutOfTime(BaseException):
    """Like an interrupt, it is not for `except Exception` to catch."""


def check() -> None:
    """For long loops: enforce a deadline, and raise again an interrupt that a library swallowed or disguised."""
    if _stopping.is_set() or _cancelled.get().is_set():
        raise KeyboardInterrupt
    if time.monotonic() > _deadline_s.get():
        raise OutOfTime


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """After so long, `check` raises `OutOfTime`."""
    token = _deadline_s.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline_s.reset(token)


@contextmanager
def cancelled_by(event: threading.Event) -> Iterator[None]:
    """Signals reach only the main thread. On another, `check` raises once that thread sets this event."""
    token = _cancelled.set(event)
    try:
        yield
    finally:
        _cancelled.reset(token)


@contextmanager
def stoppable() -> Iterator[None]:
    """Either signal ends the block with `KeyboardInterrupt`. A program's own handlers are left alone."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        _stopping.set()
        raise KeyboardInterrupt

    def report(unraisable: Any) -> None:
        if not _stopping.is_set():
            earlier_report(unraisable)

    with _handled(stop, lambda handler: handler in (signal.SIG_DFL, signal.default_int_handler)):
        earlier_report, sys.unraisablehook = sys.unraisablehook, report
        try:
            yield
            check()
        except Exception:
            check()
            raise
        finally:
            sys.unraisablehook = earlier_report
            _stopping.clear()


@contextmanager
def held(unless_repeated: bool = False) -> Iterator[list[int]]:
    """Keep an interrupt until the block is over. Yields the signals that are waiting."""
    waiting: list[int] = []

    def keep(number: int, _: object) -> None:
        if waiting and unless_repeated:
            waiting.clear()
            raise KeyboardInterrupt
        waiting.append(number)

    try:
        with _handled(keep, callable):
            yield waiting
    finally:
        if waiting:
            signal.raise_signal(waiting[0])


@contextmanager
def _handled(handler: Callable[..., None], replaces: Callable[[Any], bool]) -> Iterator[None]:
    """Only the main thread gets signals, or may set their handlers."""
    mine = SIGNALS if threading.current_thread() is threading.main_thread() else ()
    earlier = {number: now for number in mine if replaces(now := signal.getsignal(number))}
    try:
        for number in earlier:
            signal.signal(number, handler)
        yield
    finally:
        for number, before in earlier.items():
            signal.signal(number, before)
