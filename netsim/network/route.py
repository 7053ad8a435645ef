"""A slot's routes: who sends to whom in each hop."""

from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array
from netsim.caching import cached_property
from netsim.channel.nodes import Node
from netsim.errors import PartError
from netsim.network.network import Network

NO_RELAY, NO_ROUTE = -1, -2


def counted_hops(used: Array) -> Array:
    """The hops that are used; all of them in a lane with no route, so that it has numbers to compute with."""
    return used | ~used[:1]


@dataclass(frozen=True)
class Route:
    """A route with fewer relays than the slot has room for leaves its last hops unused.

    So that every lane has numbers to compute with, an unused hop is taken to go from the source to the destination.
    """

    senders: tuple[Node, ...]
    receivers: tuple[Node, ...]
    used: Array  # (hops, lanes)

    @classmethod
    def through(cls, network: Network, relays: Array, exists: Array) -> "Route":
        """From the (hops - 1, lanes) relays in order, padded with NO_RELAY, in the lanes where a route exists."""
        source = network.source
        destination = network.destination
        present = (relays >= 0) & exists
        used = np.concatenate([exists[None], present])
        if present.all():
            between = tuple(relays)
            return cls((source, *between), (*between, destination), used)
        senders, receivers = (np.where(present, relays, end) for end in (source, destination))
        return cls((source, *senders), (*receivers, destination), used)

    @cached_property
    def is_whole(self) -> bool:
        """Whether every lane uses every hop."""
        return bool(self.used.all())

    @property
    def relays(self) -> Array:
        """(hops - 1, lanes) in order, padded with NO_RELAY."""
        senders = np.array(self.senders[1:], np.int64).reshape(-1, self.used.shape[1])
        return senders if self.is_whole else np.where(self.used[1:], senders, NO_RELAY)

    def only_relay(self, asked: str, instead: str) -> Array:
        """(lanes,) for the names that speak of one forwarder."""
        if len(self.used) != 2:
            raise PartError(f"{asked} needs a route of two hops, and this one has {len(self.used)}. Use {instead}.")
        return np.asarray(self.relays[0])

    def in_lanes(self, lanes: Array) -> "Route":
        senders, receivers = (
            tuple(node if isinstance(node, int) else node[lanes] for node in ends)
            for ends in (self.senders, self.receivers)
        )
        return Route(senders, receivers, self.used[:, lanes])


@dataclass(frozen=True)
class Routes:
    """The route of every flow. Arrays are (hops, flows, lanes) unless they say otherwise."""

    flows: tuple[Route, ...]

    @cached_property
    def senders(self) -> tuple[Node, ...]:
        """For each hop, a row for each flow."""
        return self._stacked([route.senders for route in self.flows])

    @cached_property
    def receivers(self) -> tuple[Node, ...]:
        return self._stacked([route.receivers for route in self.flows])

    @cached_property
    def used_by_flow(self) -> Array:
        return np.stack([route.used for route in self.flows], axis=1)

    @cached_property
    def used(self) -> Array:
        """(hops, lanes) by any flow."""
        return self.flows[0].used if len(self.flows) == 1 else np.asarray(self.used_by_flow.any(axis=1))

    @cached_property
    def is_whole(self) -> bool:
        return all(route.is_whole for route in self.flows)

    @cached_property
    def relays(self) -> Array:
        """(hops - 1, flows, lanes)"""
        return np.stack([route.relays for route in self.flows], axis=1)

    def only(self, asked: str, instead: str) -> Route:
        """For the names that speak of one route."""
        if len(self.flows) > 1:
            raise PartError(f"{asked} speaks of one flow, and there are {len(self.flows)}. Use {instead}.")
        return self.flows[0]

    def only_relay(self, asked: str, instead: str) -> Array:
        return self.only(asked, instead).only_relay(asked, instead)

    def weakest(self, by_hop: Array) -> Array:
        """(flows, lanes) the least value over the hops that a flow uses; 0 where it has no route."""
        if self.is_whole:
            return np.asarray(by_hop.min(axis=0))
        return np.where(self.used_by_flow[0], np.where(self.used_by_flow, by_hop, np.inf).min(axis=0), 0.0)

    def in_lanes(self, lanes: Array) -> "Routes":
        return Routes(tuple(route.in_lanes(lanes) for route in self.flows))

    def _stacked(self, by_flow: list[tuple[Node, ...]]) -> tuple[Node, ...]:
        if len(by_flow) == 1:  # A node that is the same in every lane stays one number, whose gains are kept.
            return by_flow[0]
        lanes = self.flows[0].used.shape[1]
        return tuple(np.stack([np.broadcast_to(node, lanes) for node in hop]) for hop in zip(*by_flow, strict=True))
