"""Runs tasks in this process, on its threads, on worker processes, or on a Dask cluster."""

import atexit
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from netsim import interrupts
from netsim.errors import InputError
from netsim.running.job import whole_number
from netsim.running.packing import packed, unpack_and_run
from netsim.threads import MOST_THREADS, as_finished, cores, using_cores

Value = TypeVar("Value")
_MOST_JOBS, _CONNECT_S, _IDLE_S, _POLL_S, _TRIES = 1024, 10, 60, 0.2, 2
_USERS_ALONE_S, _THREADS_S = 1.0, 2.0  # How long work stays on one core, and on threads.
_WORTH_PROCESSES_S = 6.0  # So much work must be left to pay for starting them.
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")}
_NO_LEAK_CHECK = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}  # loky would take the import of torch for a leak.
_idle: list[Any] = []  # Workers that an earlier call started.
atexit.register(_idle.clear)  # Left to the interpreter's own teardown, loky complains.


class WorkerDied(InputError):
    def __init__(self) -> None:
        super().__init__("A worker process died, also on another try. It may have run out of memory: use fewer jobs.")


Task = Callable[[bool], Callable[[], Value]]
"""Makes the work to be done, once it is known whether that will be in another process."""


@dataclass(frozen=True)
class Workers:
    """With `jobs` and `dask` unset, work starts at once in this process, and takes more of the machine the longer it lasts.

    Attributes:
        is_ours: whether no code of a user's runs. Theirs gets threads only if the work is long, and never leaves unasked.
        may_leave: whether tasks can run in other processes.
    """

    jobs: int | None = None
    dask: str | None = None
    is_ours: bool = True
    may_leave: bool = True

    def __post_init__(self) -> None:
        if self.jobs is not None and whole_number("jobs", self.jobs, 1, _MOST_JOBS) > 1 and self.dask is not None:
            raise InputError("Give --jobs or --dask, not both.")

    def for_work(self, is_ours: bool, may_leave: bool = True, is_long: bool = False) -> "Workers":
        """Work that is known to be long, or to gain nothing from threads, starts on processes."""
        unset = self.jobs is None and self.dask is None
        if unset and multiprocessing.current_process().daemon:  # As in a user's own pool, it may start no process.
            may_leave = False
        jobs = cores() if unset and is_long and is_ours and may_leave else self.jobs
        return replace(self, jobs=jobs, is_ours=is_ours, may_leave=may_leave)

    @property
    def count(self) -> int:
        """How many tasks it would like at a time."""
        return self.jobs or max(cores(), 2 * bool(self.dask))

    @property
    def starts_here(self) -> bool:
        return self.dask is None and (self.jobs in (None, 1) or not self.may_leave)

    def map(self, tasks: Iterable[Task[Value]], total: int) -> Generator[tuple[int, Value | WorkerDied]]:
        """Each task's place and value, as they finish. Tasks are taken only as workers become free."""
        waiting = enumerate(tasks)
        if self.starts_here:
            yield from self._here(waiting, total)
        away = ((place, packed(task(True))) for place, task in waiting)
        yield from self._on_processes(away) if self.dask is None else self._on_dask(away)

    def values(self, tasks: Sequence[Task[Value]]) -> Generator[tuple[int, Value]]:
        """As `map`, but any failure is raised. An error may not survive the way back, so its task is run again here."""

        def guarded(task: Task[Value]) -> Task[Value | None]:
            return lambda away: partial(_none_if_it_fails, task(True)) if away else task(False)

        with closing(self.map(map(guarded, tasks), len(tasks))) as finishing:
            for place, value in finishing:
                if isinstance(value, WorkerDied):
                    raise value
                yield place, tasks[place](False)() if value is None else value

    def _here(self, waiting: Iterator[tuple[int, Task[Value]]], total: int) -> Generator[tuple[int, Value]]:
        """On one core, and then on threads. What it leaves waiting is worth processes."""
        start_s, taken = time.monotonic(), 0

        def take_while(stays: Callable[[float], bool]) -> Iterator[tuple[int, Callable[[], Value]]]:
            nonlocal taken
            while stays(time.monotonic() - start_s) and (entry := next(waiting, None)):
                taken += 1
                yield entry[0], entry[1](False)

        def stays_alone(spent_s: float) -> bool:
            return self.count == 1 or total == 1 or (not (self.is_ours or self.jobs) and spent_s < _USERS_ALONE_S)

        def stays_on_threads(spent_s: float) -> bool:
            may_move = self.is_ours and self.may_leave and spent_s > _THREADS_S
            return not may_move or spent_s * (total - taken) < _WORTH_PROCESSES_S * taken

        for place, work in take_while(stays_alone):
            with using_cores(self.jobs):
                value = work()
            yield place, value
        if taken < total:
            yield from as_finished(take_while(stays_on_threads), min(self.count, MOST_THREADS))

    def _on_processes(self, tasks: Iterator[tuple[int, bytes]]) -> Generator[tuple[int, Any]]:
        """Each worker is a pool of its own, so that one which dies takes no other's task with it."""
        running: dict[Future[Any], tuple[Any, int, bytes, int]] = {}

        def submit(place: int, task: bytes, tries: int) -> None:
            with interrupts.held(), _deaf_children():
                worker = _idle.pop() if _idle else _new_worker()
                try:
                    running[worker.submit(unpack_and_run, task, os.getcwd(), sys.path)] = worker, place, task, tries
                except BrokenExecutor:  # It died while it was idle.
                    submit(place, task, tries)

        try:
            while True:
                for place, task in islice(tasks, self.count - len(running)):
                    submit(place, task, 1)
                if not running:
                    return
                interrupts.check()
                for future in wait(running, _POLL_S, FIRST_COMPLETED).done:
                    worker, place, task, tries = running.pop(future)
                    if not isinstance(future.exception(), BrokenExecutor):
                        _idle.append(worker)
                        yield place, future.result()
                    elif tries < _TRIES:
                        submit(place, task, tries + 1)
                    else:
                        yield place, WorkerDied()
        finally:
            with interrupts.held():
                for worker, *_ in running.values():
                    worker.shutdown(kill_workers=True)

    def _on_dask(self, tasks: Iterator[tuple[int, bytes]]) -> Generator[tuple[int, Any]]:
        try:
            from distributed import Client, KilledWorker, as_completed
        except ImportError:
            raise InputError(
                'Dask needs an extra. In the project\'s folder: python -m pip install -e ".[dask]"'
            ) from None
        try:
            client = Client(self.dask, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"--dask {self.dask}: no scheduler answers ({error}). Start one with `dask scheduler`."
            ) from None
        with client:
            if not client.nthreads():
                print(f"Waiting for a worker. Start one with: dask worker {self.dask}", file=sys.stderr)
            finishing, places = as_completed(loop=client.loop), dict[Any, int]()
            while True:
                wanted = 2 * max(sum(client.nthreads().values()), 1)
                for place, task in islice(tasks, max(wanted - len(places), 0)):
                    finishing.add(future := client.submit(unpack_and_run, task, pure=False))
                    places[future] = place
                if not places:
                    return
                future = next(finishing)
                yield (
                    places.pop(future),
                    WorkerDied() if isinstance(future.exception(), KilledWorker) else future.result(),
                )


def _none_if_it_fails(work: Callable[[], Value]) -> Value | None:
    try:
        return work()
    except Exception:
        return None


def _new_worker() -> Any:
    from loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        1, timeout=_IDLE_S, env=_ONE_THREAD | _NO_LEAK_CHECK, initializer=_end_with, initargs=(os.getpid(),)
    )


def _end_with(parent: int) -> None:
    """In a worker: do not outlive a parent that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if sys.platform != "win32":  # There a launcher may stand between the two.
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _deaf_children() -> Iterator[None]:
    """A terminal sends Ctrl-C to every process. Workers started in here never hear it: their parent stops them."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker as standard_tracker

    from loky.backend import resource_tracker

    for tracker in (standard_tracker, resource_tracker):
        tracker.ensure_running()  # Starting one unblocks the signal again.
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)
