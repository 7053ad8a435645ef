import numpy as np

from netsim.arrays import Array
from netsim.routing.base import Routing
from netsim.routing.view import RouteView


class Direct(Routing):
    """One hop, from the source to the destination. Helpers only jam."""

    hops, remembers = 1, False

    def route(self, view: RouteView) -> Array:
        return np.zeros((view.lanes, 0), int)
