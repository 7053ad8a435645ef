"""What relays and processes learn after a slot."""

from dataclasses import dataclass, field

from netsim.arrays import Array, lanes_first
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

    @property
    def relays(self) -> Array:
        """(lanes, hops - 1) the route's relays in order, padded with -1. Those of further flows follow."""
        return lanes_first(self._routes.relays.swapaxes(0, 1).reshape(-1, len(self.slot)))

    @property
    def forwarder(self) -> Array:
        """(lanes,) the one relay of a route of two hops, or -1."""
        return self._routes.only("feedback.forwarder", "feedback.relays").only_relay(
            "feedback.forwarder", "feedback.relays"
        )
