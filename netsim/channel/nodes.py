"""The nodes of a graph, numbered."""

import zlib
from collections.abc import Mapping, Sequence
from typing import TypeVar

import networkx as nx
import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError, PartError, suggest
from netsim.numerics.picking import look_up
from netsim.scenario import Scenario
from netsim.topology import nodes_of_kind

KINDS = ("relay", "jammer", "source", "destination", "interferer", "warden")
Node = int | Array  # One node in every lane, or an array of node numbers whose last axis is the lanes.
Value = TypeVar("Value")


class Nodes:
    """Helpers are the nodes that a policy may have jam: relays, dedicated jammers, and perhaps S and D.

    They come first, so that a helper's number is its node number. The rest follow in the order of `KINDS`.
    """

    def __init__(self, scenario: Scenario, graph: nx.Graph) -> None:
        self.scenario, self.graph = scenario, graph
        jamming = scenario.jamming
        by_kind = {kind: nodes_of_kind(graph, kind) for kind in KINDS}
        helps = {"relay": True, "jammer": True, "source": jamming.by_source, "destination": jamming.full_duplex}
        order = sorted(KINDS, key=lambda kind: not helps.get(kind))
        self.names = [name for kind in order for name in by_kind[kind]]
        self.kinds = [kind for kind in order for _ in by_kind[kind]]
        self.keys = random_keys(self.names, None if scenario.topology.from_outside else graph.graph["flows"][0])
        self.relays, self.wardens = len(by_kind["relay"]), len(by_kind["warden"])
        self.helpers = sum(bool(helps.get(kind)) for kind in self.kinds)
        self.sources, self.destinations = (
            [self.names.index(name) for name in names] for names in zip(*graph.graph["flows"], strict=True)
        )
        self.flow: int | None = 1 if len(self.sources) == 1 else None  # From 1; None where it stands for several.
        self.first_warden = len(self.names) - self.wardens
        self.interferers = np.arange(self.first_warden - len(by_kind["interferer"]), self.first_warden)
        self.every_helper = np.arange(self.helpers)[:, None]
        # Nodes below this number can send a signal or cover.
        self.transmitters = self.first_warden if len(self.interferers) else max(self.helpers, max(self.sources) + 1)

    @property
    def source(self) -> int:
        return self.sources[self._own_flow()]

    @property
    def destination(self) -> int:
        return self.destinations[self._own_flow()]

    def _own_flow(self) -> int:
        if self.flow is None:
            raise PartError(
                f"There are {len(self.sources)} flows, so no one source or destination to have a gain to. "
                "Outside a bid, use view.hops, or network.sources and network.destinations."
            )
        return self.flow - 1

    def keys_of(self, node: Node) -> Array:
        """What keys their random draws."""
        return self.keys[node : node + 1] if isinstance(node, int) else look_up(self.keys, node)

    def number_of(self, name: object, key: str, *kinds: str) -> int:
        """The node number for a name that the user gave under `key`, among these kinds or all. Case does not matter."""
        known = {node: number for number, node in enumerate(self.names) if self.kinds[number] in (kinds or KINDS)}
        if str(name) in known:
            return known[str(name)]
        alike = [number for node, number in known.items() if node.lower() == str(name).lower()]
        if len(alike) != 1:
            raise InputError(f"{key}: there is no {' or '.join(kinds) or 'node'} {name!r}. {suggest(str(name), known)}")
        return alike[0]

    def by_node(self, entries: Mapping[str, Value], table: str) -> dict[int, Value]:
        """From a table with keys such as `W1` and `relays`. A node's own entry goes before that of its kind."""
        plural = {f"{kind}s": kind for kind in KINDS} | {kind: kind for kind in ("source", "destination")}
        kinds = {key: plural[key.lower()] for key in entries if key.lower() in plural and key not in self.names}
        found: dict[int, Value] = {}
        for key, kind in kinds.items():
            found |= {node: entries[key] for node, own in enumerate(self.kinds) if own == kind}
        for key in entries:
            word = key.lower()
            if word in KINDS and word not in plural and word not in map(str.lower, self.names):
                raise InputError(f"{table}: there is no node {key!r}. For all of that kind, write {word}s.")
        return found | {self.number_of(key, table): entry for key, entry in entries.items() if key not in kinds}


def random_keys(names: list[str], first_pair: Sequence[str] | None = None) -> Array:
    """Keys that follow from names alone, so that adding a node changes no other's draws.

    A second flow renames S and D to S1 and D1. As `first_pair` they keep their keys.
    """
    keys, renamed = dict[int, str](), dict(zip(first_pair or (), "SD", strict=False))
    for name in names:
        key = zlib.crc32(renamed.get(name, name).encode())
        while key in keys:
            key = (key + 1) % 2**32
        keys[key] = name
    return np.array(list(keys), np.uint32)
