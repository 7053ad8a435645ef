"""`netsim.audit`: one policy and one design, facing every strategy on the same slots."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from netsim.defaults import REPLICATIONS
from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.registry.entry_points import registered
from netsim.registry.scenarios import ScenarioLike, with_parts
from netsim.results.result import Result
from netsim.results.roc import RocObserver, plot_roc
from netsim.running.job import Extent, measure
from netsim.terminal import progress_bar
from netsim.verdict.calibration import channel_design
from netsim.verdict.calibrator import Calibrator

_BUILT_IN = (
    "egc",
    "selection",
    "weighted",
    "vote",
    "likelihood",
    "hop-difference",
    "informed",
    "accumulating",
    "learned",
    "adaptive",
)


def audit(
    scenario: ScenarioLike,
    wardens: Sequence[Any] | None = None,
    *,
    policy: Any = None,
    design_against: Any = None,
    replications: int | range = REPLICATIONS,
    slots: int | None = None,
    seed: int = 0,
    plot: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> list[Result]:
    """One result for each strategy. Its `backed_off` is the run once the network designs for that strategy.

    Args:
        wardens: the strategies to face. Default: every registered one.
        design_against: Default: egc.
        plot: a new image file for the ROC curves. The other arguments are those of `run`.
    """
    if isinstance(wardens, str):
        raise InputError('wardens: give a list, such as ["egc", "informed"].')
    if plot is not None:
        from netsim.results.plots import check_new_figure

        check_new_figure(Path(plot))
    base = with_parts(scenario, policy)
    extent = Extent.checked(base, replications, slots, seed)
    faced = wardens or dict.fromkeys([*_BUILT_IN, *sorted(registered("wardens"))])
    design_setup, *setups = (Setup.of(with_parts(base, warden=warden)) for warden in (design_against or "egc", *faced))

    channel = channel_design(design_setup, extent.slots, extent.seed)

    def calibrator(setup: Setup) -> Calibrator:
        return Calibrator(setup, setup.network.scenario.strategy, extent.slots, extent.seed, channel)

    results, curves = [], {}
    with progress_bar("audit", len(setups), progress) as advance:
        backoff_db, designed_against = (
            calibrator(design_setup).smallest_backoff_db(),
            design_setup.network.scenario.strategy.kind,
        )
        for setup in setups:
            name, own, roc = setup.network.scenario.strategy.kind, calibrator(setup), RocObserver()
            advance(0, f"facing {name}")
            result = measure(setup.with_design(own.design(backoff_db, designed_against)), extent, [roc])
            own_db = own.smallest_backoff_db()
            backed_off = (
                result if own_db == backoff_db else measure(setup.with_design(own.design(own_db, name)), extent)
            )
            results.append(dataclasses.replace(result, backed_off=backed_off))
            curves[name if name not in curves else f"{name} ({len(results)})"] = roc.curves()
            advance(1)
    if plot is not None:
        plot_roc(curves, design_setup.network.hops, base.covertness.epsilon, Path(plot))
    return results
