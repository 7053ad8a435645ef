"""The back-off that one plan needs, for callers that have no policy to probe."""

import numpy as np

from netsim.engine.record import SlotRecord
from netsim.engine.source import draw_activity
from netsim.numerics.keyed import derived_seed
from netsim.verdict.by_run import Twins
from netsim.verdict.calibrator import smallest_passing
from netsim.verdict.pairs import best_threshold, gap_at, probed
from netsim.verdict.plans import HeldPlans
from netsim.wardens.base import WardenStrategy

_DECISIONS = 6000


def plan_backoff_db(record: SlotRecord, strategy: WardenStrategy, held_slots: int) -> float:
    """For the plan in lane 0, held for so many slots: the least back-off that surely keeps the promise."""
    network = record.network
    message_slots = network.scenario.source.message_slots
    judged = range(message_slots - 1, held_slots, message_slots) if strategy.judges_messages else range(held_slots)
    copies = 2 * max(_DECISIONS // len(judged) // 2, 100)
    held = HeldPlans(record, np.zeros(1, int), copies, derived_seed(record._draws.seed, "one plan"))
    steps = [held.replayable(step) for step in range(held_slots)] if held_slots == 1 else None

    def largest_gap(backoff_db: float) -> float:
        twins, heard = Twins(strategy, message_slots), []
        for number, step in enumerate(steps or map(held.replayable, range(held_slots))):
            hops = list(twins.hear(step.backed_off(backoff_db), draw_activity(network, step.draws)))
            heard += [[(silent, sending) for silent, sending, _, _ in hops]] * (number in judged)
        gaps = []
        for (silent, sending), hop in zip(np.transpose(heard, (1, 2, 3, 0)), hops, strict=True):
            threshold = best_threshold(silent[::2].ravel(), sending[::2].ravel(), hop[3])
            measured = gap_at(silent[1::2], sending[1::2], threshold)
            gaps.append(1 - probed(measured.sum(axis=1), np.full(len(measured), len(judged))).ci95[0])
        return max(gaps)

    return smallest_passing(largest_gap, network.scenario.covertness.epsilon)
