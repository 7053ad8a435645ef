"""What relays and processes learn after a slot."""

from dataclasses import dataclass, field

from netsim.arrays import Array, lanes_first
from netsim.network.route import Route


@dataclass(frozen=True)
class Feedback:
    """What relays learn after a slot. It is the same whether or not the slot was active.

    Attributes:
        sinr: (lanes, hops) as the pilots showed it, linear.
        offered_rate: (lanes,) bit/s/Hz that the plan would carry for an active source.
    """

    replication: Array
    slot: Array
    sinr: Array
    offered_rate: Array
    _route: Route = field(repr=False)

    @property
    def relays(self) -> Array:
        """(lanes, hops - 1) the route's relays in order, padded with -1."""
        return lanes_first(self._route.relays)

    @property
    def forwarder(self) -> Array:
        """(lanes,) the one relay of a route of two hops, or -1."""
        return self._route.only_relay("feedback.forwarder", "feedback.relays")
