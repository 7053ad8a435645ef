"""`sweep` and `reproduce`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from netsim.cli import options
from netsim.cli.output import say, show
from netsim.defaults import REPLICATIONS
from netsim.errors import InputError

_MOST_ROWS_SHOWN = 40


def sweep(
    scenario: options.ScenarioName,
    out: Annotated[Path, Option(help="The folder to write. The same command resumes in it.", show_default=False)],
    vary: Annotated[list[str] | None, Option(metavar="KEY=A,B,C", help="An axis. Repeat it for each.")] = None,
    policies: options.Policies = None,
    wardens: options.Wardens = None,
    design_against: options.DesignAgainst = None,
    metric: Annotated[str, Option(help="What the plot shows, such as outage.")] = "covert_rate",
    replications: options.Replications = REPLICATIONS,
    slots: options.Slots = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    dask: options.Dask = None,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Run a grid over scenario keys, policies and wardens."""
    from netsim.errors import PointsFailed
    from netsim.experiments.sweeps.report import sweep_report
    from netsim.experiments.sweeps.sweep import sweep
    from netsim.scenario.toml import parse_axes, parse_settings

    axes = parse_axes(vary or ())
    with _resumable(out), warnings.catch_warnings(action="ignore", category=PointsFailed):
        frame = sweep(
            scenario,
            axes,
            policies=policies,
            wardens=wardens,
            changes=parse_settings(settings or ()),
            design_against=design_against,
            replications=replications,
            slots=slots,
            seed=seed,
            out=out,
            metric=metric,
            jobs=jobs,
            dask=dask,
            progress=True,
        )
    if as_json:
        print(frame.to_json(orient="records", indent=2, double_precision=15))
    else:
        show(sweep_report(frame, list(axes), metric))
        say(f"Wrote results.csv, results.parquet and {metric}.png, .pdf and .svg in {out}.")
    failed = frame[frame.error != ""]
    for _, row in failed.head(_MOST_ROWS_SHOWN).iterrows():
        say(
            f"Failed at {', '.join(f'{key} = {row[key]}' for key in [*axes, 'policy'])}: {row.error}",
            "red",
            stderr=True,
        )
    if len(failed):
        raise Exit(1)


def reproduce(
    out: Annotated[Path, Option(help="The folder to write. The same command resumes in it.", show_default=False)],
    figure: Annotated[list[int] | None, Option(help="Only this figure, from 2 to 6. Repeat it for each.")] = None,
    field: Annotated[bool, Option("--field", help="Seven well-known results, in place of the paper's.")] = False,
    quick: Annotated[bool, Option("--quick", help="1,000 runs a point in place of 10,000.")] = False,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    dask: options.Dask = None,
    settings: options.Settings = None,
) -> None:
    """Redraw the paper's Figures 2 to 6 or the results of the field, and test their claims."""
    from netsim.scenario.toml import parse_settings
    from netsim_scenarios.reproduce import reproduce, reproduce_field

    if field:
        if figure or settings:
            raise InputError(
                "--field takes no --figure or --set: each closed form is for its own scenario. Sweep that instead."
            )
        with _resumable(out):
            say(reproduce_field(out, seed=seed, jobs=jobs, dask=dask, progress=True))
        return say(f"Wrote the figures and field.md in {out}.", stderr=True)
    changes = parse_settings(settings or ())
    with _resumable(out):
        say(reproduce(out, figure, quick=quick, changes=changes, seed=seed, jobs=jobs, dask=dask, progress=True))
    say(f"Wrote the figures and report.md in {out}.", stderr=True)


@contextmanager
def _resumable(out: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say(f"Stopped. Any finished points are in {out}, and the same command goes on from them.", stderr=True)
        raise
