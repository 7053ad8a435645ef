"""What a routing may know, and the check of what it returns."""

from typing import TYPE_CHECKING

import networkx as nx
import numpy as np

from netsim.arrays import Array, frozen, lanes_first
from netsim.channel.links import Links
from netsim.channel.nodes import Node
from netsim.errors import PartError
from netsim.network.public import PublicView, gains_to_wardens, graph_of
from netsim.network.route import NO_ROUTE, Route
from netsim.numerics.distinct import fresh_lanes
from netsim.numerics.picking import pick

if TYPE_CHECKING:
    from netsim.routing.base import Routing


class RouteView(PublicView):
    """All that the relays know. Nodes go by their numbers: the relays from 0, `network.source`, `network.destination`."""

    def __init__(self, public: PublicView, sensed: Links, bids: Array | None) -> None:
        vars(self).update(vars(public))
        self._sensed, self._bids = sensed, bids

    @property
    def bids(self) -> Array:
        """(lanes, relays) as they were announced. Needs `uses_bids`."""
        if self._bids is None:
            raise PartError("The relays have not bid. Set uses_bids = True on a routing that reads view.bids.")
        return lanes_first(self._bids)

    def gain(self, a: Node, b: Node) -> Array:
        """(lanes,) the faded gain between two nodes, each a number or a (lanes,) array of them; never to a warden."""
        return frozen(self._sensed.gain(self._checked(a), self._checked(b)))

    def mean_gain(self, a: Node, b: Node) -> Array:
        """(lanes,) the same without the fading."""
        return frozen(self._layout.mean_gain(self._checked(a), self._checked(b)))

    def graph(self, lane: int) -> nx.Graph:
        """The source, the destination and the available relays of one lane, by name.

        Edges have `mean_gain` and `mean_gain_db`. Nodes have `kind`, `position` and `mean_gain_to_wardens`.
        """
        network, to_wardens = self.network, self.once_a_layout(gains_to_wardens)[lane]
        senders = [network.source, *np.flatnonzero(self._available[: network.relays, lane]).tolist()]
        graph = graph_of(network, self._layout, lane, [*senders, network.destination])
        nx.set_node_attributes(
            graph, {network.names[node]: to_wardens[node] for node in senders}, "mean_gain_to_wardens"
        )
        return graph

    def distinct_layouts(self) -> tuple[Array, Array]:
        """The lanes whose layout differs from the lane before, and the index that spreads their results over all."""
        shadowed = self._draws.replication * bool(self.network.scenario.channel.shadowing_db)
        fresh = fresh_lanes(self._layout.positions, self._available, shadowed)
        return np.flatnonzero(fresh), np.cumsum(fresh) - 1

    def _checked(self, node: Node) -> Node:
        numbers = np.array(node)
        if numbers.dtype.kind not in "iu" or numbers.shape not in ((), (self.lanes,)):
            raise PartError(f"A node is a whole number, or an array of shape ({self.lanes},) of them.")
        if numbers.min() < 0 or numbers.max() >= self.network.first_warden:
            raise PartError(
                f"Nodes have the numbers 0 to {self.network.first_warden - 1}. No relay knows a warden's fading."
            )
        return numbers.astype(np.int64) if numbers.ndim else int(numbers)


def find_route(routing: "Routing", view: RouteView) -> Route:
    given, memo = np.asarray(routing.route(view)), view._layout.memo
    if given.flags.writeable or not given.flags.owndata:
        return _checked_route(given, view, f"{type(routing).__name__}.route")
    # A routing that keeps its answer for a whole layout gets it checked once.
    if memo.get(find_route, (None,))[0] is not given:
        memo[find_route] = given, _checked_route(given, view, f"{type(routing).__name__}.route")
    route: Route = memo[find_route][1]
    return route


def _checked_route(given: Array, view: RouteView, name: str) -> Route:
    network, available, shape = view.network, view._available, (view.lanes, view.network.hops - 1)
    if given.shape != shape or (given.size and given.dtype.kind not in "iu"):
        raise PartError(
            f"{name} returned {given.dtype} of shape {given.shape}; expected whole numbers of shape {shape}."
        )
    relays, exists = np.array(given.T, np.int64, order="C"), available[network.source] & available[network.destination]
    lowest, highest = relays.min(initial=0), relays.max(initial=-1)
    if lowest < NO_ROUTE or highest >= network.relays:
        known = network.relays <= highest < len(network.names)
        what = (
            f"the {network.kinds[highest]} {network.names[highest]}"
            if known
            else f"number {lowest if lowest < NO_ROUTE else highest}"
        )
        raise PartError(
            f"{name} passes through {what}. Only relays forward, and they are numbered below {network.relays}."
        )
    if lowest < 0:
        exists = exists & (relays != NO_ROUTE).all(axis=0)
        relays = np.take_along_axis(relays, np.argsort(relays < 0, axis=0, kind="stable"), axis=0)
    if len(relays) > 1:
        in_order = np.sort(relays, axis=0)
        if ((in_order[1:] == in_order[:-1]) & (in_order[1:] >= 0)).any():
            raise PartError(f"{name} passes one relay twice. Take the loop out.")
    if highest >= 0 and not view.once_a_layout(_all_available):
        exists = exists & (pick(available, relays.clip(0)) | (relays < 0)).all(axis=0)
    return Route.through(network, relays, exists)


def _all_available(view: PublicView) -> bool:
    return bool(view.available.all())
