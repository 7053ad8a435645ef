"""Reads a topology file into a graph, by its suffix."""

import csv
import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx

from netsim.errors import InputError
from netsim.files import read_text
from netsim.topology.json_files import read_json

# What the readers of networkx and pandas raise on a malformed file.
_MALFORMED = (
    nx.NetworkXError,
    ElementTree.ParseError,
    csv.Error,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
)
_GML_PIECES = re.compile(
    r'"[^"]*"|#[^\n]*|(?P<opening>\bgraph\s*\[)|(?P<declared>\bmultigraph\s+\d)'
    r"|(?<![\w.])(?P<digits>\d+)(?P<exponent>[eE][+-]?\d+)"
)


def read_graph(path: Path) -> nx.Graph:
    text = read_text(path)
    try:
        match path.suffix.lower():
            case ".graphml" | ".xml":
                return _read_graphml(text)
            case ".gml":
                return _read_gml(text)
            case ".json" | ".geojson":
                return read_json(text)
            case _:
                from netsim.topology.columns import read_columns

                return read_columns(text)
    except InputError:
        raise
    except _MALFORMED as error:
        raise InputError(
            f"not a readable {path.suffix.lstrip('.') or 'text'} file ({str(error)[:200]}). Save it again."
        ) from None


def _read_graphml(text: str) -> nx.Graph:
    """networkx passes over other graphs, repeated nodes, and the defaults of keys that are for all elements."""
    root = ElementTree.fromstring(text.strip())
    groups = root.findall(".//{*}node[@yfiles.foldertype='group']/{*}graph")
    if len(root.findall(".//{*}graph")) - len(groups) > 1:
        raise InputError("it holds more than one graph. Keep all nodes in one.")
    for name, count in Counter(node.get("id") for node in root.iterfind(".//{*}node")).most_common(1):
        if count > 1:
            raise InputError(f"two nodes have the id {name!r}. Give each its own.")
    graph = nx.parse_graphml(text.strip(), force_multigraph=True)
    for node in root.iterfind(".//{*}node"):
        if (box := node.find("{*}data/*/{*}Geometry")) is not None:  # yEd gives a box's corner.
            for axis, size in (("x", "width"), ("y", "height")):
                graph.nodes[node.get("id")][axis] = float(box.get(axis, "nan")) + float(box.get(size, 0)) / 2
    for key in root.iterfind("{*}key"):
        if key.get("for", "all") == "all" and (default := key.findtext("{*}default")):
            for owner in ("node_default", "edge_default"):
                graph.graph[owner][key.get("attr.name")] = default
    graph.graph["title_lines"] = [
        remark.strip() for remark in re.findall(r"<(?:!--|desc>)([^<>]*?)(?:-->|</desc)", text)
    ]
    return graph


def _read_gml(text: str) -> nx.Graph:
    """networkx refuses repeated edges unless told of them, and reads 1e+02 as 1 and an attribute `e`."""

    def mended(found: re.Match[str]) -> str:
        if found["digits"]:
            return f"{found['digits']}.0{found['exponent']}"
        return "" if found["declared"] else f"{found[0]} multigraph 1 " if found["opening"] else found[0]

    graph = nx.parse_gml(_GML_PIECES.sub(mended, text), label="id")
    graph.graph["title_lines"] = re.findall(r"^[ \t]*#(.*)", text, re.MULTILINE)
    return graph
