"""`netsim.audit`: one policy and one design, facing every strategy on the same slots."""

import dataclasses
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from netsim import interrupts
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
from netsim.running.workers import Task, Workers
from netsim.scenario import Part
from netsim.threads import using_cores
from netsim.verdict.designer import Designer, Learnt
from netsim.verdict.opponent import Opponent
from netsim.verdict.threats import every_strategy, threats_of

Value = TypeVar("Value")
_Work = Callable[[Designer], Value]
_MANY = 3  # So many probes last long enough to pay for starting processes.
_FACING_SHARE = 0.85  # Of the time.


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
    designer, threats = Designer(setups[0], extent.slots, extent.seed), threats_of(base)

    with using_cores(Workers(jobs).jobs), interrupts.stoppable(), progress_bar("audit", 1, progress) as advance:
        designer.refuse_hidden_state()
        designer.backoffs_against(threats)  # All need these.
        alike: dict[Opponent | None, list[int]] = {}  # Strategies that one probe serves. The slowest tend to be last.
        for at in reversed(range(len(parts))):
            alike.setdefault(designer.judged_as(designer.opponent(parts[at])), []).append(at)
        probed = [parts[places[0]] for opponent, places in alike.items() if opponent]
        workers = Workers(jobs).for_work(all(each.is_all_ours for each in setups), is_long=len(probed) >= _MANY)

        if probed:
            designer.collect_plans()  # Once, for all its copies.

        faced: dict[int, _Faced] = {}
        advance(0, f"facing {len(parts)} strategies")
        longest_first = sorted(alike.values(), key=len, reverse=True)
        facing = [partial(_face, {at: setups[at] for at in places}, threats, extent) for places in longest_first]
        for found in _with_designer(designer, facing, workers):
            faced |= found
            advance(_FACING_SHARE * len(found) / len(parts))

        # The strongest goes first. Its back-off mostly serves for the others too, which is checked side by side.
        by_rate = sorted(range(len(parts)), key=lambda at: faced[at].backed_off.rate.mean or 0)
        backoffs = faced[by_rate[0]].backed_off.design.backoffs
        checks = [partial(Designer.findings, parts=[part], backoffs=backoffs) for part in probed]
        for _ in _with_designer(designer, checks, workers):
            advance((1 - _FACING_SHARE) / len(checks), "against all")
        design = designer.design(parts[by_rate[0]], [parts[at] for at in by_rate])
        against_all = measure(setups[by_rate[0]].with_design(design), extent, Workers())

    results, curves = [], {}
    for at, part in enumerate(parts):
        results.append(dataclasses.replace(faced[at].result, backed_off=faced[at].backed_off, against_all=against_all))
        curves[f"{part.kind} ({at + 1})" if part.kind in curves else part.kind] = faced[at].curves
    audited_all = Audit(results, curves)
    if plot is not None:
        save_figure(audited_all.plot(), Path(plot))
    return audited_all


class _Faced(NamedTuple):
    result: Result
    backed_off: Result
    curves: list[Curve]


def _face(
    setups: Mapping[int, Setup], threats: Sequence[Part], extent: Extent, designer: Designer
) -> dict[int, _Faced]:
    """Each setup's strategy against the audited design, and then against one that is made for it."""
    faced = {}
    for at, setup in setups.items():
        part, roc = setup.network.scenario.strategy, RocObserver()
        audited, own = designer.design(part, threats), designer.design(part, [part])
        result = measure(setup.with_design(audited), extent, Workers(1), [roc])
        unchanged = (own.backoffs, own.findings) == (audited.backoffs, audited.findings)
        backed_off = result if unchanged else measure(setup.with_design(own), extent, Workers())
        faced[at] = _Faced(result, backed_off, roc.curves())
    return faced


def _with_designer(designer: Designer, works: Sequence[_Work[Value]], workers: Workers) -> Iterator[Value]:
    """Their values, in any order. On processes each has a copy of the designer, and brings back what that has learnt."""
    if workers.starts_here:  # Its probes use threads by themselves.
        yield from (work(designer) for work in works)
        return

    def task(work: _Work[Value]) -> Task[tuple[Value, Learnt]]:
        return lambda _: partial(_value_and_learnt, work, designer)

    with closing(workers.values([*map(task, works)])) as finishing:
        for _, (value, learnt) in finishing:
            designer.absorb(learnt)
            yield value


def _value_and_learnt(work: _Work[Value], designer: Designer) -> tuple[Value, Learnt]:
    return work(designer), designer.learnt
