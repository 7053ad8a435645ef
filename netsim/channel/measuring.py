"""The radiometers of chosen wardens during one hop."""

from functools import cached_property

import numpy as np

from netsim.arrays import Array
from netsim.channel.links import Links, identity
from netsim.channel.nodes import Node
from netsim.channel.radiometer import MixedReading, Reading
from netsim.numerics.units import from_db


class Radiometers:
    """Their fading and noise are drawn once, so that the hop can be heard again with other things on the air.

    Args:
        warden: (listeners, lanes) warden numbers, from 0.
        same_gains: those of the same wardens in another hop of the slot.
    """

    def __init__(self, links: Links, hop: int, warden: Array, same_gains: "Radiometers | None" = None) -> None:
        self.links, self.hop, self.warden = links, hop, warden
        self._node = warden + links.channel.first_warden
        self._gains: dict[int, tuple[Array, Node]] = same_gains._gains if same_gains else {}

    def gain(self, node: Node) -> Array:
        """(rows, listeners, lanes) faded gains over the noise, from the node or nodes of a transmission."""
        if (key := identity(node)) not in self._gains:
            rows = node if isinstance(node, int) else node.reshape(-1, node.shape[-1])
            gain = self.links.layout.mean_gain_to_wardens(rows, self.warden)
            gain *= self.links.fade(rows if isinstance(rows, int) else rows[:, None], self._node)
            self._gains[key] = gain, node
        return self._gains[key][0]

    @cached_property
    def reading(self) -> Reading:
        channel, draws = self.links.channel, self.links.draws
        keys, doubt_db = np.take(channel.keys, self._node), channel.scenario.wardens.noise_uncertainty_db
        reading = channel.radiometer.draw(draws.stream(f"noise/{self.hop}", keys))
        if not doubt_db:
            return reading
        return MixedReading([(reading, from_db(doubt_db * (2 * draws.stream("noise level", keys).uniform() - 1)))])
