"""A slot's route: who sends to whom in each hop."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netsim.arrays import Array
from netsim.channel.nodes import Node
from netsim.errors import PartError
from netsim.network.network import Network

NO_RELAY, NO_ROUTE = -1, -2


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
        source, destination, present = network.source, network.destination, (relays >= 0) & exists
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

    def weakest(self, by_hop: Array) -> Array:
        """(lanes,) the least of the (hops, lanes) values over the hops that are used; 0 where there is no route."""
        if self.is_whole:
            return np.asarray(by_hop.min(axis=0))
        return np.where(self.used[0], np.where(self.used, by_hop, np.inf).min(axis=0), 0.0)

    def in_lanes(self, lanes: Array) -> "Route":
        senders, receivers = (
            tuple(node if isinstance(node, int) else node[lanes] for node in ends)
            for ends in (self.senders, self.receivers)
        )
        return Route(senders, receivers, self.used[:, lanes])
