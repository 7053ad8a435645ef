"""Draws plans from the policy, and hears each again under fresh fading."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes, lanes_that_fit
from netsim.engine.medium import Slot
from netsim.engine.setup import Setup
from netsim.physics.keyed import Draws, derived_seed
from netsim.physics.units import from_db
from netsim.wardens.base import WardenStrategy
from netsim.wardens.heard import Heard
from netsim.wardens.watch import Watch

_MOMENTS = 50  # A run is sampled at so many of its slots, whether or not it must go in order.


@dataclass(frozen=True)
class Replayable:
    """A slot that can be heard under any activity. On hop 2 the forwarder is taken to send."""

    watch: Watch
    draws: Draws
    power_mw: Array
    can_send: Array

    @classmethod
    def of(cls, slot: Slot) -> "Replayable":
        return cls(slot.watch, slot.links.draws, slot.power_mw, slot.has_forwarder)

    def backed_off(self, backoff_db: float) -> "Replayable":
        return dataclasses.replace(self, power_mw=self.power_mw * from_db(-backoff_db))

    def heard(self, strategy: WardenStrategy, hop: int, active: Array | bool) -> Heard:
        return self.watch.heard(strategy, hop, self.power_mw, (self.can_send & active,) * 2)


def sample_plans(setup: Setup, count: int, horizon: int, seed: int) -> Iterator[tuple[Slot, Array]]:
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
                yield engine.medium.slot, np.flatnonzero(due == slot)
        else:
            engine = Engine(blind, Lanes(numbers.astype(np.uint32), due.astype(np.uint32)), seed)
            engine.run(1)
            yield engine.medium.slot, np.arange(len(numbers))


@dataclass(frozen=True)
class HeldPlans:
    """Some plans, each spread over `copies` consecutive lanes, to be heard under fresh fading."""

    slot: Slot
    lanes: Array
    copies: int
    seed: int

    def replayable(self, step: int | None = None) -> Replayable:
        """Each lane is a replication of its own, in the plan's slot or at a step of a run."""
        repeated, own = self.lanes.repeat(self.copies), self.slot.links.draws
        replication = own.replication[repeated] * self.copies + np.tile(
            np.arange(self.copies, dtype=np.uint32), len(self.lanes)
        )
        draws = Draws(self.seed, replication, own.slot[repeated] if step is None else np.full_like(replication, step))
        power_mw = self.slot.power_mw.take(repeated, axis=1)
        return Replayable(self.slot.watch.again(repeated, draws), draws, power_mw, self.slot.has_forwarder[repeated])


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
        for hop in (1, 2):
            yield replayable.heard(strategy, hop, False), replayable.heard(strategy, hop, True)
