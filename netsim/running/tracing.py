"""The trace of a run, if one was asked for. Only then is pyarrow imported."""

import os
from collections.abc import Iterable

from netsim.engine.record import Observer
from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.results.result import Result
from netsim.running.job import Extent


class Tracing:
    """Checks the request at once, so that a folder in use is refused before any long work."""

    def __init__(
        self,
        folder: str | os.PathLike[str] | None,
        tables: Iterable[str] | None,
        replications: Iterable[int] | None,
        extent: Extent,
    ) -> None:
        self._request, self._seed = None, extent.seed
        if folder is not None:
            from netsim.trace.writer import TraceRequest

            self._request = TraceRequest.checked(folder, tables, replications, extent.replications)
        elif tables is not None or replications is not None:
            raise InputError("Tables or replications to trace were given, but no folder. Add --trace DIR, or trace=.")

    def start(self, setup: Setup) -> list[Observer]:
        if self._request is None:
            return []
        from netsim.trace.writer import TraceWriter

        self._writer = TraceWriter(self._request, setup, self._seed)
        return [self._writer]

    def finish(self, result: Result) -> Result:
        if self._request is not None:
            self._writer.finish(result)
        return result
