"""The radiometers of chosen wardens during one hop."""

from netsim.arrays import Array
from netsim.caching import cached_property
from netsim.channel.links import Links, identity
from netsim.channel.nodes import Node
from netsim.channel.radiometer import MixedReading, Reading
from netsim.channel.symbols import SharedSymbols
from netsim.numerics.keyed import Stream
from netsim.numerics.picking import pick

_ByNode = dict[int, tuple[Array, Node]]


class Radiometers:
    """Their fading and noise are drawn once, so that the hop can be heard again with other things on the air.

    Args:
        warden: (listeners, lanes) warden numbers, from 0.
        symbols: the slot at every warden, if they hear the same Gaussian symbols.
        same_gains: those of the same wardens in another hop of the slot.
    """

    def __init__(
        self,
        links: Links,
        hop: int,
        warden: Array,
        symbols: SharedSymbols | None,
        same_gains: "Radiometers | None" = None,
    ) -> None:
        self.links, self.hop, self.warden, self.symbols = links, hop, warden, symbols
        self._node = warden + links.channel.first_warden
        self._mean_gains: _ByNode = same_gains._mean_gains if same_gains else {}
        self._gains: _ByNode = same_gains._gains if same_gains else {}

    def mean_gain(self, node: Node) -> Array:
        """(rows, listeners, lanes) over the noise, from the node or nodes of a transmission."""
        if (key := identity(node)) not in self._mean_gains:
            self._mean_gains[key] = self.links.layout.mean_gain_to_wardens(_as_rows(node), self.warden), node
        return self._mean_gains[key][0]

    def gain(self, node: Node) -> Array:
        """The same after fading."""
        if (key := identity(node)) not in self._gains:
            rows = _as_rows(node)
            fade = self.links.fade(rows if isinstance(rows, int) else rows[:, None], self._node)
            self._gains[key] = self.mean_gain(node) * fade, node
        return self._gains[key][0]

    @cached_property
    def reading(self) -> Reading:
        reading = self.links.channel.radiometer.draw(self._random)
        noise = self.links.warden_noise(self._node)
        return reading if isinstance(noise, float) else MixedReading([(reading, noise)])

    def energy_of_symbols(self, amplitudes: Array) -> Array:
        """(listeners, lanes), from amplitudes as `SharedSymbols.energy` takes them."""
        assert self.symbols is not None
        energy = pick(self.symbols.energy(self.hop, amplitudes), self.warden)
        radiometer = self.links.channel.radiometer
        return (
            radiometer.with_impulses(energy, self.links.warden_noise(self._node), self._random)
            if radiometer.impulses
            else energy
        )

    @property
    def _random(self) -> Stream:
        return self.links.draws.stream(f"noise/{self.hop}", self.links.keys_of(self._node))


def _as_rows(node: Node) -> Node:
    return node if isinstance(node, int) else node.reshape(-1, node.shape[-1])
