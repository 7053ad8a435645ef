"""One slot of a trace or a replay."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from netsim.caching import cached_property
from netsim.engine.record import SlotRecord
from netsim.terminal import as_html, make_table, plain_text
from netsim.trace import story
from netsim.trace.columns import TABLES, tables_of
from netsim.trace.explanation import explanation
from netsim.trace.facts import Facts, Row
from netsim.trace.manifest import Manifest
from netsim.trace.rows import rows_of

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

Rows = dict[str, list[Row]]


@dataclass(frozen=True, repr=False)
class SlotView:
    """`view["hops"]` is the slot's rows of a table, as a data frame. Printing it tells the slot's story."""

    manifest: Manifest
    rows: Rows

    @classmethod
    def of(cls, record: SlotRecord) -> "SlotView":
        """The first lane of a record."""
        setup, first = record._setup, np.arange(len(record.slot)) == 0
        tables = tables_of(setup.network.scenario)
        rows = {table: rows_of(record, table, first, every_position=True).to_pylist() for table in tables}
        if not setup.network.moves:
            rows["positions"] = [{**row, "slot": 0} for row in rows["positions"]]
        return cls(Manifest.of(setup, record._draws.seed, tables), rows)

    def __getitem__(self, table: str) -> "pd.DataFrame":
        import pandas as pd

        from netsim.trace.writer import checked_table

        return pd.DataFrame(self.rows.get(checked_table(table), []))

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.manifest, self.rows)

    @property
    def summary(self) -> Row:
        """The slot's row of `slots`."""
        return self.rows["slots"][0]

    @property
    def title(self) -> str:
        return f"Replication {self.summary['replication']}, slot {self.summary['slot']}"

    @property
    def phases(self) -> list[tuple[str, str]]:
        """What happened, in order: each phase's name and its words."""
        return story.phases(self.facts)

    @property
    def explanation(self) -> str:
        """Why the slot failed or was seen, in plain words."""
        return explanation(self.facts)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. NaN and infinities become None."""
        tables = {table: [finite(row) for row in self.rows.get(table, [])] for table in TABLES}
        phases = [{"phase": name, "text": text} for name, text in self.phases]
        return {
            "format_version": 2,
            **tables.pop("slots")[0],
            "explanation": self.explanation,
            "phases": phases,
            **tables,
        }

    def to_graph(self) -> "nx.DiGraph":
        """Nodes with their kind, position and their row of `relays`; an edge for each row of `links`."""
        import networkx as nx

        graph = nx.DiGraph(**self.summary)
        graph.add_nodes_from((name, {"kind": kind}) for name, kind in self.manifest.nodes.items())
        graph.add_nodes_from(
            (row["node"], {"position": (row["x_m"], row["y_m"], row["z_m"])}) for row in self.rows.get("positions", [])
        )
        graph.add_nodes_from((row["relay"], row) for row in self.rows.get("relays", []))
        graph.add_edges_from((row["transmitter"], row["receiver"], row) for row in self.rows.get("links", []))
        return graph

    def _repr_html_(self) -> str:
        return as_html(
            plain_text(self.title, "bold"),
            make_table(["", ""], self.phases, words=2),
            plain_text(self.explanation, "bold"),
        )

    def __repr__(self) -> str:
        return "\n".join([self.title, *(f"{name:>9}  {text}" for name, text in self.phases), self.explanation])


def finite(row: Row) -> Row:
    return {
        name: None if isinstance(value, float) and not math.isfinite(value) else value for name, value in row.items()
    }
