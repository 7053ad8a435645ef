"""What relays and processes learn after a slot."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from netsim.arrays import Array, lanes_first
from netsim.caching import cached_property
from netsim.network.route import Routes


@dataclass(frozen=True)
class Feedback:
    """What relays learn after a slot. It is the same whether or not the slot was active.

    Attributes:
        sinr: (lanes, hops) as the pilots showed it, linear. With several flows, a column for each of `view.hops`.
        offered_rate: (lanes,) bit/s/Hz that the plan would carry for active sources, summed over the flows.
    """

    replication: Array
    slot: Array
    sinr: Array
    offered_rate: Array
    _routes: Routes = field(repr=False)
    _find_unplanned_mw: Callable[[], Array] = field(repr=False)

    @cached_property
    def receiver(self) -> Array:
        """(lanes, hops) each hop's receiver, as a number in `network.names`; -1 where the hop was not used."""
        routes = self._routes
        by_hop = [np.where(used, node, -1) for node, used in zip(routes.receivers, routes.used_by_flow, strict=True)]
        return hop_columns(np.stack(by_hop))

    @cached_property
    def unplanned_mw(self) -> Array:
        """(lanes, hops) by how much the interference that the pilots showed exceeded what the plan led to expect."""
        return hop_columns(self._find_unplanned_mw())

    def in_lanes(self, lanes: slice) -> "Feedback":
        replication, slot, sinr, offered_rate = (
            each[lanes] for each in (self.replication, self.slot, self.sinr, self.offered_rate)
        )
        routes = self._routes.in_lanes(np.arange(len(self.slot))[lanes])
        return Feedback(replication, slot, sinr, offered_rate, routes, lambda: self._find_unplanned_mw()[..., lanes])

    @property
    def relays(self) -> Array:
        """(lanes, hops - 1) the route's relays in order, padded with -1. Those of further flows follow."""
        return hop_columns(self._routes.relays)

    @property
    def forwarder(self) -> Array:
        """(lanes,) the one relay of a route of two hops, or -1."""
        return self._routes.only_relay("feedback.forwarder", "feedback.relays")


def hop_columns(values: Array) -> Array:
    """(lanes, flows * hops) from (hops, flows, lanes)."""
    return lanes_first(values.swapaxes(0, 1).reshape(-1, values.shape[-1]))
