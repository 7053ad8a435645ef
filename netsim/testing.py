"""Checks for your own policy or warden strategy. Each raises `PartError` with the fault and its mend."""

from collections.abc import Callable
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.engine.record import SlotRecord
from netsim.engine.setup import Setup
from netsim.errors import PartError
from netsim.progress import with_progress
from netsim.registry.scenarios import ScenarioLike, with_parts
from netsim.running.job import Extent, drive
from netsim.verdict.designer import Designer
from netsim.verdict.memory import choices

_REPLICATIONS, _SLOTS = 5, 6


def check_policy(policy: Any, scenario: ScenarioLike = "paper") -> None:
    """Check an actor or planner's shapes, that it repeats, and that it keeps lanes and slots apart."""
    setup = Setup.of(with_parts(scenario, policy, "egc"))
    _check_conduct(setup, setup.policy, lambda record: np.nan_to_num(choices(record)))


def check_warden(warden: Any, scenario: ScenarioLike = "paper") -> None:
    """Check the same for a strategy, with and without jamming; and that a loud sender raises its score."""
    base = with_parts(scenario, "rrs", warden)
    if base.colluding == 0:
        raise PartError("check_warden needs a scenario with a warden.")
    loud = {"jamming.enabled": False, "source.max_power_dbm": 60, "source.power_dbm": 60}
    for changes in with_progress("checking", ({}, loud)):
        setup = Setup.of(base.with_changes({"source.activity": 0.5, **changes}))
        setup = Designer(setup, _SLOTS, seed=0).unprobed(base.strategy)
        _check_conduct(setup, setup.strategy, _scores)
    rows = _collect(setup, lambda record: np.column_stack([_scores(record), record.active]), 200, None)
    active = rows[:, -1] > 0
    if not any((rows[active, hop, None] > rows[~active, hop]).mean() > 0.6 for hop in range(setup.network.hops)):
        raise PartError(
            f"{type(setup.strategy).__name__}: a loud sender does not raise its score. Higher must mean more suspicious."
        )


def _scores(record: SlotRecord) -> Array:
    return np.column_stack([judgement.score for judgement in record._judgements])


def _collect(setup: Setup, values: Callable[[SlotRecord], Array], replications: int, lanes: int | None) -> Array:
    """One row a slot, in order of replication and slot."""
    keys, rows = [], []

    def keep(record: SlotRecord) -> None:
        keys.append(record.replication * _SLOTS + record.slot)
        rows.append(values(record))

    drive(setup, Extent(range(replications), _SLOTS, 0, lanes), [keep])
    return np.asarray(np.concatenate(rows)[np.argsort(np.concatenate(keys))])


def _check_conduct(setup: Setup, part: Any, values: Callable[[SlotRecord], Array]) -> None:
    def differs(lanes: int | None) -> bool:
        return not np.allclose(in_order, _collect(setup, values, _REPLICATIONS, lanes), rtol=1e-3, atol=1e-6)

    name = type(part).__name__
    in_order = _collect(setup, values, _REPLICATIONS, _REPLICATIONS)
    if differs(_REPLICATIONS):
        raise PartError(f"{name} gives other values on the same slots. Draw with .random(), and keep state on self.")
    if differs(1):
        raise PartError(f"{name} mixes lanes: its values depend on which others run beside. Reduce over axis=1 only.")
    if differs(None):
        raise PartError(f"{name} depends on earlier slots. Remove remembers = False.")
