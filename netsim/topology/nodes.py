"""The nodes of a file or a user's graph, by name, and which of their columns have been used."""

from collections.abc import Iterable
from typing import Any

import networkx as nx

from netsim.errors import InputError, suggest
from netsim.topology.labels import is_blank


class NodeTable:
    """A column is a label of the nodes' attributes. Whoever reads one calls `use`, so that the rest can be shown."""

    def __init__(self, given: nx.Graph, ignored: Iterable[str]) -> None:
        _refuse_unknown_link_ends(given)
        self.ignored = {label.lower() for label in ignored}
        graph_units = {key: value for key, value in given.graph.items() if str(key).lower() in ("unit", "units")}
        defaults = {**graph_units, **given.graph.get("node_default", {})}
        attributes = {node: self._flat({**defaults, **data}) for node, data in given.nodes(data=True)}
        name_label, self.name_of = _names(attributes)
        self.rows = {self.name_of[node]: data for node, data in attributes.items()}
        self._lines = {self.name_of[node]: line for node, line in given.graph.get("line_numbers", {}).items()}
        labels = dict.fromkeys(label for row in self.rows.values() for label in row)
        self.unused = [label for label in labels if label.lower() != name_label]

    def use(self, *labels: str) -> None:
        self.unused = [label for label in self.unused if label not in labels]

    def values(self, label: str) -> list[Any]:
        """Those that are not blank."""
        return [row[label] for row in self.rows.values() if not is_blank(row.get(label))]

    def where(self, name: str) -> str:
        """For a message about one node."""
        return f"node {name!r}" + (f", line {self._lines[name]}" if name in self._lines else "")

    def _flat(self, data: dict[Any, Any]) -> dict[str, Any]:
        """Drawing programs keep x and y in a `graphics` block; it counts if the node has no other position."""
        row = {str(label): value for label, value in data.items()}
        drawn = row.get("graphics")
        if isinstance(drawn, dict) and not any(label.lower() in ("x", "pos", "position") for label in row):
            del row["graphics"]
            row |= {axis: value for axis, value in drawn.items() if str(axis).lower() in ("x", "y", "z")}
        return {label: value for label, value in row.items() if label.lower() not in self.ignored}


def _refuse_unknown_link_ends(given: nx.Graph) -> None:
    """networkx makes a node of any name that an edge mentions."""
    names = {node: str(data.get("label", node)) for node, data in given.nodes(data=True)}
    bare = {node for node, data in given.nodes(data=True) if data.keys() <= {"label"}}
    declared = [name for node, name in names.items() if node not in bare]
    for node in (node for node in given if declared and node in bare and given.degree(node)):
        raise InputError(
            f"a link ends at {names[node]!r}, which is no node with a position. {suggest(names[node], declared)}"
        )


def _names(attributes: dict[Any, dict[str, Any]]) -> tuple[str | None, dict[Any, str]]:
    """Graph files number their nodes, and keep the names in a label."""
    lowered = {node: {label.lower(): value for label, value in data.items()} for node, data in attributes.items()}
    for key in ("label", "name", None):
        names = {node: str(node if key is None else data.get(key, "")).strip() for node, data in lowered.items()}
        if len(set(names.values()) - {""}) == len(names):
            return key, names
    raise InputError("two nodes have the same name, or one has none. Give each its own.")
