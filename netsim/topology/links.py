"""The links of a file or a user's graph."""

import math
import re
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

import networkx as nx

from netsim.errors import InputError
from netsim.topology.labels import is_blank, words_of
from netsim.topology.nodes import NodeTable

LOSS = "path_loss_db"
_LIKE_A_LOSS = re.compile(r"path ?loss|^loss( db)?$|^pl\b|atten|\bgain\b")


def add_links(graph: nx.Graph, given: nx.Graph, table: NodeTable) -> list[str]:
    """Add the links between the graph's nodes. Returns the labels of edges that were not used."""
    unused: dict[str, None] = {}
    for first, second, own in given.edges(data=True):
        ends, losses = (table.name_of[first], table.name_of[second]), []
        for label, value in {**given.graph.get("edge_default", {}), **own}.items():
            if str(label).lower() in table.ignored or is_blank(value):
                continue
            if "_".join(words_of(label)) == LOSS or str(label).lower() == LOSS:
                losses.append(value)
            elif _may_be_a_loss(str(label)):
                raise InputError(
                    f"the link {' - '.join(ends)} has {label!r}. Did you mean {LOSS}? If not, list it in topology.ignore."
                )
            else:
                unused[str(label)] = None
        if ends[0] == ends[1] or not all(end in graph for end in ends):
            continue
        graph.add_edge(*ends)
        for value in losses:
            loss_db = _checked_loss_db(value, ends)
            if graph.edges[ends].get(LOSS, loss_db) != loss_db:
                raise InputError(f"the link {' - '.join(ends)} has two values of {LOSS}. A link is the same both ways.")
            graph.add_edge(*ends, path_loss_db=loss_db)
    return list(unused)


@lru_cache(maxsize=4096)
def _may_be_a_loss(label: str) -> bool:
    return bool(_LIKE_A_LOSS.search(" ".join(words_of(label))) or get_close_matches(LOSS, [label.lower()], cutoff=0.75))


def _checked_loss_db(value: Any, ends: tuple[str, str]) -> float:
    try:
        loss_db = float(value)
    except (TypeError, ValueError, OverflowError):
        loss_db = math.nan
    if not 0 <= loss_db <= 400:
        raise InputError(f"the link {' - '.join(ends)} has {LOSS} = {value!r}. Give a loss from 0 to 400 dB.")
    return loss_db
