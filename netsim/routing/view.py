"""What a routing may know."""

import copy
from collections.abc import Callable

import networkx as nx
import numpy as np

from netsim.arrays import Array, constant, frozen, lanes_first
from netsim.channel.links import Links
from netsim.channel.nodes import Node
from netsim.errors import PartError
from netsim.network.public import PublicView, gains_to_wardens, graph_of
from netsim.numerics.distinct import fresh_lanes
from netsim.numerics.picking import pick


class RouteView(PublicView):
    """All that the relays know. Nodes go by their numbers: the relays from 0, `network.source`, `network.destination`.

    With several flows it is the view of one. A relay that an earlier flow has taken is not `available`.
    """

    _before_turn: "RouteView | None" = None
    _asked: Array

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
        fresh = fresh_lanes(self._layout.positions, self._available, self._shadowing)
        return np.flatnonzero(fresh), np.cumsum(fresh) - 1

    @property
    def _shadowing(self) -> Array:
        return self._draws.replication * bool(self.network.scenario.channel.shadowing_db)

    def _in_turn(self, available: Array, asked: Array) -> "RouteView":
        """Once other flows have taken their relays. Only the `asked` lanes' answers are used."""
        view = copy.copy(self)
        vars(view).update(_available=available, _memo={}, _layout_memo={}, _before_turn=self, _asked=asked)
        return view

    def _by_layout(self, find: Callable[["RouteView", Array], Array]) -> Array:
        """Routes that follow from the layout alone. `find` gives those of some lanes.

        They are found once for each layout, and again only where another flow has taken one of their relays.
        """
        if self._before_turn is None:
            if find not in self._layout_memo:
                lanes, spread = self.distinct_layouts()
                self._layout_memo[find] = constant(find(self, lanes)[spread])
            return np.asarray(self._layout_memo[find])
        relays = self._before_turn._by_layout(find).copy()
        taken = ~pick(self._available, np.ascontiguousarray(relays.T).clip(0)) & (relays.T >= 0)
        if len(blocked := np.flatnonzero(taken.any(axis=0) & self._asked)):
            layout = np.cumsum(fresh_lanes(self._layout.positions, self._shadowing))
            kinds = np.vstack([layout[blocked], np.packbits(self._available[:, blocked], axis=0)])
            _, first, spread = np.unique(kinds, axis=1, return_index=True, return_inverse=True)
            relays[blocked] = find(self, blocked[first])[spread]
        return relays

    def _checked(self, node: Node) -> Node:
        numbers = np.array(node)
        if numbers.dtype.kind not in "iu" or numbers.shape not in ((), (self.lanes,)):
            raise PartError(f"A node is a whole number, or an array of shape ({self.lanes},) of them.")
        if numbers.min() < 0 or numbers.max() >= self.network.first_warden:
            raise PartError(
                f"Nodes have the numbers 0 to {self.network.first_warden - 1}. No relay knows a warden's fading."
            )
        return numbers.astype(np.int64) if numbers.ndim else int(numbers)
