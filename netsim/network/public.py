"""What every node of the network knows alike. Nothing here depends on the slot's activity or on a warden's fading."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any, TypeVar

import networkx as nx
import numpy as np

from netsim.arrays import Array, lanes_first
from netsim.channel.layout import Layout
from netsim.network.lane_view import LaneView, LogEntry
from netsim.network.network import Network
from netsim.numerics.keyed import Draws
from netsim.numerics.units import to_db

Value = TypeVar("Value")


class PublicView(LaneView):
    """What every relay knows alike. Helpers are the relays, the dedicated jammers, and S and D where they may jam.

    Gains are linear. `random` gives every relay the same draws.
    """

    def __init__(self, network: Network, layout: Layout, draws: Draws, available: Array, log: list[LogEntry]) -> None:
        super().__init__(draws, log, "slot", 0, 0)
        self._network, self._layout, self._available = network, layout, available
        self._memo: dict[object, Any] = {}
        self._layout_memo = layout.memo.setdefault(network.flow, {})
        self._flow = network.flow if len(network.sources) > 1 else None

    def _for(self, flow: Network) -> "PublicView":
        return PublicView(flow, self._layout, self._draws, self._available, self._log)

    @property
    def network(self) -> Network:
        """Names, counts and linear constants, such as `names`, `relays`, `helpers`, `hops` and `relay_noise_mw`.

        In a bid or a routing, its `source` and `destination` are those of the flow in question.
        """
        return self._network

    @property
    def available(self) -> Array:
        """(lanes, helpers) who takes part in this slot."""
        return lanes_first(self._available[: self.network.helpers])

    @property
    def positions_m(self) -> Array:
        """(lanes, nodes, 3) in the order of `network.names`."""
        return lanes_first(self._layout.positions)

    @property
    def mean_gain_from_source(self) -> Array:
        """(lanes, helpers)"""
        return lanes_first(self._layout.mean_gain(self.network.every_helper, self.network.source))

    @property
    def mean_gain_to_destination(self) -> Array:
        """(lanes, helpers)"""
        return lanes_first(self._layout.mean_gain(self.network.every_helper, self.network.destination))

    @property
    def mean_gain_to_wardens(self) -> Array:
        """(lanes, helpers, wardens)"""
        return self.once_a_layout(gains_to_wardens)[:, : self.network.helpers]

    @property
    def mean_gain_source_to_wardens(self) -> Array:
        """(lanes, wardens)"""
        return self.once_a_layout(gains_to_wardens)[:, self.network.source]

    def mean_gain_to_relay(self, relay: Array) -> Array:
        """(lanes, helpers) mean gains to the relay whose number each lane gives."""
        if np.min(relay) < 0 or np.max(relay) >= self.network.helpers:
            raise IndexError(f"mean_gain_to_relay() needs numbers from 0 to {self.network.helpers - 1}")
        return lanes_first(self._layout.mean_gain(self.network.every_helper, np.asarray(relay)))

    def once_a_slot(self, compute: Callable[..., Value], *arguments: Any) -> Value:
        """`compute(public, *arguments)`, done for the first relay that asks in a slot and shared."""
        if compute not in self._memo:
            self._memo[compute] = compute(self, *arguments)
        value: Value = self._memo[compute]
        return value

    def once_a_layout(self, compute: Callable[[Any], Value]) -> Value:
        """`compute(public)`, kept until a node moves or is switched on or off."""
        if compute not in self._layout_memo:
            self._layout_memo[compute] = compute(self)
        value: Value = self._layout_memo[compute]
        return value


def gains_to_wardens(public: PublicView) -> Array:
    """(lanes, transmitters, wardens)"""
    return lanes_first(public._layout.to_wardens * public.network.warden_noise_mw)


def links_among(network: Network, nodes: Sequence[int]) -> Array:
    """(links, 2) the pairs of these nodes that are linked: those that the topology lists if it lists any, else all.

    A warden hears every node but other wardens.
    """
    if not network.graph.graph["lists_links"]:
        pairs = list(combinations(nodes, 2))
    else:
        number = {network.names[node]: node for node in nodes}
        pairs = [(number[a], number[b]) for a, b in network.graph.subgraph(number).edges]
        pairs += [(node, warden) for warden in nodes if warden >= network.first_warden for node in nodes]
    links = np.sort(np.array(pairs, np.int64).reshape(-1, 2), axis=1)
    return np.unique(links[links[:, 0] < network.first_warden], axis=0)


def graph_of(network: Network, layout: Layout, lane: int, nodes: Sequence[int]) -> nx.Graph:
    """One lane's nodes, with their `kind` and `position`; and their links, with `mean_gain` and `mean_gain_db`."""
    graph = nx.Graph()
    own = layout.in_lanes(np.array([lane]))
    links = links_among(network, nodes)
    for node in nodes:
        place = tuple(own.positions[node, :, 0].tolist())
        graph.add_node(network.names[node], **{"position": place, **network.graph.nodes[network.names[node]]})
        if network.moves:
            graph.nodes[network.names[node]]["position"] = place
    gains = own.mean_gain(links[:, :1], links[:, 1:])[:, 0]
    for (a, b), gain, gain_db in zip(links.tolist(), gains.tolist(), to_db(gains).tolist(), strict=True):
        ends = network.names[a], network.names[b]
        graph.add_edge(*ends, **network.graph.edges.get(ends, {}), mean_gain=gain, mean_gain_db=gain_db)
    return graph
