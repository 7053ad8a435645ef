"""Many plans of a policy, from replications that no run uses, and from every part of a run's length."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from netsim.arrays import Array
from netsim.detection.budget import ExactBudget
from netsim.engine.design import Design
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes, lanes_that_fit
from netsim.engine.setup import Setup
from netsim.network.backoff import Backoff
from netsim.numerics.spreading import spread_over
from netsim.policies.base import Planner
from netsim.verdict.plans import Plans

PLANS = 32_768
_STRETCH, _MOST_SLOTS_IN_ORDER = 8, 400_000


@dataclass(frozen=True)
class Sample:
    """Plans to be heard, each with the plan that came before it, and the (hops, plans) powers of both."""

    plans: Plans
    power_mw: Array
    before: Plans
    power_before_mw: Array

    def __len__(self) -> int:
        return len(self.plans)

    def __getitem__(self, chosen: Array) -> "Sample":
        return Sample(
            self.plans[chosen], self.power_mw[:, chosen], self.before[chosen], self.power_before_mw[:, chosen]
        )


@dataclass(frozen=True)
class Pool:
    """A stretch of consecutive slots from each of some replications."""

    plans: Plans
    stretch: int

    @classmethod
    def drawn(cls, setup: Setup, backoffs: Sequence[Backoff], horizon: int, seed: int) -> "Pool":
        """The same slots whether or not a part remembers."""
        blind = replace(setup.for_plans(), design=Design(backoffs=tuple(backoffs)))
        slow = isinstance(setup.network.budget, ExactBudget) or isinstance(setup.policy, Planner)
        size = min(PLANS // 4 if slow else PLANS, 32 * lanes_that_fit(setup.network))
        replications = max(min(size // min(horizon, _STRETCH), _MOST_SLOTS_IN_ORDER // horizon), size // 32, 1)
        stretch = min(size // replications, horizon)
        start = spread_over(horizon, np.arange(replications))
        slots = (start[:, None] + np.arange(stretch)) % horizon
        plans = Plans.joined(list((_in_order if blind.remembers else _at_once)(blind, slots, seed)))
        replication = plans.facts.replication.astype(np.int64)
        return cls(plans[np.lexsort(((plans.facts.slot - start[replication]) % horizon, replication))], stretch)

    def same_plans(self, other: "Pool") -> bool:
        mine, theirs = self.plans.facts, other.plans.facts
        return np.array_equal(mine.calculated_mw, theirs.calculated_mw) and np.array_equal(mine.pilots, theirs.pilots)

    def shares(self, backoffs: Sequence[Backoff]) -> Array:
        """(2, plans) each plan's share of the slots that send a signal, and of the bits. Exposed slots never count."""
        sends = self.plans.used[0] & ~self.plans.exposed(backoffs)
        weights = np.stack([sends, sends * self.plans.rate(self.plans.sent_mw(backoffs))])
        return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300))

    def sample(self, chosen: Array, power_mw: Array) -> Sample:
        """From the whole pool's powers."""
        before = chosen - chosen % self.stretch + (chosen - 1) % self.stretch
        return Sample(self.plans[chosen], power_mw[:, chosen], self.plans[before], power_mw[:, before])


def draw_by_share(expected: Array, seed: int) -> Array:
    """Numbers of plans: each as often as expected, rounded up or down at random."""
    order = np.random.default_rng(seed).permutation(len(expected))
    ends = np.cumsum(expected[order])
    return np.asarray(order[np.searchsorted(ends, np.arange(0.5, ends[-1]))])


def _at_once(setup: Setup, slots: Array, seed: int) -> Iterator[Plans]:
    replication = np.arange(len(slots), dtype=np.uint32).repeat(slots.shape[1])
    slot = slots.ravel().astype(np.uint32)
    for start in range(0, slots.size, most := lanes_that_fit(setup.network)):
        lanes = Lanes(replication[start : start + most], slot[start : start + most])
        with closing(Engine(setup, lanes, seed)) as engine:
            engine.run(1)
            yield Plans.of(engine.record, np.arange(len(lanes.replication)))


def _in_order(setup: Setup, slots: Array, seed: int) -> Iterator[Plans]:
    for start in range(0, len(slots), most := lanes_that_fit(setup.network)):
        due = slots[start : start + most]
        with closing(Engine(setup, Lanes.of(range(start, start + len(due))), seed)) as engine:
            for slot in np.unique(due):
                engine.run(slot + 1 - engine.steps_done)
                yield Plans.of(engine.record, np.flatnonzero((due == slot).any(axis=1)))
