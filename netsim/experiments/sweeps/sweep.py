"""`netsim.sweep`."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from netsim.defaults import REPLICATIONS
from netsim.engine.setup import Setup
from netsim.errors import InputError, PointsFailed, suggest
from netsim.experiments.sweeps import table
from netsim.experiments.sweeps.fingerprint import fingerprint
from netsim.experiments.sweeps.folder import SweepFolder
from netsim.experiments.sweeps.grid import Point, ScenarioMaker, describe, grid_points, how_to_rerun
from netsim.files import atomic
from netsim.registry.parts import from_argument
from netsim.running.calibration import calibrate
from netsim.running.job import Extent, measure
from netsim.running.workers import Workers
from netsim.scenario import Part
from netsim.terminal import progress_bar

Outcome = tuple[int, dict[str, Any] | str]  # A point's number, and its result or its error.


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
    metric: str = "covert_rate",
    jobs: int = 1,
    dask: str | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Run every combination of values, policies and wardens with the same seed. Returns one row a point.

    A point that fails has its cause in the `error` column, and a `PointsFailed` warning is given.

    Args:
        scenario: anything that `load` takes, or a function that returns a scenario.
        vary: values for each scenario key, or for each argument of that function.
        changes: scenario keys to set at every point.
        out: a folder that gets each point as it finishes, then the table and a plot. The same call resumes.
        metric: what the plot shows.
        jobs: worker processes on this machine.
        dask: the address of a Dask scheduler. The other arguments are those of `run`.
    """
    if metric not in table.METRICS:
        raise InputError(f"metric = {metric!r}: unknown. {suggest(metric, table.METRICS)}")
    workers, against = Workers(jobs, dask), design_against and Part.of(from_argument(design_against))
    points = grid_points(scenario, vary, policies, wardens, changes or {})
    extents = [
        Extent.checked(point.scenario, replications, slots, seed) if point.scenario else None for point in points
    ]
    _refuse_if_none_can_run(points, against)
    labels = [{key: table.cell_of(value) for key, value in point.labels.items()} for point in points]
    options = {"design_against": against, "replications": replications, "slots": slots, "seed": seed}
    folder = None
    if out is not None:
        stored = {**options, "design_against": against and against.kind}
        folder = SweepFolder(Path(out), stored, labels, [fingerprint([point.scenario, against]) for point in points])
    outcomes: dict[int, dict[str, Any] | str] = dict(folder.finished()) if folder else {}

    def tasks() -> Iterator[Callable[[], Outcome]]:
        for number, (point, extent) in enumerate(zip(points, extents, strict=True)):
            if number not in outcomes:
                yield _task(number, point, extent, against)

    with progress_bar("sweep", len(points), progress) as advance:
        advance(len(outcomes))
        for number, outcome in workers.map(tasks()):
            outcomes[number] = outcome
            if folder and isinstance(outcome, dict):
                folder.save(number, outcome)
            advance(1)

    frame = table.to_frame(
        [_row(labels[number], point, outcomes[number], options) for number, point in enumerate(points)]
    )
    if folder:
        table.write_csv(frame, folder.folder / "results.csv")
        with atomic(folder.folder / "results.parquet") as scratch:
            frame.to_parquet(scratch, index=False)
        table.write_plot(frame, list(vary), metric, folder.folder / f"{metric}.png")
    if errors := [error for error in frame.error if error]:
        warnings.warn(
            f"{len(errors)} of {len(frame)} points failed. The first: {errors[0]}", PointsFailed, stacklevel=2
        )
    return frame


def _refuse_if_none_can_run(points: Sequence[Point], against: Part | None) -> None:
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
                if against is not None:
                    Setup.of(scenario.with_changes({"wardens.strategy": against}))
                break
            except InputError as error:
                errors.append(error)
        else:
            raise errors[0]


def _task(number: int, point: Point, extent: Extent | None, against: Part | None) -> Callable[[], Outcome]:
    """The setup is built here, so that workers need none of the user's files or folders."""
    try:
        if point.scenario is None or extent is None:
            raise InputError(point.error)
        return partial(_run_point, number, Setup.of(point.scenario), extent, against)
    except Exception as error:
        return partial(tuple, (number, describe(error)))  # type: ignore[return-value]


def _run_point(number: int, setup: Setup, extent: Extent, against: Part | None) -> Outcome:
    try:
        return number, measure(
            setup.with_design(calibrate(setup, against, extent.slots, extent.seed)), extent
        ).to_dict()
    except Exception as error:  # A user's part may raise anything; the other points go on.
        return number, describe(error)


def _row(
    labels: dict[str, Any], point: Point, outcome: dict[str, Any] | str, options: dict[str, Any]
) -> dict[str, Any]:
    failed = isinstance(outcome, str)
    return {
        **labels,
        **table.result_cells(None if isinstance(outcome, str) else outcome),
        "error": outcome if failed else "",
        "rerun": how_to_rerun(point.scenario, options) if point.scenario else "",
    }
