"""Gives the nodes of a file or of a user's graph their kinds and positions."""

import math
from collections import Counter
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import networkx as nx

from netsim.errors import InputError, suggest
from netsim.scenario import limits
from netsim.scenario.sections import Topology
from netsim.topology.coordinates import positions_m, raw_position
from netsim.topology.files import read_graph

_KEYS = {"source": "source", "destination": "destination", "warden": "wardens", "jammer": "jammers", "relay": "relays"}
_COUNTS = {
    "source": (1, 1),
    "destination": (1, 1),
    "warden": (0, limits.WARDENS),
    "jammer": (0, limits.RELAYS),
    "relay": (1, limits.RELAYS),
}


def outside_graph(topology: Topology) -> nx.Graph:
    try:
        given = topology.graph if topology.file is None else read_graph(Path(topology.file))
        if not isinstance(given, nx.Graph) or not len(given):
            raise InputError("give a networkx graph that has nodes.")
        return _with_roles(given, topology)
    except InputError as error:
        raise InputError(
            f"{'topology.graph' if topology.file is None else f'topology.file {topology.file}'}: {error}"
        ) from None


def _with_roles(given: nx.Graph, topology: Topology) -> nx.Graph:
    attributes = {
        node: {str(key).lower(): value for key, value in data.items()} for node, data in given.nodes(data=True)
    }
    name_of = _names(attributes)
    nodes = {name_of[node]: data for node, data in attributes.items()}
    kinds = _kinds(nodes, topology)
    # All nodes that have a position fix the frame, so that choosing other roles moves none.
    placed = {name: data for name, data in nodes.items() if name in kinds or _is_placed(name, data)}
    position = dict(zip(placed, positions_m(placed, topology.unit).tolist(), strict=True))
    graph = nx.Graph()
    graph.add_nodes_from((name, {"kind": kind, "position": tuple(position[name])}) for name, kind in kinds.items())
    for first, second, data in given.edges(data=True):
        ends = name_of[first], name_of[second]
        loss_db = next((value for key, value in data.items() if str(key).lower() == "path_loss_db"), None)
        misspelt = get_close_matches("path_loss_db", [str(key).lower() for key in data], n=1, cutoff=0.75)
        if misspelt and misspelt != ["path_loss_db"]:
            raise InputError(f"the link {' - '.join(ends)} has {misspelt[0]!r}. Did you mean path_loss_db?")
        if loss_db is not None and set(ends) <= kinds.keys():
            loss_db = _checked_loss_db(loss_db, ends)
            if graph.edges.get(ends, {}).get("path_loss_db", loss_db) != loss_db:
                raise InputError(
                    f"the link {' - '.join(ends)} has two values of path_loss_db. A link is the same both ways."
                )
            graph.add_edge(*ends, path_loss_db=loss_db)
    return graph


def _is_placed(name: str, attributes: dict[str, Any]) -> bool:
    try:
        raw_position(name, attributes)
    except InputError:
        return False
    return True


def _names(attributes: dict[Any, dict[str, Any]]) -> dict[Any, str]:
    """Graph files number their nodes, and keep the names in a label."""
    for key in ("label", "name", None):
        names = {node: str(node if key is None else data.get(key, "")).strip() for node, data in attributes.items()}
        if len(set(names.values()) - {""}) == len(names):
            return names
    raise InputError("two nodes have the same name, or one has none. Give each its own.")


def _kinds(nodes: dict[str, dict[str, Any]], topology: Topology) -> dict[str, str]:
    """Names in the scenario go before a `role` in the file. Nodes with neither are relays."""
    kinds: dict[str, str] = {}
    named = {kind: topology.names(key) for kind, key in _KEYS.items()}
    for kind, names in named.items():
        for asked in names or ():
            alike = [asked] if asked in nodes else [name for name in nodes if name.lower() == asked.lower()]
            if len(alike) != 1:
                raise InputError(f"topology.{_KEYS[kind]} names {asked!r}, which is not in it. {suggest(asked, nodes)}")
            if alike[0] in kinds:
                raise InputError(
                    f"topology.{_KEYS[kind]} names {asked!r}, which is already a {kinds[alike[0]]}. Give it one role."
                )
            kinds[alike[0]] = kind
    for name, data in nodes.items():
        role = str(data.get("role") or "relay").strip().lower()
        if role not in _KEYS:
            raise InputError(f"node {name!r} has the role {role!r}. {suggest(role, _KEYS)}")
        # A warden that the scenario leaves off its list is out of the network; it does not turn helper.
        kind = role if named[role] is None or role == "warden" else "relay"
        if name not in kinds and named[kind] is None:
            kinds[name] = kind
    counts = Counter(kinds.values())
    for kind, (fewest, most) in _COUNTS.items():
        # A network with no warden is always covert, so that must be asked for with wardens = [].
        if not max(fewest, kind == "warden" and named[kind] is None) <= counts[kind] <= most:
            wanted = "one" if most == 1 else f"from 1 to {most:,}"
            raise InputError(
                f"it has {counts[kind]:,} nodes with the role {kind}. Name {wanted} in topology.{_KEYS[kind]}."
            )
    return kinds


def _checked_loss_db(value: Any, ends: tuple[str, str]) -> float:
    try:
        loss_db = float(value)
    except (TypeError, ValueError, OverflowError):
        loss_db = math.nan
    if not 0 <= loss_db <= 400:
        raise InputError(f"the link {' - '.join(ends)} has path_loss_db = {value!r}. Give a loss from 0 to 400 dB.")
    return loss_db
