"""`netsim.read_trace`."""

import operator
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from netsim.arrays import Array
from netsim.caching import cached_property
from netsim.errors import InputError
from netsim.progress import with_progress
from netsim.terminal import as_html
from netsim.trace.columns import KEYS
from netsim.trace.manifest import PartRange, part_path, read_manifest
from netsim.trace.message_story import MessageView
from netsim.trace.slot_view import Rows, SlotView
from netsim.trace.where import parse_where
from netsim.trace.writer import checked_table

if TYPE_CHECKING:
    import pandas as pd

_SLOTS_INLINE = 200


def read_trace(folder: str | os.PathLike[str]) -> "Trace":
    """Open the folder that `trace=` or `--trace` wrote. One that was cut short holds its finished parts."""
    return Trace(Path(folder))


def key_of(replication: Any, slot: Any) -> Any:
    """One number for a slot, which sorts by replication and then by slot."""
    return np.asarray(replication, np.int64) << 32 | np.asarray(slot, np.int64)


def keys_of(rows: pa.Table) -> Array:
    return np.asarray(key_of(*(rows[name].to_numpy() for name in KEYS)))


class Trace:
    """A trace on disk. `trace["hops"]` is a table as a data frame."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, read_manifest(folder)

    @property
    def complete(self) -> bool:
        """False if the run was cut short, or is still going."""
        return self.manifest.complete

    def __len__(self) -> int:
        return sum(part.count for part in self.manifest.parts)

    def __getitem__(self, name: str) -> "pd.DataFrame":
        return self.table(name)

    def __repr__(self) -> str:
        return f"Trace({str(self.folder)!r}: {self.span()})"

    def _repr_html_(self) -> str:
        """The viewer, on the first slots; or a summary, if it lacks tables. The frame cannot reach the notebook."""
        from netsim.trace.html import NEEDED, viewer_page
        from netsim.trace.report import summary_report

        if not len(self) or set(NEEDED) - set(self.manifest.tables):
            return as_html(summary_report(self))
        page = escape(viewer_page(self, most_slots=_SLOTS_INLINE)[0])
        style = "width:100%;height:820px;border:0"
        return f'<iframe sandbox="allow-scripts" title="netsim trace" style="{style}" srcdoc="{page}"></iframe>'

    def table(self, name: str, where: str | None = None, replication: int | None = None) -> "pd.DataFrame":
        """A table in slot order; with `where`, all its rows for the slots that match."""
        name = checked_table(name)
        if name not in self.manifest.tables:
            raise InputError(f"{self.folder} has no {name} table. It has: {', '.join(self.manifest.tables)}.")
        if where is None and replication is None:
            pieces = [self.read(name, number) for number, _ in self.parts()]
        else:
            pieces = list(self._rows_for(name, self.find(where, replication, first=name)))
        if not pieces:
            pieces = [self._schemas.get(name, pa.schema(dict.fromkeys(KEYS, pa.int32()))).empty_table()]
        rows = pa.concat_tables(pieces, promote_options="default")
        frame: pd.DataFrame = rows.take(np.argsort(keys_of(rows), kind="stable")).to_pandas()
        return frame

    def where(self, condition: str) -> "pd.DataFrame":
        """The rows of `slots` that match, as for `netsim inspect --where`."""
        return self.table("slots", condition)

    def slot(self, replication: int, slot: int) -> SlotView:
        """One slot, with its rows from every table."""
        replication, slot = operator.index(replication), operator.index(slot)
        inside = 0 <= replication < 2**31 and 0 <= slot < 2**31
        views = self.views(key_of([replication], [slot])) if inside else []
        if not views:
            raise InputError(f"{self.folder} has no slot {slot} of replication {replication}. It holds {self.span()}.")
        return views[0]

    def message(self, replication: int, number: int, flow: int | None = None) -> MessageView:
        """One queued message, with all that befell it. Say of which flow, if there are several."""
        if "messages" not in self.manifest.tables:
            raise InputError(f"{self.folder} has no messages table. It is written for a scenario with source.traffic.")
        if self.manifest.flows and flow not in range(1, len(self.manifest.flows) + 1):
            raise InputError(
                f"Each flow numbers its own messages. Say which, from 1 to {len(self.manifest.flows)}, with --flow."
            )
        number, flow = operator.index(number), 1 if flow is None else operator.index(flow)
        pieces = self._rows_for("messages", self.find(f"messages.message = {number}", replication))
        rows = [
            row
            for piece in pieces
            for row in piece.to_pylist()
            if (row["message"], row.get("flow", 1)) == (number, flow)
        ]
        if not rows:
            raise InputError(
                f"{self.folder} has no message {number} of flow {flow} in replication {replication}. They count from 0."
            )
        return MessageView(sorted(rows, key=lambda row: row["slot"]), bool(self.manifest.flows))

    def span(self) -> str:
        parts = self.manifest.parts
        if not parts:
            return "no slots"
        replications = np.array([part.replications for part in parts])
        slots = np.array([part.slots for part in parts])
        return (
            f"{len(self):,} slots, from replications {replications.min()} to {replications.max()} "
            f"and slots {slots.min()} to {slots.max()}"
        )

    def find(self, where: str | None = None, replication: int | None = None, first: str = "slots") -> Array:
        """The sorted keys of the slots that match."""
        spans = (part.replications for part in self.manifest.parts)
        if replication is not None and not any(first <= operator.index(replication) <= last for first, last in spans):
            raise InputError(f"{self.folder} has no replication {replication}. It holds {self.span()}.")
        found = [np.zeros(0, np.int64)]
        clauses = (
            parse_where(where, self._searched_schemas, self.manifest.nodes, first)
            if where is not None and self.manifest.parts
            else None
        )
        for number, part in self.parts():
            if replication is not None and not part.replications[0] <= replication <= part.replications[1]:
                continue
            if clauses is None:
                keys = keys_of(self.read("slots", number, KEYS))
            else:
                matches = (
                    [keys_of(self._whole(table, number).filter(test)) for table, test in clause.items()]
                    for clause in clauses
                )
                keys = np.unique(np.concatenate([reduce(np.intersect1d, each) for each in matches]))
            found.append(keys if replication is None else keys[keys >> 32 == replication])
        return np.sort(np.concatenate(found))

    def views(self, keys: Array) -> list[SlotView]:
        """The slots with these keys, in that order."""
        rows: dict[int, Rows] = defaultdict(lambda: defaultdict(list))
        standing = keys if self.manifest.moves else keys >> 32 << 32
        for table in self.manifest.tables:
            for piece in self._rows_for(table, standing if table == "positions" else keys):
                for key, row in zip(keys_of(piece).tolist(), piece.to_pylist(), strict=True):
                    rows[key][table].append(row)
        return [
            SlotView(self.manifest, {**rows[key], "positions": rows[place]["positions"]})
            for key, place in zip(keys.tolist(), standing.tolist(), strict=True)
            if rows[key]["slots"]
        ]

    def parts(self) -> Iterator[tuple[int, PartRange]]:
        return enumerate(with_progress("reading the trace", self.manifest.parts))

    def read(self, table: str, number: int, columns: Sequence[str] | None = None) -> pa.Table:
        """One file of a table."""
        path = part_path(self.folder, table, number)
        try:
            return parquet.ParquetFile(path, page_checksum_verification=True).read(columns)
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{path} is missing or damaged ({error}). Restore it, or trace the run again.") from None

    @cached_property
    def _schemas(self) -> dict[str, pa.Schema]:
        """The last part has every column that was ever logged."""
        last = len(self.manifest.parts) - 1
        return {table: self.read(table, last).schema for table in self.manifest.tables if last >= 0}

    @property
    def _searched_schemas(self) -> dict[str, pa.Schema]:
        """With several flows, `slots` names no route, so a condition on one goes to `flows`."""
        blank = ("route", "forwarder") if self.manifest.flows else ()
        return {
            **self._schemas,
            "slots": pa.schema([field for field in self._schemas["slots"] if field.name not in blank]),
        }

    def _whole(self, table: str, number: int) -> pa.Table:
        return pa.concat_tables(
            [self._schemas[table].empty_table(), self.read(table, number)], promote_options="default"
        )

    def _rows_for(self, table: str, keys: Array) -> Iterator[pa.Table]:
        replication, slot = keys >> 32, keys & 0xFFFFFFFF
        for number, part in self.parts():
            (first, last), (early, late) = part.replications, part.slots
            near = keys[(first <= replication) & (replication <= last) & (early <= slot) & (slot <= late)]
            if near.size:
                rows = self.read(table, number)
                yield rows.filter(np.isin(keys_of(rows), near))
