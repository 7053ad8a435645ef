"""Runs tasks in this process, on joblib's workers, or on a Dask cluster."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from netsim.errors import InputError
from netsim.registry.user_code import file_of_users_module
from netsim.running.job import whole_number

Value = TypeVar("Value")
_MOST_JOBS, _CONNECT_S = 1024, 10


@dataclass(frozen=True)
class Workers:
    jobs: int = 1
    dask: str | None = None

    def __post_init__(self) -> None:
        whole_number("jobs", self.jobs, 1, _MOST_JOBS)
        if self.dask is not None and self.jobs > 1:
            raise InputError("Give --jobs or --dask, not both.")

    @property
    def here(self) -> bool:
        return self.jobs == 1 and self.dask is None

    def map(self, tasks: Iterable[Callable[[], Value]]) -> Iterator[Value]:
        """The tasks' values, as they finish. Tasks are taken only as workers become free."""
        if self.here:
            return (task() for task in tasks)
        packed = map(_packed, tasks)
        return self._on_joblib(packed) if self.dask is None else self._on_dask(packed)

    def _on_joblib(self, tasks: Iterator[bytes]) -> Iterator[Any]:
        from joblib import Parallel, delayed, parallel_config

        with parallel_config("loky", inner_max_num_threads=1):
            parallel = Parallel(self.jobs, return_as="generator_unordered", batch_size=1)
        yield from parallel(delayed(_unpack_and_run)(task) for task in tasks)

    def _on_dask(self, tasks: Iterator[bytes]) -> Iterator[Any]:
        try:
            from distributed import Client, as_completed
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
            running, busy = as_completed(loop=client.loop), 0
            while True:
                wanted = 2 * max(sum(client.nthreads().values()), 1)
                for task in islice(tasks, max(wanted - busy, 0)):
                    running.add(client.submit(_unpack_and_run, task, pure=False))
                    busy += 1
                if not busy:
                    return
                yield next(running).result()
                busy -= 1


def _packed(task: Callable[[], object]) -> bytes:
    """Users' own modules travel by value, since a worker may be unable to import them."""
    import cloudpickle

    by_value = cloudpickle.list_registry_pickle_by_value()
    own = [
        module
        for name, module in list(sys.modules.items())
        if file_of_users_module(module) and module.__name__ == name and name not in by_value
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(task))
    except (TypeError, cloudpickle.pickle.PicklingError) as error:
        raise InputError(
            f"A part cannot be sent to workers ({error}). Keep open files out of it, or use one job."
        ) from None
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def _unpack_and_run(task: bytes) -> Any:
    import cloudpickle

    return cloudpickle.loads(task)()
