"""The wardens' side of one slot: which of them listen, and what a strategy is told."""

from collections.abc import Sequence

import numpy as np

from netsim.arrays import Array
from netsim.channel.air import Audible
from netsim.channel.links import Links
from netsim.channel.symbols import SharedSymbols
from netsim.errors import PartError
from netsim.network.cover import Cover
from netsim.network.lane_view import LogEntry
from netsim.network.network import Network
from netsim.network.plan import Plan
from netsim.numerics.kernel import kernel
from netsim.wardens.base import WardenStrategy
from netsim.wardens.group import Group
from netsim.wardens.heard import Heard, Outlook


class FusionCentre:
    """Groups are kept, with their fading and noise, so that the slot can be heard again with other things on the air."""

    def __init__(self, links: Links, plan: Plan, cover: Cover, log: list[LogEntry]) -> None:
        self.links, self.plan, self.cover, self._log = links, plan, cover, log
        self._network = cover.network
        self._symbols = SharedSymbols(links) if cover.network.shares_symbols else None
        self._groups: dict[tuple[int, str], Group] = {}
        self._chosen: dict[int, Array] = {}

    def heard(self, strategy: WardenStrategy, hop: int, power_mw: Array, airs: Sequence[Audible]) -> Heard:
        """What a strategy gets on a hop, given each hop's power and what has been on the air up to this one."""
        told, chosen = (hop, power_mw, airs, strategy.knows_fading, self._log), None
        if type(strategy).choose_group is not WardenStrategy.choose_group:
            chosen = strategy.choose_group(Outlook(self.everyone(hop), *told))
        if chosen is None:
            return Heard(self._default_group(hop), *told)
        if hop not in self._chosen or not np.array_equal(self._chosen[hop], chosen):
            warden = _checked_group(chosen, self._network, power_mw.shape[1], strategy)
            self._chosen[hop], self._groups[hop, "chosen"] = warden.T, self._group(warden, self._engaged(hop, warden))
        return Heard(self._groups[hop, "chosen"], *told)

    def everyone(self, hop: int) -> Group:
        if (hop, "all") not in self._groups:
            warden = np.arange(self._network.wardens)[:, None].repeat(self.links.layout.lanes, axis=1)
            self._groups[hop, "all"] = self._group(warden, self._engaged(hop, warden))
        return self._groups[hop, "all"]

    def _default_group(self, hop: int) -> Group:
        if (hop, "default") not in self._groups:
            network, limits = self._network, self.cover.limits
            filled = _fill_up(limits.group[hop - 1], limits.alone_mw[hop - 1], network.groups, network.larger_groups)
            self._groups[hop, "default"] = self._group(*filled)
        return self._groups[hop, "default"]

    def _group(self, warden: Array, engaged: Array) -> Group:
        return Group(self.links, self.plan, self.cover, warden, engaged, self._symbols)

    def _engaged(self, hop: int, warden: Array) -> Array:
        binding = self._network.groups.T.take(self.cover.limits.group[hop - 1], axis=1)
        return np.asarray((warden[:, None] == binding).any(axis=1))


def _checked_group(chosen: object, network: Network, lanes: int, strategy: WardenStrategy) -> Array:
    warden = np.asarray(chosen)
    allowed = warden.dtype.kind in "iu" and warden.ndim == 2 and len(warden) == lanes and warden.size > 0
    if allowed and ((warden >= -1) & (warden < network.wardens)).all():
        row = warden[:, 0].astype(np.int64)
        for column in warden.T[1:]:
            row = np.where(
                (row >= 0) & (column >= 0), network.larger_groups.take(row * network.wardens + column, mode="clip"), row
            )
        if (row >= 0).all():
            return np.array(warden.T, np.int64, order="C")
    raise PartError(
        f"{type(strategy).__name__}.choose_group must return whole numbers from 0 to {network.wardens - 1} of "
        f"shape ({lanes}, at most {network.colluding}): different wardens that may collude."
    )


@kernel
def _fill_up(binding: Array, alone_mw: Array, groups: Array, larger: Array) -> tuple[Array, Array]:
    """The binding group, filled up with the wardens that would do best alone and may join it."""
    wardens, lanes = alone_mw.shape
    most = groups.shape[1]
    chosen, engaged = np.empty((most, lanes), np.int64), np.empty((most, lanes), np.bool_)
    rows, best, best_mw, offer_mw = (binding.copy(), np.empty(lanes, np.int64), np.empty(lanes), np.empty(lanes))
    # Look-ups and choices are in loops of their own, which the compiler then turns into branch-free code.
    for place in range(most):
        members, bound, taken = groups[:, place].copy(), engaged[place], chosen[place]
        for lane in range(lanes):
            taken[lane] = members[np.uint32(binding[lane])]
        for lane in range(lanes):
            bound[lane] = taken[lane] >= 0
        if place == 0:
            continue
        best_mw.fill(np.inf)
        best.fill(-1)
        for warden in range(wardens):
            barred, own_mw = np.where(larger[:, warden] >= 0, 0.0, np.inf), alone_mw[warden]
            for lane in range(lanes):
                offer_mw[lane] = own_mw[lane] + barred[np.uint32(rows[lane])]
            for lane in range(lanes):
                best[lane] += (warden - best[lane]) * (offer_mw[lane] < best_mw[lane])
                best_mw[lane] = min(offer_mw[lane], best_mw[lane])
        for lane in range(lanes):
            taken[lane] += (best[lane] + 1) * (taken[lane] < 0)
        for lane in range(lanes if place < most - 1 else 0):
            if not bound[lane] and best[lane] >= 0:
                rows[lane] = larger[rows[lane], best[lane]]
    return chosen, engaged
