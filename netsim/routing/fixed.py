from typing import Annotated

import numpy as np
from pydantic import Field

from netsim.arrays import Array, constant
from netsim.errors import InputError
from netsim.network.network import Network
from netsim.network.route import NO_RELAY
from netsim.routing.base import Routing, relays_on
from netsim.routing.view import RouteView

Path = Annotated[list[str], Field(min_length=2)]


class FixedPath(Routing):
    """The same path in every slot. While one of its nodes is switched off, there is no route.

    Args:
        path: names from the source to the destination, such as ["S", "R1", "R4", "D"]; or one such list for each flow.
    """

    remembers = False

    def __init__(self, path: Path | Annotated[list[Path], Field(min_length=1)]) -> None:
        self.path = path
        self._paths = [each for each in path if isinstance(each, list)] or [[*map(str, path)]]
        self.hops = max(map(len, self._paths)) - 1

    def prepare(self, network: Network) -> None:
        if len(self._paths) != len(network.sources):
            raise InputError(
                f"routing.path: it holds {len(self._paths)} path(s), and there are {len(network.sources)} flow(s). "
                "Give a list of names for each flow, in their order."
            )
        relays = relays_on(self._paths[(network.flow or 1) - 1], network, "routing.path")
        self._relays = np.array(relays + [NO_RELAY] * (self.hops - 1 - len(relays)), int)

    def route(self, view: RouteView) -> Array:
        return view.once_a_layout(self._in_every_lane)

    def _in_every_lane(self, view: RouteView) -> Array:
        return constant(np.broadcast_to(self._relays, (view.lanes, self.hops - 1)))
