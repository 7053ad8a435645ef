"""The faded gains of one slot."""

from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array
from netsim.channel.layout import Layout, Nodes
from netsim.physics.correlated import CorrelatedStream
from netsim.physics.keyed import Draws
from netsim.physics.units import from_db


@dataclass(frozen=True)
class Links:
    """Fading is keyed by the pair of nodes, so a link is drawn only when read, and reads the same each time."""

    layout: Layout
    draws: Draws

    def fade(self, a: Nodes, b: Nodes) -> Array:
        network = self.layout.network
        keys, correlation = (network.keys.take(a), network.keys.take(b)), network.scenario.channel.correlation
        random = (
            CorrelatedStream(self.draws, "fading", *keys, correlation)
            if correlation
            else self.draws.stream("fading", *keys)
        )
        return network.parts.fading.sample(random)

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


@dataclass(frozen=True)
class SensedLinks(Links):
    """The gains as relays measure them: late, and with an error. `draws` are those of the slot of measuring."""

    def fade(self, a: Nodes, b: Nodes) -> Array:
        network = self.layout.network
        csi = network.scenario.csi
        fade = Links(self.layout, self.draws.earlier(csi.delay_slots)).fade(a, b)
        if csi.error_db:
            fade = fade * from_db(csi.error_db * self.draws.stream("csi", network.keys[a], network.keys[b]).normal())
        return fade
