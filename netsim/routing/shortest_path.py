from typing import Annotated

import networkx as nx
import numpy as np
from pydantic import Field

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.network.network import Network
from netsim.network.public import links_among
from netsim.network.route import NO_RELAY, NO_ROUTE
from netsim.numerics.kernel import kernel
from netsim.routing.base import Routing
from netsim.routing.view import RouteView

_GAINS_AT_ONCE = 2**21


class ShortestPath(Routing):
    """The path that the wardens hear least, along the topology's links if it lists any.

    It minimises the sum over hops of (mean gain from the sender to its loudest warden / mean gain to the next node)^2,
    and is found afresh when a node moves or is switched.

    Args:
        hops: the most that a path may have. A slot is always this long.
    """

    remembers = False

    def __init__(self, hops: Annotated[int, Field(ge=1, strict=True)] = 2) -> None:
        self.hops = hops

    def prepare(self, network: Network) -> None:
        ends = [network.source, network.destination]
        self._links = links_among(network, [*range(network.relays), *ends])
        if not network.graph.graph["lists_links"]:
            return
        graph = nx.Graph(self._links.tolist())
        names = " to ".join(network.names[end] for end in ends)
        graph.add_nodes_from(ends)
        if not nx.has_path(graph, *ends):
            raise InputError(
                f"routing: no route leads from {names} through relays along the topology's links. Add links."
            )
        if (fewest := nx.shortest_path_length(graph, *ends)) > self.hops:
            raise InputError(
                f"routing.hops = {self.hops}: no route from {names} along the topology's links is that short. "
                f"Raise it to {fewest} or more."
            )

    def route(self, view: RouteView) -> Array:
        return view._by_layout(self._paths)

    def _paths(self, view: RouteView, distinct: Array) -> Array:
        network, found = view.network, []
        to_wardens = view._layout.to_wardens
        loudest = to_wardens.max(axis=1) if network.wardens else np.ones((network.transmitters, view.lanes))
        at_once = max(_GAINS_AT_ONCE // len(self._links), 1)
        for lanes in np.split(distinct, range(at_once, len(distinct), at_once)):
            gain = view._layout.in_lanes(lanes).mean_gain(self._links[:, :1], self._links[:, 1:])
            exposure = np.full((network.first_warden, len(lanes)), np.inf)  # Of a node that cannot send.
            senders = np.r_[: network.relays, network.source]
            exposure[senders] = np.where(view._available[senders][:, lanes], loudest[senders][:, lanes], np.inf)
            found.append(_cheapest(self._links, gain, exposure, network.source, network.destination, self.hops))
        return np.concatenate(found)[:, : self.hops - 1]


@kernel
def _cheapest(links: Array, gain: Array, exposure: Array, source: int, destination: int, hops: int) -> Array:
    """Bellman and Ford's rounds, one for each hop that a path may have. Returns (lanes, hops) relays."""
    nodes, lanes = exposure.shape
    cost, before = np.full((nodes, lanes), np.inf), np.full((hops, nodes, lanes), -1, np.int32)
    cost[source] = 0
    for hop in range(hops):
        reached = cost.copy()
        for link in range(len(links)):
            for a, b in ((links[link, 0], links[link, 1]), (links[link, 1], links[link, 0])):
                for lane in range(lanes):
                    offer = reached[a, lane] + (exposure[a, lane] / gain[link, lane]) ** 2
                    if offer < cost[b, lane]:
                        cost[b, lane], before[hop, b, lane] = offer, a
    relays = np.full((lanes, hops), NO_RELAY)
    for lane in range(lanes):
        node = destination
        for hop in range(hops - 1, 0, -1):
            if before[hop, node, lane] >= 0:
                node = before[hop, node, lane]
                relays[lane, hop - 1] = NO_RELAY if node == source else node
        if cost[destination, lane] == np.inf:
            relays[lane] = NO_ROUTE
    return relays
