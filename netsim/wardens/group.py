"""The wardens that listen together in each lane, and what they expect to hear."""

import numpy as np

from netsim.arrays import Array
from netsim.channel.air import ANY_TIME
from netsim.channel.links import Links
from netsim.channel.measuring import Radiometers
from netsim.channel.symbols import SharedSymbols
from netsim.network.cover import Cover
from netsim.network.plan import Plan
from netsim.numerics.picking import pick_columns


class Group:
    """Arrays end in (listeners, lanes), and powers are over a warden's noise. Hops count from 1.

    Args:
        warden: their numbers; -1 marks an empty place, which is computed as warden 0 and hidden by `present`.
        engaged: which of them bind the budget.
    """

    def __init__(
        self, links: Links, plan: Plan, cover: Cover, warden: Array, engaged: Array, symbols: SharedSymbols | None
    ) -> None:
        self.symbols = symbols
        self.links, self.plan, self.cover, present = links, plan, cover, warden >= 0
        self.present = None if present.all() else present
        self.warden: Array = warden if self.present is None else warden * present
        self.engaged: Array = engaged if self.present is None else engaged & present
        self._radiometers: dict[int, Radiometers] = {}
        self.thresholds: dict[tuple[int, bytes], tuple[Array, Array]] = {}  # With the powers that they are for.
        self._mean_jamming: dict[int, Array] = {}

    def radiometers(self, hop: int) -> Radiometers:
        if hop not in self._radiometers:
            same_gains = next(iter(self._radiometers.values()), None)
            self._radiometers[hop] = Radiometers(self.links, hop, self.warden, self.symbols, same_gains)
        return self._radiometers[hop]

    def mean_jamming(self, hop: int) -> Array:
        """With a row for each who gives cover, at the top of the range of any redraw."""
        jamming = self.cover.jamming[hop - 1]
        if id(jamming) not in self._mean_jamming:
            self._mean_jamming[id(jamming)] = pick_columns(jamming, self.warden)
        return self._mean_jamming[id(jamming)]

    def faded_jamming(self, hop: int) -> Array:
        """The same after fading."""
        parts = filter(None, (self.plan.steady, self.plan.jamming[hop - 1]))
        return np.concatenate([part.power_mw[:, None] * self.radiometers(hop).gain(part.node) for part in parts])

    def mean_signal(self, hop: int, power_mw: Array) -> Array:
        """With a row for each flow, from the (hops, lanes) powers."""
        signal = self.plan.signal(hop, power_mw, None, ANY_TIME)
        return np.asarray(self.radiometers(hop).mean_gain(signal.node) * signal.power_mw[:, None])

    def faded_signal(self, hop: int, power_mw: Array) -> Array:
        """The same after fading."""
        signal = self.plan.signal(hop, power_mw, None, ANY_TIME)
        return np.asarray(self.radiometers(hop).gain(signal.node) * signal.power_mw[:, None])

    def amplitudes(self, hop: int, signal_mw: Array | None) -> Array:
        """Complex, with a row for each who gives cover, at the mean of any redraw; and for each signal at these powers."""
        assert self.symbols is not None
        network, on_air = self.cover.network, self.plan.steady_cover(ANY_TIME)
        on_air.append(self.plan.helpers_cover(hop, network, None, ANY_TIME))
        if signal_mw is not None:
            on_air.append(self.plan.signal(hop, signal_mw, None, ANY_TIME))
        parts = np.concatenate(
            [np.sqrt(each.power_mw)[:, None] * self.symbols.amplitude(each.node) for each in on_air], axis=1
        )
        return np.asarray(pick_columns(parts[0], self.warden) + 1j * pick_columns(parts[1], self.warden))

    def jamming_change(self, hop: int) -> Array:
        """With a row for each helper: by how much its mean jamming exceeds that of the hop before."""
        before, now = self.plan.jamming[hop - 2 : hop]
        if before is now:
            return np.zeros((0, *self.warden.shape))
        network = self.cover.network
        helpers = network.every_helper.repeat(self.warden.shape[1], axis=1)
        change_mw = (now.by_node(network.helpers) - before.by_node(network.helpers)) * network.redraw.mean
        return np.asarray(change_mw[:, None] * self.links.layout.mean_gain_to_wardens(helpers, self.warden))
