"""Packs the viewer and a selection of slots into one file that works offline."""

import json
import os
from importlib.resources import files
from pathlib import Path
from string import Template

import numpy as np

from netsim.errors import InputError
from netsim.files import refuse_existing, write_text
from netsim.trace.reader import Trace, key_of

_MOST_SLOTS, _MOST_NODE_ROWS = 1000, 20_000
_NEEDED = ("hops", "relays", "transmissions", "wardens", "positions")


def write_html(
    trace: Trace,
    path: str | os.PathLike[str],
    where: str | None = None,
    replication: int | None = None,
    slot: int | None = None,
) -> str:
    """Write the viewer for the slots that match, opening at `slot`. Returns the words that state the selection."""
    refuse_existing(Path(path))
    manifest = trace.manifest
    if missing := [table for table in _NEEDED if table not in manifest.tables]:
        raise InputError(f"The viewer needs tables that this trace lacks: {', '.join(missing)}. Trace all tables.")
    keys = trace.find(where, replication)
    if not keys.size:
        raise InputError(f"No slot matches, so there is nothing to view. {trace.folder} holds {trace.span()}.")
    most = max(min(_MOST_SLOTS, _MOST_NODE_ROWS // len(manifest.nodes)), 1)
    opening = min(int(np.searchsorted(keys, key_of(keys[0] >> 32, min(max(slot or 0, 0), 2**31)))), len(keys) - 1)
    start = max(min(opening - most // 2, len(keys) - most), 0)
    views = trace.views(keys[start : start + most])

    limits = [
        *([f"of replication {replication}"] if replication is not None else []),
        *([f"where {where}"] if where else []),
    ]
    pool = " ".join([f"{len(keys):,} slots", *limits])
    selection = f"All {pool}."
    if len(views) < len(keys):
        selection = f"{len(views):,} of the {pool}: from {views[0].title.lower()} to {views[-1].title.lower()}."
    data = {
        "name": manifest.scenario["name"],
        "about": f"policy {manifest.policy}, warden {manifest.warden}, seed {manifest.seed}",
        "selection": selection + ("" if trace.complete else " The trace is incomplete."),
        "nodes": list(manifest.nodes.items()),
        "opening": opening - start,
        "slots": [{**view.to_dict(), "links": []} for view in views],
    }
    viewer = files("netsim.trace") / "viewer"
    page, style, script = (
        viewer.joinpath(f"viewer.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    # With no "<" in it, no name can close the element that holds the data.
    packed = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    write_text(Path(path), Template(page).substitute(style=style, script=script, data=packed))
    return selection
