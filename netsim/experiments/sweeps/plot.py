"""A sweep as lines with their intervals."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from netsim.errors import InputError, suggest
from netsim.results.columns import METRICS
from netsim.results.labels import axis_label, legend_entry
from netsim.results.plots import COLOURS, MARKERS, axes_for, literal, show_legend


def _is_numeric(column: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column))


def _places(rows: pd.DataFrame, x: str) -> pd.Series:
    return rows[x] if _is_numeric(rows[x]) else rows[x].map(literal)


def draw_lines(
    axes: Axes,
    frame: pd.DataFrame,
    x: str,
    metric: str,
    series: Sequence[str],
    joined: bool = True,
    legend: Mapping[str, str] | None = None,
) -> None:
    """One line for each combination of `series`, with 95% intervals. Policies differ in dashes, the rest in colour."""
    numeric = _is_numeric(frame[x])
    if pd.api.types.is_integer_dtype(frame[x]):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    series = [name for name in series if frame[name].nunique() > 1]
    looks: dict[object, int] = {}
    policies = list(frame.policy.unique())
    for values, rows in frame.groupby(series, sort=False) if series else [((), frame)]:
        named = dict(zip(series, values, strict=True))
        others = tuple(value for name, value in named.items() if name != "policy") or values
        look = looks.setdefault(others, len(looks))
        dashes = policies.index(rows.policy.iloc[0]) * (others != values)
        rows = rows.sort_values(x) if numeric else rows
        label = ", ".join((legend or {}).get(value, legend_entry(name, value)) for name, value in named.items())
        axes.errorbar(
            _places(rows, x),
            rows[metric],
            [
                (rows[metric] - rows[f"{metric}_low"]).clip(lower=0),
                (rows[f"{metric}_high"] - rows[metric]).clip(lower=0),
            ],
            color=COLOURS[look % len(COLOURS)],
            marker=MARKERS[look % len(MARKERS)],
            markersize=4,
            capsize=2,
            linestyle=("-", "--", ":", "-.")[dashes % 4] if joined and numeric else "",
            markerfacecolor="white" if dashes % 2 else None,
            label=literal(label) or None,
        )
    if series:
        show_legend(axes)


def plot_sweep(
    frame: pd.DataFrame, keys: Sequence[str], metric: str, legend: Mapping[str, str], ax: Axes | None
) -> Axes:
    """`legend` has words for parts whose names only number them."""
    if metric not in METRICS or metric not in frame:
        raise InputError(
            f"metric = {metric!r}: this sweep has none such. {suggest(metric, [*filter(METRICS.get, frame)])}"
        )
    x, *series = dict.fromkeys([*keys, "policy", "warden"])
    axes = axes_for(ax, axis_label(x), METRICS[metric], wide=True)
    ran = frame[frame.error == ""]
    if x in ("policy", "warden"):
        ran = ran.assign(**{x: ran[x].replace(dict(legend))})
    if len(ran):
        draw_lines(axes, ran, x, metric, series, legend=legend)
        doubtful = ran[~ran.covert.fillna(False)]
        if len(doubtful):
            axes.scatter(_places(doubtful, x), doubtful[metric], s=160, facecolors="none", edgecolors="black")
        remarks = ["ringed: not shown to be covert"] if len(doubtful) else []
        if failed := len(frame) - len(ran):
            remarks.append(f"{failed} failed points are left out")
        axes.set_title("; ".join(remarks), fontsize=10)
    return axes
