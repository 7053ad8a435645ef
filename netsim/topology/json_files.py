"""Reads nodes and links from JSON: networkx's node-link and adjacency forms, GeoJSON, or a plain list of nodes."""

import json
import re
from collections.abc import Iterable
from typing import Any

import networkx as nx

from netsim.errors import InputError
from netsim.topology.labels import axis_of

_ENDS = (("source", "target"), ("from", "to"))
_LONGITUDE_LATITUDE = re.compile(r"CRS84|4326|4979|4258|4269")


def read_json(text: str) -> nx.Graph:
    data = json.loads(text, object_pairs_hook=_without_repeats)
    if isinstance(data, list):
        data = {"nodes": data}
    parts = {key.lower(): value for key, value in data.items()}
    if "features" in parts:
        parts = _from_geojson(parts)
    elif "nodes" not in parts:
        parts = {"nodes": data}
    graph = nx.MultiGraph()
    graph.graph.update(parts.pop("graph", None) or {})
    nodes = _add_nodes(graph, parts.pop("nodes"))
    for node, neighbours in zip(nodes, parts.pop("adjacency"), strict=True) if "adjacency" in parts else ():
        _add_links(graph, ({"source": node, "target": link.pop("id"), **link} for link in neighbours), nodes)
    _add_links(graph, [*parts.pop("edges", ()), *parts.pop("links", ())], nodes)
    for key, value in parts.items():
        if isinstance(value, list | dict) and "loss" in json.dumps(value).lower():
            raise InputError(f'{key!r} seems to hold measured links. Put them under "edges", with source and target.')
    graph.graph |= {key: value for key, value in parts.items() if isinstance(value, str)}
    graph.graph["unread_parts"] = [key for key in parts if key not in ("directed", "multigraph", "unit", "units")]
    return graph


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if table.setdefault(key, value) is not value and table[key] != value:
            raise InputError(f"{key!r} is given twice in one object. Keep one.")
    return table


def _add_nodes(graph: nx.Graph, given: Any) -> list[Any]:
    """From a list, or from an object with a key for each name. A node is an object, or just its position."""
    for key, node in given.items() if isinstance(given, dict) else enumerate(given, start=1):
        if not isinstance(node, dict | list):
            raise InputError(f'found no nodes at {key!r}. Write them as [{{"name": "a", "x": 0, "y": 0}}, ...].')
        data = dict(node) if isinstance(node, dict) else {"pos": node}
        labels = {label.lower(): label for label in data}
        if "id" in labels:
            key = _hashable(data.pop(labels["id"]))
        elif isinstance(given, list) and "name" in labels:
            key = data[labels["name"]]
        if key in graph:
            raise InputError(f"two nodes are named {key!r}. Give each its own name.")
        graph.add_nodes_from([(key, data)])
    return list(graph)


def _add_links(graph: nx.Graph, links: Iterable[Any], nodes: list[Any]) -> None:
    by_text = {str(node): node for node in nodes}
    for link in links:
        data = dict(link) if isinstance(link, dict) else dict(zip(_ENDS[0], link, strict=True))
        keys = next((keys for keys in _ENDS if all(key in data for key in keys)), None)
        if keys is None:
            raise InputError(f"the link {json.dumps(link)[:80]} has no source and target. Give it both.")
        first, second = (_hashable(data.pop(key)) for key in keys)
        data.pop("key", None)
        graph.add_edges_from([(by_text.get(str(first), first), by_text.get(str(second), second), data)])


def _hashable(name: Any) -> Any:
    return tuple(name) if isinstance(name, list) else name


def _from_geojson(parts: dict[str, Any]) -> dict[str, Any]:
    """Points are nodes, and a feature with a source and a target is a link."""
    frame = json.dumps(parts.get("crs") or "CRS84")
    if not _LONGITUDE_LATITUDE.search(frame):
        raise InputError(f"its crs is {frame[:120]}. Export it in longitude and latitude (WGS 84).")
    found: dict[str, Any] = {"nodes": [], "edges": []}
    for feature in parts["features"]:
        geometry = feature.get("geometry") or {"type": "Point"}
        properties = feature.get("properties") or {}
        if geometry["type"] in ("Point", "MultiPoint"):
            points = (
                geometry.get("coordinates", [])
                if geometry["type"] == "MultiPoint"
                else [geometry.get("coordinates", [])]
            )
            if len(points) != 1:
                raise InputError(f"the feature {json.dumps(properties)[:80]} has {len(points)} points. Give it one.")
            place = dict(zip(("longitude", "latitude", "z (m)"), points[0], strict=False))
            # The geometry counts; an export often repeats it among the properties.
            own = {key: value for key, value in properties.items() if not _is_flat_coordinate(key)}
            found["nodes"].append({**{key: feature[key] for key in ("id",) if key in feature}, **own, **place})
        elif any(all(key in properties for key in keys) for keys in _ENDS):
            found["edges"].append(properties)
        elif "role" in map(str.lower, properties):
            raise InputError(f"the feature {json.dumps(properties)[:80]} has a role, but is no point. Make it one.")
        else:
            found.setdefault(f"{geometry['type']} features", []).append(properties)
    return found


def _is_flat_coordinate(label: str) -> bool:
    axis = axis_of(label)
    return axis is not None and axis.name in ("lat", "lon")
