"""Draws plans from the policy, and hears each again under fresh fading."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netsim.arrays import Array
from netsim.channel.air import ANY_TIME, Air, Transmission
from netsim.channel.links import Links
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes, lanes_that_fit
from netsim.engine.record import SlotRecord
from netsim.engine.setup import Setup
from netsim.numerics.keyed import Draws, derived_seed
from netsim.numerics.units import from_db
from netsim.wardens.base import WardenStrategy
from netsim.wardens.fusion import FusionCentre
from netsim.wardens.heard import Heard

_MOMENTS = 50  # A run is sampled at so many of its slots, whether or not it must go in order.


@dataclass(frozen=True)
class Replayable:
    """A slot that can be heard under any activity. Every relay is taken to forward, and users' processes are silent."""

    fusion: FusionCentre
    power_mw: Array

    @classmethod
    def of(cls, record: SlotRecord) -> "Replayable":
        return cls(record._conduct.fusion, record.power_mw.T)

    @property
    def draws(self) -> Draws:
        return self.fusion.links.draws

    @property
    def hops(self) -> range:
        return range(1, len(self.power_mw) + 1)

    def backed_off(self, backoff_db: float) -> "Replayable":
        return Replayable(self.fusion, self.power_mw * from_db(-backoff_db))

    def heard(self, strategy: WardenStrategy, hop: int, active: Array | bool) -> Heard:
        plan, airs = self.fusion.plan, []
        for number, cover in enumerate(self._cover[:hop], start=1):
            signal = plan.signal(number, self.power_mw, plan.route.used[number - 1] & active, ANY_TIME)
            airs.append(Air(number, *ANY_TIME, [*cover, signal] if np.any(active) else cover))
        return self.fusion.heard(strategy, hop, self.power_mw, airs)

    @cached_property
    def _cover(self) -> list[list[Transmission]]:
        plan, network = self.fusion.plan, self.fusion.cover.network
        return [
            [plan.helpers_cover(hop, network, self.draws, ANY_TIME), *plan.steady_cover(ANY_TIME)] for hop in self.hops
        ]


def sample_plans(setup: Setup, count: int, horizon: int, seed: int) -> Iterator[tuple[SlotRecord, Array]]:
    """Slots, and the lanes of each to use: one plan from each of `count` replications, spread over a run."""
    blind, most = dataclasses.replace(setup, strategy=None), lanes_that_fit(setup.network)
    for start in range(0, count, most):
        numbers = np.arange(start, min(start + most, count))
        moments = min(horizon, _MOMENTS)
        due = numbers * moments // count * horizon // moments
        if blind.remembers:
            engine = Engine(blind, Lanes.of(range(start, start + len(numbers))), seed)
            for slot in np.unique(due):
                engine.run(slot + 1 - engine.steps_done)
                yield engine.record, np.flatnonzero(due == slot)
        else:
            engine = Engine(blind, Lanes(numbers.astype(np.uint32), due.astype(np.uint32)), seed)
            engine.run(1)
            yield engine.record, np.arange(len(numbers))


@dataclass(frozen=True)
class HeldPlans:
    """Some plans, each spread over `copies` consecutive lanes, to be heard under fresh fading."""

    record: SlotRecord
    lanes: Array
    copies: int
    seed: int

    def replayable(self, step: int | None = None) -> Replayable:
        """Each lane is a replication of its own, in the plan's slot or at a step of a run."""
        repeated, own = self.lanes.repeat(self.copies), self.record._draws
        replication = own.replication[repeated] * self.copies + np.tile(
            np.arange(self.copies, dtype=np.uint32), len(self.lanes)
        )
        draws = Draws(self.seed, replication, own.slot[repeated] if step is None else np.full_like(replication, step))
        fusion = self.record._conduct.fusion
        links = Links(fusion.links.layout.in_lanes(repeated), draws)
        again = FusionCentre(links, fusion.plan.in_lanes(repeated), fusion.cover.in_lanes(repeated), [])
        return Replayable(again, self.record.power_mw.T.take(repeated, axis=1))


def held_plans(setup: Setup, plans: int, copies: int, horizon: int, seed: int) -> Iterator[HeldPlans]:
    at_once = max(2 * lanes_that_fit(setup.network) // copies, 1)
    for slot, lanes in sample_plans(setup, plans, horizon, seed):
        for start in range(0, len(lanes), at_once):
            yield HeldPlans(slot, lanes[start : start + at_once], copies, derived_seed(seed, "fading"))


def hear_plans(
    setup: Setup, strategy: WardenStrategy, plans: int, draws: int, horizon: int, seed: int
) -> Iterator[tuple[Heard, Heard]]:
    """Each hop silent and sending, with `draws` consecutive lanes a plan."""
    for held in held_plans(setup, plans, draws, horizon, seed):
        replayable = held.replayable()
        for hop in replayable.hops:
            yield replayable.heard(strategy, hop, False), replayable.heard(strategy, hop, True)
