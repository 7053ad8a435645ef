from typing import Annotated

import numpy as np
from pydantic import Field

from netsim.arrays import Array, constant
from netsim.network.network import Network
from netsim.routing.base import Routing, relays_on
from netsim.routing.view import RouteView


class FixedPath(Routing):
    """The same path in every slot. While one of its nodes is switched off, there is no route.

    Args:
        path: names from the source to the destination, such as ["S", "R1", "R4", "D"].
    """

    remembers = False

    def __init__(self, path: Annotated[list[str], Field(min_length=2)]) -> None:
        self.path, self.hops = path, len(path) - 1

    def prepare(self, network: Network) -> None:
        self._relays = np.array(relays_on(self.path, network, "routing.path"), int)

    def route(self, view: RouteView) -> Array:
        return view.once_a_layout(self._in_every_lane)

    def _in_every_lane(self, view: RouteView) -> Array:
        return constant(np.broadcast_to(self._relays, (view.lanes, self.hops - 1)))
