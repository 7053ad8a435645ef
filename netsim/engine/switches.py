"""Which nodes take part in each lane."""

import numpy as np

from netsim.arrays import Array
from netsim.channel.placement import nodes_present
from netsim.network.network import Network
from netsim.numerics.keyed import Draws


class Switches:
    """Changes take effect when the next slot begins. Arrays are replaced and never written to, since records hold them."""

    def __init__(self, network: Network, draws: Draws) -> None:
        self._network, self.present = network, nodes_present(network, draws)
        self.on = self.available = self.present
        self.trust: Array = np.broadcast_to(1.0, (network.helpers, len(draws.slot)))
        self.blame: Array = np.broadcast_to(np.uint8(0), self.trust.shape)
        self._settled = self.on, self.trust

    def switch(self, node: int, on: Array | bool) -> None:
        if (self.on[node] != (wanted := self.present[node] & on)).any():
            self.on = self.on.copy()
            self.on[node] = wanted

    def settle(self) -> bool:
        """Work out who is available, and say whether that has changed."""
        if self._settled[0] is self.on and self._settled[1] is self.trust:
            return False
        network, available, self._settled = self._network, self.on.copy(), (self.on, self.trust)
        # Sources and destinations keep the score, and are never shut out themselves.
        suspects = min(*network.sources, *network.destinations)
        available[:suspects] &= self.trust[:suspects] >= network.scenario.trust.threshold
        changed = not np.array_equal(available, self.available)
        self.available = available
        return changed
