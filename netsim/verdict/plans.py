"""Plans that were taken from a run, and can be heard again at other powers and under fresh fading."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from netsim.arrays import Array, in_order_sum
from netsim.caching import cached_property
from netsim.channel.air import ANY_TIME, Air, Transmission
from netsim.channel.links import Links
from netsim.channel.positions import Positions
from netsim.detection.budget import Limits
from netsim.engine.record import SlotRecord
from netsim.network.backoff import Backoff, backed_off_mw, safe_db
from netsim.network.cover import Cover
from netsim.network.network import Network
from netsim.network.pilots import Pilots
from netsim.network.plan import Jamming, Plan
from netsim.network.powers import sent_at
from netsim.network.route import Route, Routes
from netsim.network.traits import Traits
from netsim.numerics.keyed import Draws
from netsim.numerics.units import from_db
from netsim.wardens.base import WardenStrategy
from netsim.wardens.fusion import FusionCentre
from netsim.wardens.heard import Heard


class _Facts(NamedTuple):
    """The last axis of every array is the plan."""

    replication: Array
    slot: Array
    limits: Limits  # As the wardens would work them out.
    traits: tuple[Traits, Traits]  # With the hops as calculated, and matched.
    calculated_mw: Array
    true_share: Array  # Of the budget, what the jamming really sent allows.
    pilots: Pilots
    forwarded: Array  # (flows, plans)


@dataclass(frozen=True)
class Plans:
    """Powers are (hops, plans). Positions are not kept: they follow from the seed, the replication and the slot."""

    network: Network
    seed: int
    plan: Plan
    facts: _Facts
    _latest_budget_mw: dict[tuple[Backoff, ...], Array] = field(default_factory=dict)

    @classmethod
    def of(cls, record: SlotRecord, lanes: Array) -> "Plans":
        conduct, draws = record._conduct, record._draws
        powers, drops = conduct.agreement, conduct.drops
        facts = _Facts(
            draws.replication[lanes],
            draws.slot[lanes],
            Limits(*(values[..., lanes] for values in conduct.fusion.cover.limits)),
            (powers.traits(False, lanes), powers.traits(True, lanes)),
            powers.calculated_mw[:, lanes],
            (powers.budget_under_mw(conduct.cover) / powers.budget_mw)[:, lanes],
            Pilots(*(values[..., lanes] for values in powers.pilots)),
            np.ones((len(record.network.sources), len(lanes)), bool)
            if drops is None
            else np.asarray(~drops[..., lanes].any(axis=0)),
        )
        return cls(record.network, draws.seed, conduct.plan.in_lanes(lanes), facts)

    @classmethod
    def joined(cls, parts: Sequence["Plans"]) -> "Plans":
        network, plans = parts[0].network, [part.plan for part in parts]
        relays = np.concatenate([plan.routes.relays for plan in plans], axis=-1).swapaxes(0, 1)
        exists = np.concatenate([plan.routes.used_by_flow[0] for plan in plans], axis=-1)
        routes = Routes(tuple(map(Route.through, network.flows, relays, exists)))
        shares = [plan.shares for plan in plans if plan.shares is not None]
        if all(hop is plan.jamming[0] for plan in plans for hop in plan.jamming):
            jamming = (_joined_jamming([plan.jamming[0] for plan in plans]),) * network.hops
        else:
            jamming = tuple(_joined_jamming([plan.jamming[hop] for plan in plans]) for hop in range(network.hops))
        steady = [plan.steady for plan in plans if plan.steady]
        facts = _each_array(lambda *arrays: np.concatenate(arrays, axis=-1), *(part.facts for part in parts))
        plan = Plan(
            routes,
            jamming,
            _joined_jamming(steady) if steady else None,
            np.concatenate(shares, axis=-1) if shares else None,
        )
        return cls(network, parts[0].seed, plan, facts)

    def __len__(self) -> int:
        return len(self.facts.slot)

    def __getitem__(self, chosen: Array) -> "Plans":
        facts = _each_array(lambda values: values.take(chosen, axis=-1), self.facts)
        return Plans(self.network, self.seed, self.plan.in_lanes(chosen), facts)

    @property
    def used(self) -> Array:
        return self.plan.routes.used

    def traits(self, matched: bool) -> Traits:
        return self.facts.traits[matched]

    def budget_mw(self, backoffs: Sequence[Backoff]) -> Array:
        if not backoffs:
            return self.facts.calculated_mw
        if (key := tuple(backoffs)) not in self._latest_budget_mw:
            self._latest_budget_mw.clear()
            self._latest_budget_mw[key] = backed_off_mw(backoffs, self.traits, self.network.sender_cap_mw)
        return self._latest_budget_mw[key]

    def sent_mw(self, backoffs: Sequence[Backoff]) -> Array:
        return sent_at(self.network, lambda: self.budget_mw(backoffs), self.plan.routes)

    def exposed(self, backoffs: Sequence[Backoff]) -> Array:
        above = self.sent_mw(backoffs) > self.budget_mw(backoffs) * self.facts.true_share
        return np.asarray((above & self.used).any(axis=0))

    def weakest_sinr(self, power_mw: Array) -> Array:
        """(flows, plans)"""
        return self.plan.routes.weakest(self.facts.pilots.sinr(power_mw))

    def rate(self, power_mw: Array) -> Array:
        return in_order_sum(self.network.rate(self.weakest_sinr(power_mw)) * self.facts.forwarded)

    def safe(self, power_mw: Array, window_slots: int) -> Array:
        """Whether the power is so low that, by calculation, no test on the energies can break the promise."""
        levels_mw = (traits.base_mw * from_db(-safe_db(traits, window_slots)) for traits in self.facts.traits)
        return np.asarray(
            np.any([((power_mw <= mw * (1 + 1e-9)) | ~self.used).all(axis=0) for mw in levels_mw], axis=0)
        )


class HeldPlans:
    """Each plan in `copies` consecutive lanes. A lane is a replication of its own, numbered from `first`."""

    def __init__(self, plans: Plans, copies: int, seed: int, first: int = 0) -> None:
        network, facts = plans.network, plans.facts
        drawn = Draws(plans.seed, facts.replication, facts.slot)
        positions = Positions(network, drawn)
        positions.advance(drawn, network.slot_interval_s)
        true, self._lanes = positions.true, np.arange(len(plans)).repeat(copies)
        cover = Cover.of(network, plans.plan, true.to_wardens, true.to_wardens, facts.limits)
        self._layout, self._plan = true.in_lanes(self._lanes), plans.plan.in_lanes(self._lanes)
        self._cover = replace(cover.in_lanes(self._lanes), copies=copies)
        self._draws = Draws(seed, np.arange(first, first + len(self._lanes), dtype=np.uint32), facts.slot[self._lanes])

    def replayable(self, power_mw: Array, step: int | None = None) -> "Replayable":
        """In each plan's own slot, or at a step of a run."""
        draws = self._draws if step is None else self._draws.at_slot(step)
        fusion = FusionCentre(Links(self._layout, draws), self._plan, self._cover, [])
        return Replayable(fusion, power_mw.take(self._lanes, axis=1))


