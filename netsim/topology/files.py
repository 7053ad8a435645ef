"""Reads a topology file into a graph, by its suffix."""

import csv
import json
from pathlib import Path
from xml.etree.ElementTree import ParseError

import networkx as nx

from netsim.errors import InputError
from netsim.files import read_text

# What the readers of networkx and pandas raise on a malformed file.
_MALFORMED = (
    nx.NetworkXError,
    ParseError,
    csv.Error,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
)


def read_graph(path: Path) -> nx.Graph:
    text = read_text(path)
    try:
        match path.suffix.lower():
            case ".graphml" | ".xml":
                return nx.parse_graphml(text.strip())
            case ".gml":
                return nx.parse_gml(text, label="id")
            case ".json":
                data = json.loads(text)
                edges = data.get("edges", data.get("links", []))
                return nx.node_link_graph({**data, "edges": edges}, edges="edges")
            case _:
                from netsim.topology.columns import read_columns

                return read_columns(text)
    except InputError:
        raise
    except _MALFORMED as error:
        raise InputError(
            f"not a readable {path.suffix.lstrip('.') or 'text'} file ({str(error)[:200]}). Save it again."
        ) from None
