"""Whether a part's answers depend on earlier slots. That is found by trying, whatever the part says of itself."""

from contextlib import closing

import numpy as np

from netsim.arrays import Array, checked
from netsim.copying import copy_of
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes
from netsim.engine.record import SlotRecord
from netsim.engine.setup import Setup
from netsim.errors import PartError
from netsim.registry.entry_points import is_ours
from netsim.verdict.plans import Replayable
from netsim.wardens.base import WardenFeedback, WardenStrategy
from netsim.wardens.heard import Heard

_LARGEST = 1e150  # Scores are clipped to this, so that differences and ratios of them stay finite.
_LANES, _FEWEST_SLOTS, _MOST_SLOTS = 32, 8, 64


def margin_of(strategy: WardenStrategy, heard: Heard) -> tuple[Array, bool]:
    """The score, less the strategy's own threshold if it has one; and whether it has."""
    shape = (heard.lanes,)
    score = checked(strategy.score(heard), shape, strategy, "score").clip(-_LARGEST, _LARGEST)
    threshold = strategy.threshold(heard)
    if threshold is None:
        return score, False
    return score - checked(threshold, shape, strategy, "threshold").clip(-_LARGEST, _LARGEST), True


class Follower:
    """A copy of a strategy, which hears slot after slot as it would in a run."""

    def __init__(self, strategy: WardenStrategy) -> None:
        self._strategy = copy_of(strategy)

    def hear(self, slot: Replayable, active: Array | bool) -> list[tuple[Array, bool, Heard]]:
        """For each hop: the margins, whether the threshold is its own, and what it heard."""
        hops = []
        for hop in slot.hops:
            heard = slot.heard(self._strategy, hop, active)
            hops.append((*margin_of(self._strategy, heard), heard))
        ends_message = (slot.draws.slot[0] + 1) % heard.scenario.source.message_slots == 0
        if self._strategy.remembers and ends_message and not isinstance(active, bool):
            self._strategy.observe(WardenFeedback(heard.replication, heard.slot, active))
        return hops


def keeps_state(setup: Setup, strategy: WardenStrategy, slots: int, seed: int) -> bool:
    """Compares a copy that has followed a run with a fresh one. Many strategies never said that they keep none."""
    if is_ours(strategy):
        return strategy.remembers
    seasoned = Follower(strategy)
    slots = max(slots if strategy.remembers else min(slots, _MOST_SLOTS), _FEWEST_SLOTS)
    with closing(Engine(setup.for_plans(), Lanes.of(range(_LANES)), seed)) as engine:
        for _ in range(slots):
            engine.run(1)
            conduct, active = engine.record._conduct, engine.record.active
            slot = Replayable(conduct.fusion, conduct.agreement.sent_mw)
            margins = [margin for margin, _, _ in seasoned.hear(slot, active)]
            try:
                fresh = [margin for margin, _, _ in Follower(strategy).hear(slot, active)]
            except Exception:  # It worked with its past and fails without: it needs that past.
                fresh = []
            if not np.array_equal(margins, fresh):
                if not strategy.remembers:
                    raise _denial(type(strategy).__name__)
                return True
    return False


def refuse_hidden_state(setup: Setup, horizon: int, seed: int) -> None:
    """Slots run out of order if no part remembers. So a run that starts a slot late must then make the same plans."""
    blind = setup.for_plans()
    theirs = [type(part).__name__ for part in (setup.policy, setup.routings[0]) if part and not is_ours(part)]
    if blind.remembers or not theirs:
        return
    with (
        closing(Engine(blind, Lanes.of(range(_LANES)), seed)) as early,
        closing(Engine(blind, Lanes.of(range(_LANES), first_slot=1), seed)) as late,
    ):
        early.run(1)
        for _ in range(min(max(horizon, _FEWEST_SLOTS), _MOST_SLOTS) - 1):
            early.run(1)
            late.run(1)
            if not np.array_equal(choices(early.record), choices(late.record), equal_nan=True):
                raise _denial(" or ".join(theirs))


def choices(record: SlotRecord) -> Array:
    """(lanes, many) all that the policy and the routing decided."""
    routed = (values for flow in record.flows for values in (flow.bids, flow.relays))
    return np.hstack([*routed, record.jam_mw_by_hop.reshape(len(record.slot), -1)])


def _denial(who: str) -> PartError:
    return PartError(
        f"{who} says remembers = False, but gives other values on the same slot after earlier slots. "
        "If it keeps state, remove that line. If it draws random numbers, draw them with .random(); "
        "a FunctionActor's function must not sample."
    )
