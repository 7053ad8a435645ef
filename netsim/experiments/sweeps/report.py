"""A sweep's table for the terminal."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from rich.console import Group, RenderableType

from netsim.numerics.intervals import Estimate
from netsim.results.columns import METRICS
from netsim.results.tables import verdict_cell, with_interval
from netsim.terminal import make_table, plain_text

_MOST_ROWS = 40


def sweep_report(frame: pd.DataFrame, keys: Sequence[str], metric: str) -> RenderableType:
    names = list(dict.fromkeys([*keys, "policy", "warden"]))
    shown = frame.head(_MOST_ROWS).astype(object)
    rows = [
        [*(row[name] for name in names), *_outcome(row, metric)]
        for row in shown.where(shown.notna(), None).to_dict("records")
    ]
    rows_with = {
        note: [number for number, own in enumerate(frame.notes, start=1) if own == note]
        for note in frame.notes.unique()
    }
    notes = [
        f"Note on row {at[0]}: {note}" if len(at) == 1 < len(frame) else f"Note: {note}"
        for note, at in rows_with.items()
        if note
    ]
    more = [f"{len(frame) - _MOST_ROWS:,} more rows are in the table."] if len(frame) > _MOST_ROWS else []
    return Group(
        make_table([*names, "covert", METRICS[metric]], rows, len(names) + 1), *map(plain_text, [*more, *notes[:3]])
    )


def _outcome(row: dict[str, Any], metric: str) -> tuple[object, str]:
    if row["error"]:
        return "failed", "-"
    interval = None if row[f"{metric}_low"] is None else (row[f"{metric}_low"], row[f"{metric}_high"])
    figure = with_interval(Estimate(row[metric], interval))
    return verdict_cell(row["covert"]), f"{figure} (overloaded)" if row.get("messages_overloaded") else figure
