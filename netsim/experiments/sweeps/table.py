"""A sweep's results as a tidy table."""

import numbers
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from pandas.plotting import PlotAccessor

from netsim.experiments.sweeps.plot import plot_sweep
from netsim.files import atomic
from netsim.results.columns import COUNTS
from netsim.scenario import Part
from netsim.scenario.toml import format_value


class Sweep(pd.DataFrame):  # type: ignore[misc]
    """A data frame whose `plot()` draws the sweep: `plot(ax=None, metric=None)`. With other arguments it is pandas' own."""

    @property
    def _constructor(self) -> type["Sweep"]:
        """So that some rows of a sweep are still one."""
        return Sweep

    @property
    def plot(self) -> "_Plot":
        return _Plot(self)


class _Plot(PlotAccessor):  # type: ignore[misc]
    def __call__(self, *arguments: Any, ax: Axes | None = None, metric: str | None = None, **options: Any) -> Any:
        about = self._parent.attrs
        drawn = metric or about.get("metric")
        needed = {
            "policy",
            "warden",
            "error",
            "covert",
            *about.get("varied", ()),
            drawn,
            f"{drawn}_low",
            f"{drawn}_high",
        }
        if arguments or options or (metric is None and not needed <= set(self._parent.columns)):
            return PlotAccessor(pd.DataFrame(self._parent))(*arguments, ax=ax, **options)
        return plot_sweep(self._parent, about["varied"], metric or about["metric"], about["legend"], ax)


def cell_of(value: Any) -> Any:
    """A varied value as it stands in the table."""
    if isinstance(value, str | numbers.Real):
        return value
    return format_value(value) if isinstance(value, list | dict) else "none" if value is None else Part.of(value).kind


def to_frame(rows: Sequence[Mapping[str, Any]], varied: list[str], metric: str, legend: dict[str, str]) -> Sweep:
    frame = pd.DataFrame(rows).astype({"covert": "boolean", **dict.fromkeys(COUNTS, "Int64")})
    mixed = [name for name in frame if frame[name].dtype == object and frame[name].dropna().map(type).nunique() > 1]
    sweep = Sweep(frame.astype(dict.fromkeys(mixed, str)))
    sweep.attrs = {"varied": varied, "metric": metric, "legend": legend}
    return sweep


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    def as_text(cell: Any) -> Any:
        # A spreadsheet would run such a cell as a formula.
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    with atomic(path) as scratch:
        frame.astype(object).map(as_text).rename(columns=as_text).to_csv(scratch, index=False)
