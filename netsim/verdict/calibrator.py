"""Probes one strategy: its back-off, its thresholds and what the probe finds."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from netsim.engine.design import Design
from netsim.engine.setup import Setup
from netsim.errors import PartError
from netsim.numerics.keyed import derived_seed
from netsim.registry.parts import build_strategy
from netsim.scenario import Part
from netsim.verdict.by_plan import probe_by_plan, thresholds_by_plan
from netsim.verdict.by_run import keeps_state, probe_by_run, run_length
from netsim.verdict.plans import hear_plans
from netsim.wardens.base import WardenStrategy
from netsim.wardens.egc import EqualGain
from netsim.wardens.strata import AT_ZERO

_STEP_DB, _MOST_BACKOFF_DB = 0.2, 80.0
DB_A_LOGIT = 4.3  # About so much back-off lowers the logit of the wardens' gap by 1.
_FITTING_PLANS, _FITTING_DRAWS = 4096, 12


class Calibrator:
    """Probes one strategy against the setup's policy, and keeps each back-off's findings."""

    def __init__(self, setup: Setup, part: Part, horizon: int, seed: int, base: Design | None = None) -> None:
        self._setup, self._horizon, self._seed, self._base = setup, horizon, seed, base or Design()
        self._strategy = build_strategy(part)
        self._strategy.prepare(setup.network)
        self._probes: dict[float, Design] = {}
        # egc's budget is a calculation, and with no warden there is nothing to find.
        self._is_egc = type(self._strategy) is EqualGain
        self._calculated = (self._is_egc and setup.network.has_exact_budget) or not setup.network.wardens

    def smallest_backoff_db(self) -> float:
        scenario = self._setup.network.scenario
        if self._calculated or self._is_egc or scenario.source.power_dbm is not None:
            return 0.0
        return smallest_passing(self.largest_gap, scenario.covertness.epsilon)

    def held_slots(self) -> int:
        """For how long one plan must be held to judge it; 0 if the calculated budget is enough."""
        if self._calculated:
            return 0
        message_slots = self._setup.network.scenario.source.message_slots
        if self._strategy.judges_messages:
            return message_slots
        return run_length(self._setup, self._horizon) if self._by_run else 1

    def largest_gap(self, backoff_db: float) -> float:
        """The most by which the probe allows either hop's detection error to lie below 1."""
        probe = self._probe(backoff_db).probe
        assert probe is not None
        return 1 - min(hop.ci95[0] for hop in probe)

    def design(self, backoff_db: float, designed_against: str) -> Design:
        changes: dict[str, Any] = {"designed_against": designed_against, "backoff_db": backoff_db}
        if self._calculated:
            return Design(**changes)
        design = self._probe(backoff_db)
        if backoff_db:
            changes["probe_before"] = self._probe(0.0).probe
        if not self._by_run:
            changes["thresholds"] = thresholds_by_plan(
                *self._under(design), self._horizon, self._seed_for("thresholds")
            )
        return design.model_copy(update=changes)

    @cached_property
    def _by_run(self) -> bool:
        return self._strategy.remembers and keeps_state(
            *self._under(self._fitted(0.0)), self._horizon, self._seed_for("memory")
        )

    def _probe(self, backoff_db: float) -> Design:
        if backoff_db not in self._probes:
            design = self._fitted(backoff_db)
            arguments = (*self._under(design), self._horizon, self._seed_for("probe"))
            probe, thresholds = probe_by_run(*arguments) if self._by_run else (probe_by_plan(*arguments), ())
            found = {"probe": probe, "thresholds": thresholds, "probed_in_order": self._by_run}
            self._probes[backoff_db] = design.model_copy(update=found)
        return self._probes[backoff_db]

    def unprobed(self) -> Setup:
        """A setup in which the strategy scores, though nothing is backed off and its alarms mean nothing."""
        if not self._setup.network.wardens:
            return self._setup
        return self._under(self._fitted(0.0).model_copy(update={"thresholds": (AT_ZERO,) * self._setup.network.hops}))[
            0
        ]

    def _fitted(self, backoff_db: float) -> Design:
        """A design with only what the strategy's own `fit` learns at a back-off."""
        design = self._base.model_copy(update={"backoff_db": backoff_db})
        setup, strategy = self._under(design)
        examples = hear_plans(setup, strategy, _FITTING_PLANS, _FITTING_DRAWS, self._horizon, self._seed_for("fitting"))
        learnt = strategy.fit(examples)
        if not isinstance(learnt, Mapping):
            raise PartError(f"{type(strategy).__name__}.fit must return a dict of arrays, which `load` then gets.")
        arrays = {name: np.asarray(values, float) for name, values in learnt.items()}
        return design.model_copy(
            update={"fitted": {name: (array.shape, tuple(array.flat)) for name, array in arrays.items()}}
        )

    def _under(self, design: Design) -> tuple[Setup, WardenStrategy]:
        setup = dataclasses.replace(self._setup, strategy=self._strategy).with_design(design)
        assert setup.strategy is not None
        return setup, setup.strategy

    def _seed_for(self, purpose: str) -> int:
        return derived_seed(self._seed, f"calibration/{purpose}")


def smallest_passing(gap_at: Callable[[float], float], epsilon: float, least_db: float = 0.0) -> float:
    """The smallest multiple of 0.2 dB at which a falling gap is at most epsilon.

    The gap's logit is nearly a line in dB, so secant steps need few probes.
    """
    failing, passing, most = round(least_db / _STEP_DB) - 1, math.inf, round(_MOST_BACKOFF_DB / _STEP_DB)
    step, slope, previous = max(failing + 1, 0), _STEP_DB / DB_A_LOGIT, None
    while True:
        gap = gap_at(round(step * _STEP_DB, 1))
        excess = float(special.logit(min(max(gap, 1e-12), 0.999)) - special.logit(epsilon))
        failing, passing = (failing, step) if gap <= epsilon else (step, passing)
        if passing - failing <= 1 or failing == most:
            return round(step * _STEP_DB if failing == most else passing * _STEP_DB, 1)
        if previous is not None:
            slope = min(max((previous[1] - excess) / (step - previous[0]), slope / 3), slope * 3)
        previous = step, excess
        step = int(min(max(math.ceil(step + excess / slope), failing + 1), passing - 1, most))
