"""The probe for a strategy that remembers: whole runs.

Two copies of the strategy follow each run, one through the messages that were drawn and one through their
opposite, which pairs every decision. Half of the replications fit the thresholds and find the worst
strata of plans; the other half measures those.
"""

import copy
import dataclasses
from collections.abc import Iterator

import numpy as np

from netsim.arrays import Array
from netsim.engine.design import Probed
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes, batches, lanes_that_fit
from netsim.engine.record import SlotRecord
from netsim.engine.setup import Setup
from netsim.running.probe.pairs import Pairs, margin_of, probed
from netsim.running.probe.plans import LONGEST_RUN
from netsim.wardens.base import WardenFeedback, WardenStrategy
from netsim.wardens.strata import Thresholds, stratum_of

_SLOTS, _FEWEST_DECISIONS, _FEWEST_MEASURED = 200_000, 8000, 10_000


class _Follower:
    """A copy of the strategy, which hears a run under an activity of its own."""

    def __init__(self, strategy: WardenStrategy) -> None:
        self.strategy = copy.deepcopy(strategy)

    def hear(self, record: SlotRecord, active: Array) -> list[Pairs]:
        """For each hop, the margins on both sides of the pair."""
        state, hops = record.state, []
        sent = active & state.has_forwarder
        for hop in (1, 2):
            heard = state.watch.heard(self.strategy, hop, state.power_mw, (sent, sent))
            margin, own = margin_of(self.strategy, heard)
            hops.append(Pairs.of(margin, margin, heard, own))
        if record.ends_message[0]:
            self.strategy.observe(
                WardenFeedback(record.replication.astype(int), record.slot.astype(int), active)
            )
        return hops


def keeps_state(setup: Setup, strategy: WardenStrategy, horizon: int, seed: int) -> bool:
    """Whether scores really depend on earlier slots. Many strategies only never said that they do not."""
    engine, follower = (
        Engine(dataclasses.replace(setup, strategy=None), Lanes.of(range(16)), seed),
        _Follower(strategy),
    )
    for _ in range(_run_length(setup, horizon)):
        engine.run(1)
        record = engine.record
        seasoned = follower.hear(record, record.active)
        for hop, pairs in enumerate(seasoned, start=1):
            fresh, sent = copy.deepcopy(strategy), record.active & record.state.has_forwarder
            try:
                margin, _ = margin_of(
                    fresh, record.state.watch.heard(fresh, hop, record.state.power_mw, (sent, sent))
                )
            except Exception:  # It worked with its past and fails without: it needs that past.
                return True
            if not np.array_equal(margin, pairs.silent):
                return True
    return False


def probe_by_run(
    setup: Setup, strategy: WardenStrategy, horizon: int, seed: int
) -> tuple[tuple[Probed, Probed], tuple[Thresholds | None, Thresholds | None]]:
    replications, first, second = zip(*_paired_slots(setup, strategy, horizon, seed), strict=True)
    (probe1, thresholds1), (probe2, thresholds2) = (
        _judge(Pairs.joined(parts), np.concatenate(replications)) for parts in (first, second)
    )
    return (probe1, probe2), (thresholds1, thresholds2)


def _run_length(setup: Setup, horizon: int) -> int:
    message_slots = setup.network.scenario.source.message_slots
    return max(min(horizon, LONGEST_RUN) // message_slots, 1) * message_slots


def _paired_slots(
    setup: Setup, strategy: WardenStrategy, horizon: int, seed: int
) -> Iterator[tuple[Array, Pairs, Pairs]]:
    slots = _run_length(setup, horizon)
    decisions = slots // setup.network.scenario.source.message_slots if strategy.judges_messages else slots
    replications = range(max(_SLOTS // slots, _FEWEST_DECISIONS // decisions))
    for lanes, steps in batches(replications, slots, lanes_that_fit(setup.network), fold=False):
        engine = Engine(dataclasses.replace(setup, strategy=None), lanes, seed)
        follower, opposite = _Follower(strategy), _Follower(strategy)
        for _ in range(steps):
            engine.run(1)
            record, active = engine.record, engine.record.active
            first, second = (
                dataclasses.replace(
                    drawn,
                    silent=np.where(active, other.silent, drawn.silent),
                    sending=np.where(active, drawn.silent, other.silent),
                )
                for drawn, other in zip(
                    follower.hear(record, active), opposite.hear(record, ~active), strict=True
                )
            )
            if record.ends_message[0] or not strategy.judges_messages:
                yield record.replication, first, second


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
