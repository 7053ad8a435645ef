"""`netsim.audit`: one policy and one design, facing every strategy on the same slots."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from netsim.defaults import REPLICATIONS
from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.progress import progress_bar
from netsim.registry.scenarios import ScenarioLike, with_parts
from netsim.results.collections import Audit
from netsim.results.result import Result
from netsim.results.roc import Curve, RocObserver
from netsim.running.job import Extent
from netsim.running.split import measure
from netsim.running.workers import Workers
from netsim.threads import map_on_threads, using_cores
from netsim.verdict.designer import Designer
from netsim.verdict.memory import refuse_hidden_state
from netsim.verdict.threats import every_strategy, threats_of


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
    jobs: int | None = None,
    progress: bool = True,
) -> Audit:
    """One result for each strategy. Its `backed_off` is the run once the network designs for that strategy.

    Its `against_all` is the same in each: the run that is designed against all of them at once.

    Args:
        wardens: the strategies to face. Default: every registered one.
        design_against: Default: the scenario's, or else egc; for a stated window, accumulating.
        jobs: how many cores to use, as threads. Default: all, up to 4.
        plot: a new image file for the ROC curves. The other arguments are those of `run`.
    """
    if isinstance(wardens, str):
        raise InputError('wardens: give a list, such as ["egc", "informed"].')
    if plot is not None:
        from netsim.results.plots import check_new_figure, save_figure

        check_new_figure(Path(plot))
    base = with_parts(scenario, policy, design_against=design_against)
    if not base.covertness.design_against:
        base = with_parts(base, design_against="accumulating" if (base.covertness.window_slots or 1) > 1 else "egc")
    extent = Extent.checked(base, replications, slots, seed)
    setups = [Setup.of(with_parts(base, warden=warden)) for warden in wardens or every_strategy(base)]
    parts = [setup.network.scenario.strategy for setup in setups]
    refuse_hidden_state(setups[0], extent.slots, extent.seed)
    designer, names = Designer(setups[0], extent.slots, extent.seed), [part.kind for part in parts]

    def face(at: int) -> tuple[Result, list[Curve]]:
        setup, part, roc = setups[at], parts[at], RocObserver()
        advance(0, f"facing {part.kind}")
        audited, own = designer.design(part, threats_of(base)), designer.design(part, [part])
        result = measure(setup.with_design(audited), extent, Workers(1), [roc])
        unchanged = (own.backoffs, own.findings) == (audited.backoffs, audited.findings)
        backed_off = result if unchanged else measure(setup.with_design(own), extent, Workers())
        advance(1)
        return dataclasses.replace(result, backed_off=backed_off), roc.curves()

    with using_cores(Workers(jobs).jobs), progress_bar("audit", len(setups) + 1, progress) as advance:
        designer.backoffs_against(threats_of(base))  # All need these.
        # The slowest tend to come last, and should start first.
        faced = map_on_threads(face, range(len(setups))[::-1], all(setup.is_all_ours for setup in setups))[::-1]
        results = [result for result, _ in faced]
        curves = {
            name if name not in names[:at] else f"{name} ({at + 1})": faced[at][1] for at, name in enumerate(names)
        }
        advance(0, "against all")
        by_rate = sorted(range(len(parts)), key=lambda at: (results[at].backed_off or results[at]).rate.mean or 0)
        design = designer.design(parts[by_rate[0]], [parts[at] for at in by_rate])
        against_all = measure(setups[by_rate[0]].with_design(design), extent, Workers())
    audited_all = Audit((dataclasses.replace(result, against_all=against_all) for result in results), curves)
    if plot is not None:
        save_figure(audited_all.plot(), Path(plot))
    return audited_all
