"""The graph of a topology file, or of a user's own graph. What bears on it is used or refused; the rest is listed."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import networkx as nx
import numpy as np

from netsim.errors import InputError
from netsim.scenario.sections import Flow, Topology
from netsim.topology.coordinates import positions_m
from netsim.topology.files import read_graph
from netsim.topology.labels import is_number
from netsim.topology.links import add_links
from netsim.topology.nodes import NodeTable
from netsim.topology.roles import ends_of, kinds_of, roles_in
from netsim.topology.units import outliers

_FAR_M = 10_000
_TITLES = ("name", "title", "description", "comment", "note")


def outside_graph(topology: Topology, flows: Sequence[Flow]) -> nx.Graph:
    try:
        given = topology.graph if topology.file is None else read_graph(Path(topology.file))
        if not isinstance(given, nx.Graph) or not len(given):
            raise InputError("give a networkx graph that has nodes." if topology.file is None else "it lists no nodes.")
        return _network_in(given, topology, flows)
    except InputError as error:
        raise InputError(
            f"{'topology.graph' if topology.file is None else f'topology.file {topology.file}'}: {error}"
        ) from None


def _network_in(given: nx.Graph, topology: Topology, flows: Sequence[Flow]) -> nx.Graph:
    table = NodeTable(given, topology.ignore)
    roles = roles_in(table)
    ends = ends_of(roles, flows)
    kinds = kinds_of(roles, topology, ends)
    titles = [text for key, text in given.graph.items() if isinstance(text, str) and str(key).lower() in _TITLES]
    position = positions_m(table, kinds.keys(), topology.unit, [*titles, *given.graph.get("title_lines", ())])
    named = {kind: name for name, kind in kinds.items()}
    graph = nx.Graph(flows=ends or [(named["source"], named["destination"])])
    graph.add_nodes_from((name, {"kind": kind, "position": position[name]}) for name, kind in kinds.items())
    unused_of_links = add_links(graph, given, table)
    bystanders = {name for name, role in (roles | kinds).items() if role in ("warden", "jammer", "interferer")}
    graph.graph["lists_links"] = any(not {table.name_of[a], table.name_of[b]} & bystanders for a, b in given.edges())
    graph.graph["unused"] = [
        *table.unused,
        *(f"{label} (of links)" for label in unused_of_links),
        *given.graph.get("unread_parts", ()),
        *topology.ignore,
    ]

    notes = graph.graph["notes"] = []
    if left_out := [name for name, role in roles.items() if role == "warden" and kinds.get(name) != "warden"]:
        notes.append(f"the verdict leaves out these wardens of the file, as the scenario asks: {', '.join(left_out)}.")
    if idle := [
        name
        for name, role in roles.items()
        if ends and role in ("source", "destination") and kinds.get(name) == "relay"
    ]:
        notes.append(
            f"no flow names these sources and destinations of the file, so they serve as relays: {', '.join(idle)}."
        )
    places = np.array(list(position.values()))
    far = outliers(places) & (np.linalg.norm(places - np.median(places, axis=0), axis=1) > _FAR_M)
    if far.any():
        notes.append(
            f"these nodes lie far from all others; check their positions: {', '.join(compress(position, far))}."
        )
    numeric = [label for label in table.unused if label.lower() not in ("id", "index") and _holds_numbers(table, label)]
    if numeric and not any(place[2] for place in position.values()):
        notes.append(
            f"the nodes have no heights, and these columns were not used: {', '.join(numeric)}. "
            "Label heights z, and list other columns in topology.ignore."
        )
    return graph


def _holds_numbers(table: NodeTable, label: str) -> bool:
    values = table.values(label)
    return bool(values) and all(map(is_number, values))
