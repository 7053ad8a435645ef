"""A warden strategy as the probe meets it: it hears plans in pairs, silent and sending, under the same fading and noise.

Pairing leaves P_FA + P_MD unbiased, and makes its estimate several times tighter.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self
from uuid import UUID, uuid4

import numpy as np

from netsim import interrupts
from netsim.arrays import Array
from netsim.copying import copy_of
from netsim.defaults import LONGEST_PROBED_RUN
from netsim.detection.many_slots import many_slots_gap
from netsim.engine.lanes import lanes_that_fit
from netsim.engine.setup import Setup
from netsim.engine.source import draw_activity
from netsim.errors import PartError
from netsim.network.network import Network
from netsim.registry.entry_points import is_ours
from netsim.scenario import limits
from netsim.threads import map_on_threads
from netsim.verdict.memory import Follower, keeps_state
from netsim.verdict.plans import HeldPlans
from netsim.verdict.pool import Sample
from netsim.wardens.base import WardenStrategy, window_of
from netsim.wardens.heard import Heard

_LONGEST_JUDGED_MESSAGE = 32  # Slots, for a strategy that keeps its own sums: each draw then costs a whole message.
_TRAINING_DRAWS, _CALCULATION_MARGIN = 12, 1.02


class Pair(NamedTuple):
    """One hop's margins in some lanes."""

    silent: Array
    sending: Array
    own: bool  # Whether the strategy's own threshold is at 0.
    heard: Heard


class Margins(NamedTuple):
    """(rows, plans, draws), with a row for each test and hop."""

    silent: Array
    sending: Array
    own: Array  # (rows,)


