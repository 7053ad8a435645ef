"""The wardens that listen together in each lane, and what they expect to hear."""

from collections.abc import Callable

import numpy as np

from netsim.arrays import Array
from netsim.channel.air import ANY_TIME
from netsim.channel.links import Links
from netsim.channel.measuring import Radiometers
from netsim.channel.symbols import SharedSymbols
from netsim.network.cover import Cover
from netsim.network.plan import Plan
from netsim.numerics.picking import pick_columns


def _once_for_each_cover(method: Callable[["Group", int], Array]) -> Callable[["Group", int], Array]:
    """Hops with the same jamming share the value, and so do all hearings of the slot."""

    def kept(group: "Group", hop: int) -> Array:
        key = method, id(group.cover.jamming[hop - 1])
        if key not in group._by_cover:
            group._by_cover[key] = method(group, hop)
        return group._by_cover[key]

    return kept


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
        self._thresholds: dict[tuple[int, bytes], tuple[Array, Array]] = {}  # With the powers that they are for.
        self._by_cover: dict[tuple[object, int], Array] = {}

    def radiometers(self, hop: int) -> Radiometers:
        if hop not in self._radiometers:
            same_gains = next(iter(self._radiometers.values()), None)
            self._radiometers[hop] = Radiometers(self.links, hop, self.warden, self.symbols, same_gains)
        return self._radiometers[hop]

    @_once_for_each_cover
    def mean_jamming(self, hop: int) -> Array:
        """With a row for each who gives cover, at the top of the range of any redraw."""
        return pick_columns(self.cover.jamming[hop - 1], self.warden)

    @_once_for_each_cover
    def faded_jamming(self, hop: int) -> Array:
        """The same after fading."""
        parts = filter(None, (self.plan.steady, self.plan.jamming[hop - 1]))
        faded = [part.power_mw[:, None] * self.radiometers(hop).gain(part.node) for part in parts]
        return faded[0] if len(faded) == 1 else np.concatenate(faded)

    @_once_for_each_cover
    def silent_mean(self, hop: int) -> Array:
        return self.cover.network.energy_model.mean(self.mean_jamming(hop))

    @_once_for_each_cover
    def silent_variance(self, hop: int) -> Array:
        return self.cover.network.energy_model.variance(self.mean_jamming(hop))

    def best_threshold(self, hop: int, power_mw: Array, signal: Array, members: Array) -> Array:
        """On the members' summed energy. A probe hears each plan many times, silent and sending, and finds it once."""
        budget, copies = self.cover.network.budget, self.cover.copies
        if not copies:
            return budget.threshold(self.mean_jamming(hop), signal, members)
        key = hop, members.tobytes()
        if key not in self._thresholds or self._thresholds[key][0] is not power_mw:
            alike = all((each[:, ::copies].repeat(copies, axis=1) == each).all() for each in (members, self.warden))
            step = copies if alike else 1
            distinct = (np.ascontiguousarray(each[..., ::step]) for each in (self.mean_jamming(hop), signal, members))
            self._thresholds[key] = power_mw, budget.threshold(*distinct).repeat(step)
        return self._thresholds[key][1]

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
