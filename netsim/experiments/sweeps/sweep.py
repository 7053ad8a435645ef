"""`netsim.sweep`."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from netsim import interrupts
from netsim.defaults import REPLICATIONS
from netsim.engine.setup import Setup
from netsim.errors import InputError, PointsFailed, suggest
from netsim.experiments.sweeps import table
from netsim.experiments.sweeps.fingerprint import fingerprint
from netsim.experiments.sweeps.folder import OTHER_CODE, SavedPoint, SweepFolder, this_version
from netsim.experiments.sweeps.grid import Point, ScenarioMaker, grid_points, how_to_rerun, legend_of
from netsim.experiments.sweeps.points import Outcome, PointWork, netsim_was_edited, same_numbers
from netsim.files import atomic
from netsim.progress import progress_bar
from netsim.registry.parts import parts_of
from netsim.registry.scenarios import refuse_second_design, with_parts
from netsim.results.columns import METRICS, Columns, hops_in, result_cells
from netsim.results.plots import save_figures
from netsim.running.job import Extent
from netsim.running.workers import WorkerDied, Workers
from netsim.scenario import Part, limits
from netsim.verdict.threats import threats_of


def sweep(
    scenario: ScenarioMaker,
    vary: Mapping[str, Iterable[Any]],
    *,
    policies: Sequence[Any] | None = None,
    wardens: Sequence[Any] | None = None,
    changes: Mapping[str, Any] | None = None,
    design_against: Any = None,
    replications: int = REPLICATIONS,
    slots: int | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    plot: bool = True,
    metric: str = "covert_rate",
    jobs: int | None = None,
    dask: str | None = None,
    progress: bool = True,
) -> table.Sweep:
    """Run every combination of values, policies and wardens with the same seed. Returns one row a point.

    A point that fails has its cause in the `error` column, and a `PointsFailed` warning is given.

    Args:
        scenario: anything that `load` takes, or a function that returns a scenario.
        vary: values for each scenario key, or for each argument of that function.
        changes: scenario keys to set at every point.
        out: a folder that gets each point as it finishes, then the table and a plot. The same call resumes.
        plot, metric: whether the folder gets a plot, and what that shows.
        jobs: worker processes on this machine. Default: long work uses all cores.
        dask: the address of a Dask scheduler. The other arguments are those of `run`.
    """
    if metric not in METRICS:
        raise InputError(f"metric = {metric!r}: unknown. {suggest(metric, Columns(hops=2, flows=2).metrics)}")
    workers, against = Workers(jobs, dask), parts_of(design_against or ())
    refuse_second_design(against, [*vary, *(changes or ())])
    points = grid_points(scenario, vary, policies, wardens, changes or {})
    extents = [
        Extent.checked(point.scenario, replications, slots, seed) if point.scenario else None for point in points
    ]
    _refuse_if_none_can_run(points, against)
    scenarios = [point.scenario for point in points if point.scenario]
    columns = Columns(
        flows=max(len(each.every_flow) for each in scenarios), queued=any(each.queues for each in scenarios)
    )
    if metric not in columns.metrics:
        lacking = (
            "more flows. Add [[flows]]"
            if metric in columns._replace(flows=limits.FLOWS).metrics
            else "queued messages. Set source.traffic"
        )
        raise InputError(f"metric = {metric!r}: it needs {lacking}.")
    labels = [{key: table.cell_of(value) for key, value in point.labels.items()} for point in points]
    checked = next(extent for extent in extents if extent)
    options = {
        "design_against": against[0] if len(against) == 1 else list(against) or None,
        "replications": replications if isinstance(replications, range) else len(checked.replications),
        "slots": None if slots is None else checked.slots,
        "seed": checked.seed,
    }
    folder, has_code = None, [False] * len(points)
    if out is not None:
        fingerprints = [fingerprint([point.scenario, options["design_against"]]) for point in points]
        folder = SweepFolder(
            Path(out),
            {**options, "design_against": "+".join(part.kind for part in against) or None},
            labels,
            fingerprints,
        )
        has_code = [each.has_users_code for each in fingerprints]
    workers = workers.for_work(is_ours=not any(fingerprint([each, list(against)]).has_users_code for each in scenarios))
    work = [
        PointWork(point, extent, against, code) for point, extent, code in zip(points, extents, has_code, strict=True)
    ]
    with interrupts.stoppable(), progress_bar("sweep", len(points), progress) as advance:
        outcomes: dict[int, Outcome] = dict(_still_true(folder, work, workers, advance)) if folder else {}
        missing = [number for number in range(len(points)) if number not in outcomes]
        with closing(workers.map((work[number].task() for number in missing), len(missing))) as finishing:
            for place, outcome in finishing:
                outcomes[missing[place]] = str(outcome) if isinstance(outcome, WorkerDied) else outcome
                if folder and isinstance(outcome, SavedPoint):
                    folder.save(missing[place], outcome)
                advance(1)

    finished = [outcome.result for outcome in outcomes.values() if isinstance(outcome, SavedPoint)]
    columns = columns._replace(hops=hops_in(finished, metric))
    frame = table.to_frame(
        [_row(labels[number], point, outcomes[number], options, columns) for number, point in enumerate(points)],
        list(vary),
        metric,
        legend_of(points),
    )
    if folder:
        table.write_csv(frame, folder.folder / "results.csv")
        with atomic(folder.folder / "results.parquet") as scratch:
            frame.to_parquet(scratch, index=False)
        if plot:
            save_figures(frame.plot(), folder.folder / metric)
    if errors := [error for error in frame.error if error]:
        warnings.warn(
            f"{len(errors)} of {len(frame)} points failed. The first: {errors[0]}", PointsFailed, stacklevel=2
        )
    return frame


def _refuse_if_none_can_run(points: Sequence[Point], against: tuple[Part, ...]) -> None:
    """A mistyped name is bad input, not a failed point: it must not claim the folder."""
    by_parts: dict[tuple[str, str], list[Point]] = {}
    for point in points:
        if point.scenario is not None:
            by_parts.setdefault((point.scenario.policy.kind, point.scenario.strategy.kind), []).append(point)
    for alike in by_parts.values():
        errors = []
        for scenario in (point.scenario for point in alike if point.scenario):
            try:
                Setup.of(scenario)
                for part in threats_of(with_parts(scenario, design_against=against or None)):
                    Setup.of(scenario.with_changes({"wardens.strategy": part}))
                break
            except InputError as error:
                errors.append(error)
        else:
            raise errors[0]


def _still_true(
    folder: SweepFolder, work: Sequence[PointWork], workers: Workers, advance: Callable[[int], None]
) -> dict[int, SavedPoint]:
    """The finished points. One with a user's code must behave as it did: in its sliver, or else as a whole."""
    finished = folder.finished()
    doubtful = [number for number, point in finished.items() if work[number].needs_sliver or netsim_was_edited(point)]
    advance(len(finished) - len(doubtful))
    with closing(workers.map((work[number].task(finished[number]) for number in doubtful), len(doubtful))) as checks:
        for place, again in checks:
            number = doubtful[place]
            if not isinstance(again, SavedPoint):
                raise InputError(
                    f"Point {number + 1} of {folder.folder} cannot be checked, since it now fails: {again}"
                )
            if not same_numbers(finished[number], again):
                raise folder.different(f"{OTHER_CODE}: point {number + 1} no longer gives what it gave")
            if (again.sliver, again.source_digest) != (finished[number].sliver, finished[number].source_digest):
                finished[number] = again
                folder.save(number, finished[number])
            advance(1)
    return finished


def _row(
    labels: dict[str, Any], point: Point, outcome: Outcome, options: dict[str, Any], columns: Columns
) -> dict[str, Any]:
    cells = result_cells(None if isinstance(outcome, str) else outcome.result, columns)
    if not isinstance(outcome, str) and outcome.netsim_version != this_version():
        made_by = f"netsim {outcome.netsim_version} computed this row; the changelog lists what has changed since."
        cells["notes"] = f"{cells['notes']} {made_by}".strip()
    return {
        **labels,
        **cells,
        "error": outcome if isinstance(outcome, str) else "",
        "rerun": how_to_rerun(point.scenario, options) if point.scenario else "",
    }
