"""The two ways to write a routing."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import networkx as nx
import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError, PartError
from netsim.network.network import Network
from netsim.network.route import NO_RELAY, NO_ROUTE
from netsim.routing.view import RouteView


class Routing(ABC):
    """Chooses each slot's relays. Each flow, in each batch of lanes, gets its own copy."""

    hops: int = 2
    """How many hops a slot has. A route may use fewer; the rest of the slot is then unused."""

    uses_bids: bool = False
    """Set to True to have the relays bid first, and read `view.bids`."""

    remembers: bool = True
    """Set to False if no route depends on an earlier slot: one long run is then much faster."""

    def prepare(self, network: Network) -> None:
        """Called once for each flow before a run. Raise `InputError` to refuse the network."""
        return None

    @abstractmethod
    def route(self, view: RouteView) -> Array:
        """(lanes, hops - 1) numbers of the relays, in order. -1 leaves a place empty, and -2 means no route.

        A route through a relay that is not available is no route either.
        """


class GraphRouting(Routing):
    """Finds a path in a networkx graph, once for each layout: again when a node moves, or is switched on or off."""

    remembers = False

    @abstractmethod
    def path(self, graph: nx.Graph, source: str, destination: str) -> Sequence[str] | None:
        """The names from the source to the destination; None or `NetworkXNoPath` if there is no route.

        The graph is that of `RouteView.graph`.
        """

    def route(self, view: RouteView) -> Array:
        return view._by_layout(self._paths)

    def _paths(self, view: RouteView, lanes: Array) -> Array:
        network = view.network
        relays = np.full((len(lanes), self.hops - 1), NO_RELAY)
        for row, lane in zip(relays, lanes, strict=True):
            try:
                path = self.path(view.graph(lane), network.names[network.source], network.names[network.destination])
            except nx.NetworkXNoPath:
                path = None
            if path is None and self.hops == 1:
                raise PartError(f"{type(self).__name__}.path found no route, though one hop needs no relay.")
            numbers = [NO_ROUTE] if path is None else relays_on(path, network, f"{type(self).__name__}.path")
            row[: len(numbers)] = numbers
        return relays


def relays_on(path: Sequence[str], network: Network, key: str) -> list[int]:
    """The numbers of a path's relays. It must lead from the source to the destination, through relays alone."""
    nodes = [network.number_of(name, key) for name in path]
    shown = ", ".join(map(str, path))
    if len(nodes) < 2 or (nodes[0], nodes[-1]) != (network.source, network.destination):
        source, destination = network.names[network.source], network.names[network.destination]
        raise InputError(f"{key}: the path [{shown}] must start at {source} and end at {destination}.")
    for node in nodes[1:-1]:
        if network.kinds[node] != "relay":
            raise InputError(
                f"{key}: the path [{shown}] passes through the {network.kinds[node]} {network.names[node]}. "
                "Only relays forward."
            )
        if nodes.count(node) > 1:
            raise InputError(f"{key}: the path [{shown}] passes {network.names[node]} twice. Take the loop out.")
    if len(nodes) - 1 > network.hops:
        raise InputError(
            f"{key}: the path [{shown}] has more than the routing's {network.hops} hops. Raise its `hops`."
        )
    return nodes[1:-1]
