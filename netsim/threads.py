"""Work on several threads. They start at once, and numpy and the kernels release Python's lock while they compute."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache, partial
from itertools import islice
from typing import Any, TypeVar

from netsim import interrupts

Item = TypeVar("Item")
Value = TypeVar("Value")
MOST_THREADS = 4  # Beyond that they mostly wait for the lock.
_POLL_S = 0.2
_allowed: ContextVar[int | None] = ContextVar("allowed", default=None)


def cores() -> int:
    """How many this work may use: those of the process's affinity and container, or 1 within parallel work."""
    return _allowed.get() or _machine_cores()


@cache
def _machine_cores() -> int:
    from loky import cpu_count

    return int(cpu_count())


@contextmanager
def using_cores(count: int | None) -> Iterator[None]:
    """None leaves it as it is."""
    token = _allowed.set(count or _allowed.get())
    try:
        with _one_blas_thread():
            yield
    finally:
        _allowed.reset(token)


def _one_blas_thread() -> AbstractContextManager[object]:
    """Our matrices are small. The library's own threads gain nothing on them, and spin on the cores that ours need."""
    if threading.current_thread() is not threading.main_thread():  # The setting is one for the whole process.
        return nullcontext()
    limit: AbstractContextManager[object] = _libraries().limit(limits=1, user_api="blas")
    return limit


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def as_finished(tasks: Iterable[tuple[int, Callable[[], Value]]], count: int) -> Generator[tuple[int, Value]]:
    """Each task's number and value. Tasks are taken only as threads become free, and all stop if the caller does."""
    waiting, running, cancelled = iter(tasks), dict[Future[Value], int](), threading.Event()

    def alone(task: Callable[[], Value]) -> Value:
        with using_cores(1), interrupts.cancelled_by(cancelled):
            return task()

    with _one_blas_thread(), ThreadPoolExecutor(count) as pool:
        try:
            while True:
                for number, task in islice(waiting, count - len(running)):
                    running[pool.submit(copy_context().run, alone, task)] = number
                if not running:
                    return
                interrupts.check()
                for future in wait(running, _POLL_S, FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
        finally:
            cancelled.set()


def map_on_threads(function: Callable[[Item], Value], items: Sequence[Item], wanted: bool = True) -> list[Value]:
    """In the order of the items."""
    if not wanted or len(items) < 2 or cores() == 1:
        return [*map(function, items)]
    tasks = enumerate(partial(function, item) for item in items)
    with closing(as_finished(tasks, min(cores(), MOST_THREADS))) as finishing:
        done = dict(finishing)
    return [done[number] for number in range(len(items))]
