"""The faded gains of one slot."""

from collections.abc import Callable

import numpy as np

from netsim.arrays import Array
from netsim.channel.correlated import CorrelatedStream
from netsim.channel.layout import Layout
from netsim.channel.nodes import Node
from netsim.numerics.keyed import Draws, Stream
from netsim.numerics.units import from_db


class Links:
    """Fading is keyed by the pair of nodes, so a link is drawn only when read, and reads the same each time."""

    def __init__(self, layout: Layout, draws: Draws) -> None:
        self.layout, self.draws, self.channel = layout, draws, layout.channel
        self._values: dict[tuple[str, int, int], tuple[Array, Node, Node]] = {}

    def fade(self, a: Node, b: Node) -> Array:
        """The power gain of fading, with mean 1. What a node hears of itself does not fade."""
        fade = self._fade(a, b)
        return fade if self.channel.self_gain is None else np.where(np.equal(a, b), 1.0, fade)

    def phase(self, a: Node, b: Node) -> Array:
        """In radians: even, and independent of the gain and of other links."""
        channel = self.channel
        return link_phase(self.draws, channel.keys_of(a), channel.keys_of(b), channel.scenario.channel.correlation)

    def warden_noise(self, warden: Array) -> Array | float:
        """The noise power of these nodes in this slot, over the nominal one."""
        return noise_factor(self.draws, self.keys_of(warden), self.channel.scenario.wardens.noise_uncertainty_db)

    def gain(self, a: Node, b: Node) -> Array:
        """The mean gain times the fading."""
        return self._kept("gain", a, b, lambda: self.mean_gain(a, b) * self.fade(a, b))

    def mean_gain(self, a: Node, b: Node) -> Array:
        return self._kept("mean gain", a, b, lambda: self.layout.mean_gain(a, b))

    def keys_of(self, node: Node) -> Array:
        return self._kept("keys", node, 0, lambda: self.channel.keys_of(node))

    def gains(self, senders: Node, receivers: Node) -> Array:
        """(senders, receivers, lanes) the gain from each row of the one to each row of the other."""
        if np.ndim(receivers) < 2:
            return self.gain(senders, receivers).reshape(-1, 1, self.layout.lanes)
        rows = np.reshape(senders, (-1, 1, np.shape(senders)[-1] if np.ndim(senders) else 1))
        return self._kept(
            "gains", senders, receivers, lambda: self.layout.mean_gain(rows, receivers) * self.fade(rows, receivers)
        )

    def _kept(self, what: str, a: Node, b: Node, compute: Callable[[], Array]) -> Array:
        """Computed once for these very arrays of nodes, which must not change afterwards."""
        key = what, identity(a), identity(b)
        if key not in self._values:
            self._values[key] = compute(), a, b
        return self._values[key][0]

    def earlier(self, slots: int) -> "Links":
        """The same links, so many slots ago; with 0, a copy that has kept nothing."""
        return type(self)(self.layout, self.draws.earlier(slots))

    def _fade(self, a: Node, b: Node) -> Array:
        random = self._stream("fading", a, b)
        return self.channel.fading.each(a, b, lambda law: law.sample(random))

    def _stream(self, name: str, a: Node, b: Node) -> Stream:
        channel = self.channel
        return _link_stream(self.draws, name, self.keys_of(a), self.keys_of(b), channel.scenario.channel.correlation)


class SensedLinks(Links):
    """The gains as relays measure them: late, and with an error. `draws` are those of the slot of measuring."""

    def _fade(self, a: Node, b: Node) -> Array:
        keys, csi = self.channel.keys, self.channel.scenario.csi
        fade = Links(self.layout, self.draws.earlier(csi.delay_slots))._fade(a, b)
        if csi.error_db:
            fade = fade * from_db(csi.error_db * self.draws.stream("csi", keys[a], keys[b]).normal())
        return fade


def link_phase(draws: Draws, key_a: Array, key_b: Array, correlation: float) -> Array:
    return _link_stream(draws, "phase", key_a, key_b, correlation).uniform().astype(np.float32) * np.float32(2 * np.pi)


def noise_factor(draws: Draws, key: Array, doubt_db: float) -> Array | float:
    return from_db(doubt_db * (2 * draws.stream("noise level", key).uniform() - 1)) if doubt_db else 1.0


def _link_stream(draws: Draws, name: str, key_a: Array, key_b: Array, correlation: float) -> Stream:
    return CorrelatedStream(draws, name, key_a, key_b, correlation) if correlation else draws.stream(name, key_a, key_b)


def identity(node: Node) -> int:
    """A key for a node number or an array of them. Whoever uses it must keep the array alive."""
    return -1 - node if isinstance(node, int) else id(node)
