"""Turns the engine's record of a slot into the rows of a table."""

from typing import Any

import numpy as np
import pyarrow as pa

from netsim.arrays import Array
from netsim.engine.record import SlotRecord
from netsim.trace import tables
from netsim.trace.columns import KEYS, LOGGED_BY, TABLES
from netsim.trace.tables import KEPT, Columns, Named

# Results are recomputed from the other tables; in these, single precision halves the size.
_SINGLE_PRECISION = ("relays", "links", "wardens")


def rows_of(record: SlotRecord, table: str, lanes: Array | None = None, every_position: bool = False) -> pa.Table:
    """One table's rows for a record; `lanes` says which lanes are wanted."""
    if table == "positions" and not (every_position or record.network.moves):
        lanes = (record.slot == 0) & (True if lanes is None else lanes)
    columns: Columns = getattr(tables, table)(record)
    kept = columns.pop(KEPT, True) & (True if lanes is None else lanes)
    columns = {"replication": record.replication.astype(np.int32), "slot": record.slot.astype(np.int32), **columns}
    shape = np.broadcast_shapes((1, 1), *(np.shape(_numbers(values)) for values in columns.values()))
    columns |= _logged(record, table, shape)
    any_kept = np.any(kept)
    chosen = slice(None) if np.all(kept) or not any_kept else np.flatnonzero(np.broadcast_to(kept, shape).T)

    def column(values: Any) -> pa.Array:
        numbers = np.asarray(_numbers(values))
        single = numbers.dtype.kind == "f" and table in _SINGLE_PRECISION
        kind = values.index_type if isinstance(values, Named) else np.float32 if single else numbers.dtype
        flat = np.broadcast_to(numbers, shape).T[: None if any_kept else 0].astype(kind, order="C").ravel()[chosen]
        if isinstance(values, Named):
            return pa.DictionaryArray.from_arrays(flat, pa.array(values.words, pa.string()), safe=False)
        return pa.array(flat)

    return pa.table({name: column(values) for name, values in columns.items()})


def _numbers(values: Any) -> Any:
    return values.number if isinstance(values, Named) else values


def _logged(record: SlotRecord, table: str, shape: tuple[int, ...]) -> Columns:
    columns: Columns = {}
    for entry in record.logged:
        if table in LOGGED_BY and entry.owner == LOGGED_BY[table][0]:
            name = f"log_{entry.name}" if entry.name in (*KEYS, *TABLES[table][1]) else entry.name
            row = (
                list(record._setup.processes).index(entry.number)
                if table == "processes"
                else entry.number - (table == "hops")
            )
            rows = slice(row, None, record.network.hops) if table == "hops" else row
            columns.setdefault(name, np.full(shape, np.nan))[rows] = entry.values
    return columns