@dataclass(frozen=True)
class Replayable:
    """A slot that can be heard under any activity. All flows send, every relay forwards, and processes are silent."""

    fusion: FusionCentre
    power_mw: Array

    @property
    def draws(self) -> Draws:
        return self.fusion.links.draws

    @property
    def hops(self) -> range:
        return range(1, len(self.power_mw) + 1)

    def heard(self, strategy: WardenStrategy, hop: int, active: Array | bool) -> Heard:
        return self.fusion.heard(strategy, hop, self.power_mw, self.airs(hop, active))

    def airs(self, hop: int, active: Array | bool) -> list[Air]:
        """Of the hops up to this one."""
        plan, airs = self.fusion.plan, []
        for number, cover in enumerate(self._cover[:hop], start=1):
            signal = plan.signal(number, self.power_mw, plan.routes.used_by_flow[number - 1] & active, ANY_TIME)
            airs.append(Air(number, *ANY_TIME, [*cover, signal] if np.any(active) else cover))
        return airs

    @cached_property
    def _cover(self) -> list[list[Transmission]]:
        plan, network = self.fusion.plan, self.fusion.cover.network
        return [
            [plan.helpers_cover(hop, network, self.draws, ANY_TIME), *plan.steady_cover(ANY_TIME)] for hop in self.hops
        ]


def _joined_jamming(parts: Sequence[Jamming]) -> Jamming:
    rows = max(len(part.node) for part in parts)
    padded = ([np.pad(values, ((0, rows - len(values)), (0, 0))) for values in part] for part in parts)
    return Jamming(*(np.concatenate(arrays, axis=1) for arrays in zip(*padded, strict=True)))


def _each_array(function: Callable[..., Array], *nests: Any) -> Any:
    """Apply a function to the arrays that stand at the same place in some nested tuples."""
    if isinstance(nests[0], np.ndarray):
        return function(*nests)
    parts = (_each_array(function, *alike) for alike in zip(*nests, strict=True))
    return getattr(nests[0], "_make", tuple)(parts)
