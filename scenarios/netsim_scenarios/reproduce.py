"""Runs the paper's figures or the results of the field, and writes them with a report on their claims."""

import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

import netsim
from netsim.errors import InputError
from netsim.experiments.sweeps.table import write_csv
from netsim.files import refuse_used_folder, write_text
from netsim.results.plots import save_figures
from netsim.running.workers import Workers
from netsim_scenarios.builtin import paper
from netsim_scenarios.field_results import RESULTS
from netsim_scenarios.figures import FIGURES

_SLOTS = 10


def reproduce(
    out: str | os.PathLike[str],
    figures: Iterable[int] | None = None,
    *,
    quick: bool = False,
    changes: Mapping[str, Any] | None = None,
    **options: Any,
) -> str:
    """Write figN.png, .pdf, .svg and .csv for each figure, and report.md, whose text is returned.

    Args:
        quick: 1,000 replications a point in place of 10,000.
        changes: to `paper`. A figure's own settings go before them. Other options are those of `netsim.sweep`.
    """
    folder, numbers = Path(out), sorted(set(figures or FIGURES))
    if unknown := [number for number in numbers if number not in FIGURES]:
        raise InputError(f"--figure {unknown[0]}: choose from {', '.join(map(str, FIGURES))}.")
    base = paper().with_changes(changes or {})
    replications = 1000 if quick else 10_000
    sweeps = folder / "sweeps"
    if not quick:
        options = _on_processes(options)
    if not sweeps.is_dir():
        refuse_used_folder(folder)
    changed = "".join(f", {key} = {value}" for key, value in (changes or {}).items())
    for number in numbers:
        # A folder that holds another sweep is refused, so a figure is only ever replaced by itself.
        sweep = partial(_whole_sweep, replications=replications, slots=_SLOTS, out=sweeps / f"fig{number}", **options)
        figure = FIGURES[number](base, sweep)
        _save(figure.axes, f"Fig. {number}: {figure.title}", figure.rows, folder / f"fig{number}")
        lines = [
            f"## Fig. {number}: {figure.title}",
            "",
            f"{replications:,} replications of {_SLOTS} slots a point, seed {options.get('seed', 0)}{changed}.",
            "",
        ]
        write_text(sweeps / f"fig{number}" / "claims.md", "\n".join([*lines, *map(str, figure.findings), ""]))
    sections = (path.read_text(encoding="utf-8") for path in sorted(sweeps.glob("fig?/claims.md")))
    report = "\n".join(
        ["# The paper's claims\n\nA difference counts when the 95% intervals do not overlap.\n", *sections]
    )
    write_text(folder / "report.md", report)
    return report


def reproduce_field(out: str | os.PathLike[str], **options: Any) -> str:
    """Write NAME.png, .pdf, .svg and .csv for each result of the field, and field.md, whose text is returned.

    Options are those of `netsim.sweep`.
    """
    folder, lines = Path(out), ["# Results of the field", ""]
    options = _on_processes(options)
    if not (folder / "sweeps").is_dir():
        refuse_used_folder(folder)
    for name, (scenario, simulate) in RESULTS.items():
        result = simulate(scenario(), partial(_whole_sweep, slots=_SLOTS, out=folder / "sweeps" / name, **options))
        _save(result.axes, f"{result.title} (points: simulated)", result.rows, folder / name)
        lines.append(
            f"- **{result.title}** (`{name}`): {'holds' if result.holds else 'DOES NOT HOLD'}. {result.evidence}"
        )
    write_text(folder / "field.md", report := "\n".join([*lines, ""]))
    return report


def _on_processes(options: dict[str, Any]) -> dict[str, Any]:
    """No one sweep is long enough to start them, but all together are."""
    return options | {"jobs": Workers(options.get("jobs"), options.get("dask")).for_work(True, is_long=True).jobs}


def _save(axes: Axes, title: str, rows: pd.DataFrame, stem: Path) -> None:
    axes.set_title(title, fontsize=11)
    save_figures(axes, stem)
    write_csv(rows, stem.with_suffix(".csv"))


def _whole_sweep(*arguments: Any, **options: Any) -> pd.DataFrame:
    rows = netsim.sweep(*arguments, plot=False, **options)
    if errors := [error for error in rows.error if error]:
        raise InputError(f"{options['out'].name} cannot be drawn with these settings: {errors[0]}")
    return rows
