"""Packs the viewer and a selection of slots into one page that works offline."""

import base64
import dataclasses
import gzip
import json
import os
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from netsim.errors import InputError
from netsim.files import refuse_existing, write_text
from netsim.trace.alarms import overlaps
from netsim.trace.reader import Trace
from netsim.trace.report import alarm_words, summary_of, verdict_words
from netsim.trace.scene import TRACKS, scene
from netsim.trace.slot_view import SlotView

MOST_SLOTS, _MOST_NODE_ROWS = 1000, 40_000
NEEDED = ("hops", "relays", "transmissions", "wardens", "positions")
_SCRIPTS = ("drawing", "labels", "map", "hops", "scores", "timeline", "navigation", "page")


def write_html(
    trace: Trace,
    path: str | os.PathLike[str],
    where: str | None = None,
    replication: int | None = None,
    slot: int | None = None,
) -> str:
    """Write the viewer for the slots that match, opening at `slot`. Returns the words that state the selection."""
    refuse_existing(Path(path))
    page, selection = viewer_page(trace, where, replication, slot)
    write_text(Path(path), page)
    return selection


def viewer_page(
    trace: Trace,
    where: str | None = None,
    replication: int | None = None,
    slot: int | None = None,
    most_slots: int | None = None,
) -> tuple[str, str]:
    manifest = trace.manifest
    if missing := [table for table in NEEDED if table not in manifest.tables]:
        raise InputError(f"The viewer needs tables that this trace lacks: {', '.join(missing)}. Trace all tables.")
    keys = trace.find(where, replication)
    if not keys.size:
        raise InputError(f"No slot matches, so there is nothing to view. {trace.folder} holds {trace.span()}.")
    limits = [f"of replication {replication}"] if replication is not None else []
    limits += [f"where {where}"] if where else []
    pool = " ".join([f"{len(keys):,} slots", *limits])
    if not (wanted := np.flatnonzero(keys & 0xFFFFFFFF == slot) if slot is not None else np.zeros(1, int)).size:
        raise InputError(f"--slot {slot}: it is not among the {pool}. {trace.folder} holds {trace.span()}.")
    most = max(min(most_slots or MOST_SLOTS, _MOST_NODE_ROWS // len(manifest.nodes)), 1)
    start = max(min(int(wanted[0]) - most // 2, len(keys) - most), 0)
    views, selection = trace.views(keys[start : start + most]), f"All {pool}."
    if len(views) < len(keys):
        selection = f"{len(views):,} of the {pool}: from {views[0].title.lower()} to {views[-1].title.lower()}."
    summary = summary_of(trace)
    data = {
        "name": manifest.scenario["name"],
        "about": f"policy {manifest.policy}, warden {manifest.warden}, seed {manifest.seed}",
        "selection": selection + ("" if trace.complete else " The trace is incomplete."),
        "covert": manifest.result and manifest.result["covert"],
        "verdict": verdict_words(trace),
        "alarms": alarm_words(summary["counts"]),
        "overlaps": [dataclasses.asdict(each) for each in overlaps(trace)],
        "nodes": list(manifest.nodes.items()),
        "tracks": TRACKS,
        "opening": int(wanted[0]) - start,
        **_slots(views),
    }
    viewer = files("netsim.trace") / "viewer"
    page, style, *scripts = (
        viewer.joinpath(name).read_text(encoding="utf-8")
        for name in ("page.html", "page.css", *(f"{name}.js" for name in _SCRIPTS))
    )
    # In base 64, no name can close the element that holds the data.
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    packed = base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
    return Template(page).substitute(style=style, script="\n".join(scripts), data=packed), selection


def _slots(views: list[SlotView]) -> dict[str, Any]:
    """Each slot names one of the layouts, which slots share unless nodes move."""
    layouts: dict[tuple[tuple[str, float, float], ...], int] = {}
    slots = []
    for view in views:
        layout = tuple((row["node"], round(row["x_m"], 3), round(row["y_m"], 3)) for row in view.rows["positions"])
        slots.append({**scene(view.facts), "layout": layouts.setdefault(layout, len(layouts))})
    return {"slots": slots, "layouts": list(layouts)}
