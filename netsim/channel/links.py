"""The faded gains of one slot."""

from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array
from netsim.channel.layout import Layout, Nodes
from netsim.physics.keyed import Draws


@dataclass(frozen=True)
class Links:
    """Fading is keyed by the pair of nodes, so a link is drawn only when read, and reads the same each time."""

    layout: Layout
    draws: Draws

    def fade(self, a: Nodes, b: Nodes) -> Array:
        network = self.layout.network
        return network.fading.sample(self.draws.stream("fading", network.keys[a], network.keys[b]))

    def gain(self, helper: Nodes, node: Nodes) -> Array:
        gain: Array = self.layout.mean_gain(helper, node) * self.fade(helper, node)
        return gain

    def redrawn(self, hop: int, jammer: Array, power: Array) -> Array:
        """What each jammer makes of its planned power in this hop."""
        network = self.layout.network
        if not network.redraw.range_db:
            return power
        return np.asarray(
            power * network.redraw.factor(self.draws.stream(f"redraw/{hop}", network.keys[jammer]).uniform())
        )
