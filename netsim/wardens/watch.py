"""The wardens' side of one slot: who listens, and what they hear."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from netsim.arrays import Array, in_lanes
from netsim.channel.cover import Cover
from netsim.channel.layout import Layout
from netsim.channel.links import Links
from netsim.channel.listening import Listening
from netsim.channel.logbook import LogEntry
from netsim.channel.network import Network
from netsim.channel.plan import Plan
from netsim.errors import PartError
from netsim.physics.kernel import kernel
from netsim.physics.keyed import Draws
from netsim.wardens.base import WardenStrategy
from netsim.wardens.heard import Group, Heard, Outlook, Post


class Watch:
    """Fading and noise are drawn once, so the slot can be heard again at other powers or activity."""

    def __init__(self, links: Links, plan: Plan, cover: Cover, log: list[LogEntry]) -> None:
        self._links, self._plan, self._cover, self._log = links, plan, cover, log
        self._network = cover.network
        self._default_groups: dict[int, Group] = {}
        self._listenings: dict[tuple[int, str], Listening] = {}

    def heard(self, strategy: WardenStrategy, hop: int, power_mw: Array, sent: Sequence[Array]) -> Heard:
        """What a strategy gets on hop 1 or 2, given each hop's power and where its sender transmitted."""
        post = partial(self._post, strategy.knows_fading, power_mw, sent)
        chosen = None
        if type(strategy).choose_group is not WardenStrategy.choose_group:
            chosen = strategy.choose_group(Outlook(post(hop, "all", self.everyone(hop)[1])))
        if chosen is None:
            return Heard(post(hop, f"hop {hop}", self._default_group(hop)))
        warden = _checked_group(chosen, self._network, len(self._plan.forwarder), strategy)
        return Heard(post(hop, f"hop {hop}", Group.padded(warden, self._engaged(hop, warden))))

    def again(self, lanes: Array, draws: Draws) -> "Watch":
        """The plans of these lanes, under other fading and noise."""
        plan, old = in_lanes(self._plan, lanes), self._cover
        cover = Cover(self._network, in_lanes(old.exposure, lanes), plan.jam_mw, in_lanes(old.limits, lanes))
        return Watch(
            Links(Layout(self._network, self._links.layout.positions.take(lanes, axis=-1), draws), draws),
            plan,
            cover,
            [],
        )

    def everyone(self, hop: int) -> tuple[Listening, Group]:
        """Every warden's ear, and which of them bind the budget."""
        warden = np.arange(self._network.wardens)[:, None].repeat(len(self._plan.forwarder), axis=1)
        return self._listening(hop, "all", warden), Group(warden, self._engaged(hop, warden))

    def _post(
        self, knows_fading: bool, power_mw: Array, sent: Sequence[Array], hop: int, use: str, group: Group
    ) -> Post:
        listening = self._listening(hop, use, group.warden)
        earlier = partial(self._post, knows_fading, power_mw, sent, 1, use, group)
        return Post(listening, group, power_mw[hop - 1], sent[hop - 1], knows_fading, self._log, earlier)

    def _listening(self, hop: int, use: str, warden: Array) -> Listening:
        kept = self._listenings.get((hop, use))
        if kept is None or not (kept.warden is warden or np.array_equal(kept.warden, warden)):
            kept = self._listenings[hop, use] = Listening(self._links, self._plan, self._cover, hop, warden)
        return kept

    def _engaged(self, hop: int, warden: Array) -> Array:
        binding = self._network.groups.T.take(self._cover.limits.group[hop - 1], axis=1)
        return np.asarray((warden[:, None] == binding).any(axis=1))

    def _default_group(self, hop: int) -> Group:
        if hop not in self._default_groups:
            network, limits = self._network, self._cover.limits
            filled = _fill_up(limits.group[hop - 1], limits.alone_mw[hop - 1], network.groups, network.larger_groups)
            self._default_groups[hop] = Group.padded(*filled)
        return self._default_groups[hop]


def _checked_group(chosen: object, network: Network, lanes: int, strategy: WardenStrategy) -> Array:
    warden = np.asarray(chosen)
    allowed = warden.dtype.kind in "iu" and warden.ndim == 2 and len(warden) == lanes and warden.size > 0
    if allowed and ((warden >= -1) & (warden < network.wardens)).all():
        row = warden[:, 0]
        for column in warden.T[1:]:
            row = np.where((row >= 0) & (column >= 0), network.larger_groups[row, column], row)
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
