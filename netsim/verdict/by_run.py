"""The probe for a strategy that remembers: whole runs.

Two copies of the strategy follow each run, one through the messages that were drawn and one through their
opposite, which pairs every decision. Half of the replications fit the thresholds and find the worst
strata of plans; the other half measures those.
"""

import dataclasses
from collections.abc import Iterator

import numpy as np

from netsim.arrays import Array
from netsim.copying import copy_of
from netsim.defaults import LONGEST_PROBED_RUN
from netsim.engine.design import Probed
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes, batches, lanes_that_fit
from netsim.engine.setup import Setup
from netsim.engine.source import draw_activity
from netsim.verdict.by_plan import DRAWS, PLANS, WorstTenth
from netsim.verdict.pairs import Pairs, margin_of, probed
from netsim.verdict.plans import Replayable, held_plans
from netsim.wardens.base import WardenFeedback, WardenStrategy
from netsim.wardens.heard import Heard
from netsim.wardens.strata import Thresholds, stratum_of

_SLOTS, _FEWEST_DECISIONS, _FEWEST_MEASURED = 200_000, 8000, 10_000


class _Follower:
    """A copy of the strategy, which hears a run under an activity of its own."""

    def __init__(self, strategy: WardenStrategy, message_slots: int) -> None:
        self.strategy, self._message_slots = copy_of(strategy), message_slots

    def hear(self, slot: Replayable, active: Array) -> list[tuple[Array, bool, Heard]]:
        """For each hop: the margins, whether the threshold is its own, and what it heard."""
        hops = []
        for hop in slot.hops:
            heard = slot.heard(self.strategy, hop, active)
            hops.append((*margin_of(self.strategy, heard), heard))
        if (slot.draws.slot[0] + 1) % self._message_slots == 0:
            self.strategy.observe(WardenFeedback(heard.replication, heard.slot, active))
        return hops


class Twins:
    def __init__(self, strategy: WardenStrategy, message_slots: int) -> None:
        self._drawn, self._opposite = (_Follower(strategy, message_slots) for _ in range(2))

    def hear(self, slot: Replayable, active: Array) -> Iterator[tuple[Array, Array, Heard, bool]]:
        """For each hop: the silent and the sending margins, what was heard, and whether the threshold is its own."""
        hops = zip(self._drawn.hear(slot, active), self._opposite.hear(slot, ~active), strict=True)
        for (drawn, own, heard), (other, _, _) in hops:
            yield np.where(active, other, drawn), np.where(active, drawn, other), heard, own


def keeps_state(setup: Setup, strategy: WardenStrategy, horizon: int, seed: int) -> bool:
    """Whether scores really depend on earlier slots. Many strategies only never said that they do not."""
    engine, message_slots = Engine(_unwatched(setup), Lanes.of(range(16)), seed), _message_slots(setup)
    follower = _Follower(strategy, message_slots)
    for _ in range(run_length(setup, horizon)):
        engine.run(1)
        slot, active = Replayable.of(engine.record), engine.record.active
        for hop, (seasoned, _, _) in enumerate(follower.hear(slot, active), start=1):
            fresh = copy_of(strategy)
            try:
                margin, _ = margin_of(fresh, slot.heard(fresh, hop, active))
            except Exception:  # It worked with its past and fails without: it needs that past.
                return True
            if not np.array_equal(margin, seasoned):
                return True
    return False


def probe_by_run(
    setup: Setup, strategy: WardenStrategy, horizon: int, seed: int
) -> tuple[tuple[Probed, ...], tuple[Thresholds | None, ...]]:
    replications, by_slot = zip(*_paired_slots(setup, strategy, horizon, seed), strict=True)
    probes, thresholds = zip(
        *(_judge(Pairs.joined(parts), np.concatenate(replications)) for parts in zip(*by_slot, strict=True)),
        strict=True,
    )
    if not (strategy.judges_messages and _message_slots(setup) > 1):
        held = _probe_held_plans(setup, strategy, horizon, seed)
        probes = tuple(min(both, key=lambda hop: hop.ci95[0]) for both in zip(probes, held, strict=True))
    return probes, thresholds


def _unwatched(setup: Setup) -> Setup:
    return dataclasses.replace(setup, strategy=None)


def _message_slots(setup: Setup) -> int:
    return setup.network.scenario.source.message_slots


def run_length(setup: Setup, horizon: int) -> int:
    return max(min(horizon, LONGEST_PROBED_RUN) // _message_slots(setup), 1) * _message_slots(setup)


def _paired_slots(
    setup: Setup, strategy: WardenStrategy, horizon: int, seed: int
) -> Iterator[tuple[Array, list[Pairs]]]:
    slots = run_length(setup, horizon)
    decisions = slots // _message_slots(setup) if strategy.judges_messages else slots
    replications = range(max(_SLOTS // slots, _FEWEST_DECISIONS // decisions))
    for lanes, steps in batches(replications, slots, lanes_that_fit(setup.network), fold=False):
        engine, twins = Engine(_unwatched(setup), lanes, seed), Twins(strategy, _message_slots(setup))
        for _ in range(steps):
            engine.run(1)
            record = engine.record
            hops = list(twins.hear(Replayable.of(record), record.active))
            if record.ends_message[0] or not strategy.judges_messages:
                yield record.replication, [Pairs.of(*hop) for hop in hops]


def _probe_held_plans(setup: Setup, strategy: WardenStrategy, horizon: int, seed: int) -> list[Probed]:
    """Strata are coarser than plans. So that memory never earns a milder probe, each plan is also held for whole runs."""
    slots, hops = run_length(setup, horizon), [WorstTenth() for _ in range(setup.network.hops)]
    for held in held_plans(setup, PLANS, 2 * max(DRAWS // slots // 2, 1), horizon, seed):
        twins, steps = Twins(strategy, _message_slots(setup)), []
        for step in range(slots):
            slot = held.replayable(step)
            steps.append(
                [
                    (silent, sending, own)
                    for silent, sending, _, own in twins.hear(slot, draw_activity(setup.network, slot.draws))
                ]
            )
        for worst, margins in zip(hops, zip(*steps, strict=True), strict=True):
            silent, sending, own = zip(*margins, strict=True)
            worst.add(
                np.stack(silent, 1).reshape(len(held.lanes), -1),
                np.stack(sending, 1).reshape(len(held.lanes), -1),
                own[0],
            )
    return [worst.probed() for worst in hops]


def _judge(pairs: Pairs, replication: Array) -> tuple[Probed, Thresholds | None]:
    fits = replication % 2 == 0
    fitting, measuring = pairs.where(fits), pairs.where(~fits)
    thresholds = fitting.fit()
    stratum = stratum_of(fitting.traits, thresholds.edges)
    size = np.bincount(stratum, minlength=len(thresholds.levels))
    worst_first = np.argsort(
        -np.bincount(stratum, fitting.gaps(thresholds), len(size)) / np.maximum(size, 1), kind="stable"
    )
    enough = np.searchsorted(np.cumsum(size[worst_first]), max(len(stratum) / 10, _FEWEST_MEASURED)) + 1
    counted = np.isin(stratum_of(measuring.traits, thresholds.edges), worst_first[:enough])
    unit = replication[~fits][counted]
    found = probed(np.bincount(unit, measuring.gaps(thresholds)[counted]), np.bincount(unit))
    return found, None if pairs.own else thresholds