@dataclass(frozen=True, eq=False)
class Opponent:
    """A strategy, and how it must be heard.

    Attributes:
        run_slots: 1; or for a strategy that keeps state, the length of the runs that it follows.
        learnt: what its `fit` returned.
    """

    name: str
    network: Network
    strategy: WardenStrategy
    window_slots: int
    run_slots: int
    learnt: Mapping[str, Array]
    _identity: UUID = field(default_factory=uuid4)

    def __eq__(self, other: object) -> bool:
        """It stays the same opponent when it is trained, and in a copy that a worker gets."""
        return isinstance(other, Opponent) and other._identity == self._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @classmethod
    def of(cls, name: str, strategy: WardenStrategy, network: Network) -> Self:
        strategy.prepare(network)
        return cls(name, network, strategy, 1, 1, {})

    def settled(self, setup: Setup, horizon: int, seed: int) -> "Opponent":
        """With its window, and with runs to follow if it turns out to keep state. Train it first."""
        scenario, strategy = self.network.scenario, self.strategy
        message_slots = scenario.source.message_slots
        run_slots = max(min(horizon, LONGEST_PROBED_RUN), 2, message_slots) // message_slots * message_slots
        stateful = keeps_state(setup, strategy, min(run_slots, LONGEST_PROBED_RUN), seed)
        return replace(self, window_slots=window_of(strategy, scenario), run_slots=run_slots if stateful else 1)

    @property
    def tests(self) -> int:
        """How many it applies to each hop. On each plan, the best counts."""
        return 1

    @property
    def learns(self) -> bool:
        return type(self.strategy).fit is not WardenStrategy.fit

    @property
    def summed_slots(self) -> int:
        """Over how many slots its margins are added up for it."""
        return 1 if self.strategy.judges_messages else self.window_slots

    @property
    def known_slots(self) -> int:
        """The most slots of one message on which a decision can rest."""
        return max(self.window_slots, self.network.scenario.source.message_slots if self.run_slots > 1 else 1)

    @property
    def is_calculated(self) -> bool:
        """Whether it adds up exact likelihood ratios, whose gap on a plan needs no sampling."""
        return self.strategy.is_likelihood_ratio and self.network.has_exact_budget and self.summed_slots > 1

    @property
    def can_be_probed(self) -> bool:
        return self.is_calculated or (
            self._decides_every <= _LONGEST_JUDGED_MESSAGE and self.window_slots <= limits.PROBED_WINDOW_SLOTS
        )

    @property
    def effort(self) -> int:
        """A factor on the number of draws. A small epsilon and a long window both rest on rarer events."""
        return math.ceil(min(max(0.095 / self.network.scenario.covertness.epsilon, (self.summed_slots / 64) ** 0.5), 4))

    def trained(self, sample: Sample, seed: int) -> "Opponent":
        """Once its `fit` has seen these plans."""
        strategy = copy_of(self.strategy)
        slots = (
            HeldPlans(part.plans, _TRAINING_DRAWS, seed, first).replayable(part.power_mw)
            for first, part in self._batches(sample, _TRAINING_DRAWS)
        )
        learnt = strategy.fit(
            (slot.heard(strategy, hop, False), slot.heard(strategy, hop, True)) for slot in slots for hop in slot.hops
        )
        if not isinstance(learnt, Mapping):
            raise PartError(f"{type(strategy).__name__}.fit must return a dict of arrays, which `load` then gets.")
        arrays = {name: np.asarray(values, float) for name, values in learnt.items()}
        fresh = copy_of(self.strategy)
        if arrays:
            fresh.load(arrays)
        return replace(self, strategy=fresh, learnt=arrays)

    def calculated_gaps(self, sample: Sample) -> Array:
        """(hops, plans)"""
        model, gaps = self.network.energy_model, []
        for _, part in self._batches(sample, 1):
            slot = HeldPlans(part.plans, 1, seed=0).replayable(part.power_mw)
            hops = (slot.heard(self.strategy, hop, False) for hop in slot.hops)
            gaps.append(
                [
                    many_slots_gap(model, each._group.mean_jamming(each.hop), each._signal_by_flow, self.summed_slots)
                    for each in hops
                ]
            )
        return np.minimum(np.concatenate(gaps, axis=1) * _CALCULATION_MARGIN, 1)

    def margins(self, sample: Sample, draws: int, seed: int) -> Margins:
        """At least so many draws a plan. The first half of them is independent of the second."""
        copies = 2 * math.ceil(draws / self._decisions_a_run / 2)

        def heard(batch: tuple[int, Sample]) -> tuple[Array, Array]:
            first, part = batch
            steps = [
                [pair[:3] for pair in pairs] for pairs in self._hear(part, copies, seed, first)
            ]  # Let go of `heard`.
            both = np.array([[row[:2] for row in step] for step in steps]).transpose(2, 1, 3, 0)
            return both.reshape(2, len(steps[0]), len(part), -1), np.array([own for _, _, own in steps[0]])

        batches = map_on_threads(heard, [*self._batches(sample, copies)], is_ours(self.strategy))
        silent, sending = np.concatenate([both for both, _ in batches], axis=2)
        return Margins(silent, sending, batches[0][1])

    def pairs(self, sample: Sample, draws: int, seed: int) -> Iterator[list[Pair]]:
        """A pair for each hop, again and again, until every plan has been heard about so many times."""
        copies = math.ceil(draws / self._decisions_a_run)
        for first, part in self._batches(
            sample[np.arange(len(sample) * draws // (copies * self._decisions_a_run))], copies
        ):
            yield from self._hear(part, copies, seed, first)

    @property
    def _decides_every(self) -> int:
        """A strategy that keeps state hears each plan in turn with the one that came before it."""
        if self.run_slots == 1:
            return 1
        return max(self.network.scenario.source.message_slots if self.strategy.judges_messages else 1, 2)

    @property
    def _decisions_a_run(self) -> int:
        return self.run_slots // self._decides_every

    def _batches(self, sample: Sample, copies: int) -> Iterator[tuple[int, Sample]]:
        size = max(2 * lanes_that_fit(self.network) // copies, 1)
        for start in range(0, len(sample), size):
            yield start * copies, sample[np.arange(start, min(start + size, len(sample)))]

    def _hear(self, sample: Sample, copies: int, seed: int, first: int) -> Iterator[list[Pair]]:
        interrupts.check()  # On a thread, this is how Ctrl-C arrives.
        held = HeldPlans(sample.plans, copies, seed, first)
        if self.run_slots == 1:
            slot = held.replayable(sample.power_mw)
            hops = zip(*(Follower(self.strategy).hear(slot, sent) for sent in (False, True)), strict=True)
            yield [Pair(silent[0], *sending) for silent, sending in hops]
            return
        # Two copies follow each run, one through the messages that were drawn and one through their opposite.
        before = HeldPlans(sample.before, copies, seed, first)
        twins = [Follower(self.strategy) for _ in range(2)]
        for step in range(self.run_slots):
            interrupts.check()
            to_go = -(step + 1) % self._decides_every
            slot = (
                before.replayable(sample.power_before_mw, step) if to_go % 2 else held.replayable(sample.power_mw, step)
            )
            active = draw_activity(self.network, slot.draws)[0]
            hops = zip(twins[0].hear(slot, active), twins[1].hear(slot, ~active), strict=True)
            if not to_go:
                yield [
                    Pair(np.where(active, other, drawn), np.where(active, drawn, other), own, heard)
                    for (drawn, own, heard), (other, _, _) in hops
                ]
