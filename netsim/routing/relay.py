import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.network.network import Network
from netsim.network.route import NO_ROUTE
from netsim.numerics.kernel import kernel
from netsim.routing.base import Routing
from netsim.routing.view import RouteView


class HighestBidder(Routing):
    """Two hops, through the relay that bids highest. The lower number wins a tie."""

    hops, uses_bids, remembers = 2, True, False

    def prepare(self, network: Network) -> None:
        if not network.relays:
            raise InputError('routing = "relay": there is no relay. Add one, or set routing = "direct".')

    def route(self, view: RouteView) -> Array:
        return _elect(view.bids.T, view.available.T)[:, None]


@kernel
def _elect(bids: Array, available: Array) -> Array:
    relays, lanes = bids.shape
    winner, best = np.full(lanes, NO_ROUTE), np.full(lanes, -np.inf)
    for relay in range(relays):
        bid, free = bids[relay], available[relay]
        for lane in range(lanes):
            wins = free[lane] & ((bid[lane] > best[lane]) | (winner[lane] < 0))
            winner[lane] = relay if wins else winner[lane]
            best[lane] = bid[lane] if wins else best[lane]
    return winner
