"""The observer that streams a trace to disk."""

import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from netsim import interrupts
from netsim.engine.record import SlotRecord
from netsim.engine.setup import Setup
from netsim.errors import InputError, suggest
from netsim.files import CannotWrite, atomic, claim_folder, refuse_used_folder, write_text
from netsim.results.result import Result
from netsim.trace.columns import KEYS, TABLES, tables_of
from netsim.trace.manifest import FILE, Manifest, PartRange, part_path
from netsim.trace.rows import rows_of

_PART_BYTES, _PART_SECONDS = 24 * 2**20, 5.0
_MOST_WAITING_STEPS = 1024


@dataclass(frozen=True)
class TraceRequest:
    folder: Path
    tables: list[str]
    replications: list[int] | None

    @classmethod
    def checked(
        cls,
        folder: str | os.PathLike[str],
        tables: Iterable[str] | None,
        replications: Iterable[int] | None,
        run: range,
    ) -> "TraceRequest":
        """`slots` is always written: the other tables are read through it."""
        wanted = {
            "slots",
            *(checked_table(name) for name in ([tables] if isinstance(tables, str) else tables or TABLES)),
        }
        numbers = None
        if replications is not None:
            numbers = []
            for number in [replications] if isinstance(replications, int) else replications:
                if number not in run:
                    raise InputError(f"Replication {number} cannot be traced: the run has {run[0]} to {run[-1]}.")
                numbers.append(number)
        refuse_used_folder(Path(folder))
        return cls(Path(folder), [name for name in TABLES if name in wanted], numbers)


def checked_table(name: str) -> str:
    if name.lower() not in TABLES:
        raise InputError(f"A trace has no table {name!r}. {suggest(name, TABLES)}")
    return name.lower()


class TraceWriter:
    """Files are written whole and never touched again. The manifest lists a part once all its files exist."""

    def __init__(self, request: TraceRequest, setup: Setup, seed: int) -> None:
        tables = [table for table in tables_of(setup.network.scenario) if table in request.tables]
        self._request, self._manifest = request, Manifest.of(setup, seed, tables)
        self._waiting: dict[str, list[pa.Table]] = {table: [] for table in tables}
        self._waiting_bytes, self._flushed_at = 0, time.monotonic()
        self.wants_reasons = bool({"hops", "wardens"} & {*tables})
        self._schemas: dict[str, pa.Schema] = {}
        self._lock = threading.Lock()
        claim_folder(request.folder, "slots")
        self._write_manifest()

    def __call__(self, record: SlotRecord) -> None:
        wanted = self._request.replications
        lanes = None if wanted is None else np.isin(record.replication, wanted)
        made = {table: rows_of(record, table, lanes) for table in self._waiting if lanes is None or lanes.any()}
        with self._lock:
            if self._manifest.complete:  # A Simulation went on after giving a result.
                self._manifest.complete, self._manifest.result = False, None
                self._write_manifest()
            for table, rows in made.items():
                self._waiting[table].append(rows)
                self._waiting_bytes += rows.get_total_buffer_size()
            full = self._waiting_bytes > _PART_BYTES or len(self._waiting["slots"]) >= _MOST_WAITING_STEPS
            if full or time.monotonic() - self._flushed_at > _PART_SECONDS:
                self._flush()

    def finish(self, result: Result) -> None:
        self._flush()
        self._manifest.complete, self._manifest.result = True, result.to_dict()
        self._write_manifest()

    @interrupts.held()
    def _flush(self) -> None:
        if not self._waiting["slots"]:
            return
        joined = {table: self._joined(table) for table in self._waiting}
        for table, rows in joined.items():
            words = [field.name for field in rows.schema if pa.types.is_dictionary(field.type)]
            with atomic(part_path(self._request.folder, table, len(self._manifest.parts))) as scratch:
                parquet.write_table(
                    rows,
                    scratch,
                    use_dictionary=words,
                    compression="none",  # Random numbers barely compress.
                    column_encoding=dict.fromkeys(KEYS, "DELTA_BINARY_PACKED"),
                    write_statistics=list(KEYS),
                    write_page_checksum=True,
                )
        replication, slot = (joined["slots"][key].to_numpy() for key in KEYS)
        part = PartRange(
            replications=(replication.min(), replication.max()), slots=(slot.min(), slot.max()), count=len(slot)
        )
        self._manifest.parts.append(part)
        self._waiting = {table: [] for table in self._waiting}
        self._waiting_bytes, self._flushed_at = 0, time.monotonic()
        with suppress(CannotWrite):  # A reader may hold it. The next manifest lists this part too.
            self._write_manifest()

    def _joined(self, table: str) -> pa.Table:
        """A column that a part has logged once stays in all later files."""
        earlier = [self._schemas[table].empty_table()] if table in self._schemas else []
        rows = pa.concat_tables([*earlier, *self._waiting[table]], promote_options="default")
        self._schemas[table] = rows.schema
        return rows

    def _write_manifest(self) -> None:
        write_text(self._request.folder / FILE, self._manifest.model_dump_json(indent=1, fallback=str) + "\n")
