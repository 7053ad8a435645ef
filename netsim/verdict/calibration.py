"""Makes the design that a run is handed."""

import dataclasses
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.engine.design import Design
from netsim.engine.setup import Setup, compile_network
from netsim.registry.parts import build_strategy, from_argument
from netsim.scenario import Part
from netsim.terminal import progress_bar
from netsim.verdict.calibrator import Calibrator, smallest_passing
from netsim.wardens.base import WardenStrategy
from netsim.wardens.heard import Heard

_MOST_OFFSET_DB = 40.0


def calibrate(setup: Setup, against: Any, horizon: int, seed: int, progress: bool = False) -> Design:
    """The design for the setup's strategy, backed off for `against` if that is given and else for itself.

    Args:
        horizon: slots in a replication, over which plans are drawn.
    """
    scenario = setup.network.scenario
    part = scenario.strategy
    if against is not None:
        part = scenario.with_changes({"wardens.strategy": from_argument(against)}).strategy
        build_strategy(part, "design_against")
    with progress_bar(f"probing {part.kind}", None, progress):
        base = channel_design(setup, horizon, seed)
        faced = Calibrator(setup, scenario.strategy, horizon, seed, base)
        target = faced if against is None else Calibrator(setup, part, horizon, seed, base)
        return faced.design(target.smallest_backoff_db(), part.kind)


def channel_design(setup: Setup, horizon: int, seed: int) -> Design:
    """On a channel with no exact budget, the offsets to the calculated one that hold egc to the promise.

    A probe sees only common plans, so a raise must be safe for the rare ones too. Extra noise is therefore
    credited only with what it hides when nobody jams, and other fading with no more than that case allows.
    """
    network = setup.network
    if network.has_exact_budget or not network.wardens:
        return Design()
    # The budget is that of an honest network which sends at it. Position error has its own allowance.
    honest: dict[str, Any] = {"source.power_dbm": None, "insiders.silent": [], "wardens.position_error_m": 0}

    def largest_offset_db(changes: dict[str, Any], base: Design, most_db: float, strategies: list[Any]) -> float:
        changed = dataclasses.replace(setup, network=compile_network(network.scenario.with_changes(honest | changes)))

        def gap_at(lowered_db: float) -> float:
            tried = base.model_copy(update={"offset_db": -lowered_db})
            return max(Calibrator(changed, Part.of(each), horizon, seed, tried).largest_gap(0.0) for each in strategies)

        return 0.0 - smallest_passing(gap_at, network.scenario.covertness.epsilon, least_db=-most_db)

    unjammed = {"jamming.enabled": False, "source.max_power_dbm": 100}
    quiet_db = largest_offset_db(unjammed, Design(), _MOST_OFFSET_DB, ["egc", _WholeGroup, _BestAlone])
    if network.energy_model.fading is network.fading:
        base, most_db = Design(quiet_offset_db=max(quiet_db, 0)), min(quiet_db, 0)
    else:
        base, most_db = Design(), quiet_db
    return base.model_copy(update={"offset_db": largest_offset_db({}, base, most_db, ["egc"])})


class _WholeGroup(WardenStrategy):
    """Under unsure noise, a larger group can beat the one that binds the calculated budget."""

    remembers = False

    def score(self, heard: Heard) -> Array:
        return np.asarray(heard.energy.sum(axis=1))


class _BestAlone(WardenStrategy):
    """Under impulsive noise, one warden can: it is more often spared than a group is."""

    remembers = False

    def score(self, heard: Heard) -> Array:
        return np.asarray(heard.energy[np.arange(heard.lanes), heard.mean_signal.argmax(axis=1)])
