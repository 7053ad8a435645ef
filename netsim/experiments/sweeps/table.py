"""A sweep's results as a tidy table, and as a plot."""

import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from netsim.files import atomic
from netsim.results.plots import COLOURS, MARKERS, literal, new_axes, save_figure
from netsim.scenario import Part, limits
from netsim.scenario.toml import format_value

_QUEUE_METRICS = {
    "latency_s": "mean latency (s)",
    "latency_median_s": "median latency (s)",
    "latency_p95_s": "95th percentile of latency (s)",
    "delivered_share": "share of messages delivered",
    "energy_j_per_bit": "energy (J/bit)",
}
_FLOW_METRICS = {"covert_rate": "covert rate (bit/s/Hz)", "outage": "outage", "latency_s": "mean latency (s)"}
METRICS = {
    "covert_rate": "covert rate (bit/s/Hz)",
    "rate": "rate (bit/s/Hz)",
    "outage": "outage",
    "throughput_bps": "throughput (bit/s)",
    **{f"detection_error_hop{hop}": f"detection error on hop {hop}" for hop in range(1, limits.HOPS + 1)},
    "jamming_power_mw": "jamming power (mW)",
    "fairness": "Jain's fairness index",
    **{
        f"{metric}_flow{flow}": f"{words}, flow {flow}"
        for flow in range(1, limits.FLOWS + 1)
        for metric, words in _FLOW_METRICS.items()
    },
    **_QUEUE_METRICS,
}
_COPIED = ("covert", "designed_against", "backoff_db", "exposed_slots", "replications", "slots", "seed")


def cell_of(value: Any) -> Any:
    """A varied value as it stands in the table."""
    if isinstance(value, str | numbers.Real):
        return value
    return format_value(value) if isinstance(value, list | dict) else "none" if value is None else Part.of(value).kind


class Columns(NamedTuple):
    """What a table must have room for."""

    hops: int = limits.HOPS
    flows: int = limits.FLOWS
    queued: bool = True

    @property
    def metrics(self) -> list[str]:
        def applies(metric: str) -> bool:
            name, hop, flow = _parts_of(metric)
            several = name == "fairness" or flow > 0
            return (
                hop <= self.hops
                and flow <= self.flows
                and several <= (self.flows > 1)
                and (name in _QUEUE_METRICS) <= self.queued
            )

        return [*filter(applies, METRICS)]


def _parts_of(metric: str) -> tuple[str, int, int]:
    """Its name, its hop and its flow; 0 where it has none."""
    name, kind, number = (*re.split(r"_(hop|flow)(\d+)", metric), "", "0")[:3]
    return name, int(number) * (kind == "hop"), int(number) * (kind == "flow")


def hops_in(results: Iterable[Mapping[str, Any]], metric: str) -> int:
    return max([*(len(result["transmit_power_dbm"]) for result in results), _parts_of(metric)[1], 1])


def result_cells(result: Mapping[str, Any] | None, columns: Columns) -> dict[str, Any]:
    """The columns that a result fills; all empty for a point that failed."""
    result, (hops, _, queued) = result or {}, columns
    cells: dict[str, Any] = {}
    errors, flows = result.get("detection_error", {}), dict(enumerate(result.get("flows", ()), start=1))
    for metric in columns.metrics:
        name, hop, flow = _parts_of(metric)
        estimate = None if hop else (flows.get(flow, {}) if flow else result).get(name)
        estimate = estimate or {"mean": errors.get(f"hop{hop}"), "ci95": errors.get(f"hop{hop}_ci95")}
        low, high = estimate["ci95"] or (None, None)
        cells |= {metric: estimate["mean"], f"{metric}_low": low, f"{metric}_high": high}
    cells |= {
        f"transmit_power_dbm_hop{hop}": result.get("transmit_power_dbm", {}).get(f"hop{hop}")
        for hop in range(1, hops + 1)
    }
    floats = {name: float("nan") if value is None else value for name, value in cells.items()}
    counts = {
        f"messages_{name}": (result.get("messages") or {}).get(name)
        for name in ("dropped", "queued", "overloaded")
        if queued
    }
    return {
        **floats,
        **counts,
        **{name: result.get(name) for name in _COPIED},
        "notes": " ".join(result.get("notes", ())),
    }


def to_frame(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(rows).astype({"covert": "boolean", **dict.fromkeys(_COPIED[3:], "Int64")})
    mixed = [name for name in frame if frame[name].dtype == object and frame[name].dropna().map(type).nunique() > 1]
    return frame.astype(dict.fromkeys(mixed, str))


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    def as_text(cell: Any) -> Any:
        # A spreadsheet would run such a cell as a formula.
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    with atomic(path) as scratch:
        frame.astype(object).map(as_text).rename(columns=as_text).to_csv(scratch, index=False)


def _is_numeric(column: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column))


def _places(rows: pd.DataFrame, x: str) -> pd.Series:
    return rows[x] if _is_numeric(rows[x]) else rows[x].map(literal)


def draw_lines(
    axes: Axes, frame: pd.DataFrame, x: str, metric: str, series: Sequence[str], joined: bool = True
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
        look, dashes = (looks.setdefault(others, len(looks)), policies.index(rows.policy.iloc[0]) * (others != values))
        rows = rows.sort_values(x) if numeric else rows
        label = ", ".join(
            str(value) if name in ("policy", "warden") else f"{name.rpartition('.')[2]} = {value}"
            for name, value in named.items()
        )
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
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=9, handlelength=3)


def write_plot(frame: pd.DataFrame, keys: Sequence[str], metric: str, path: Path) -> None:
    x, *series = dict.fromkeys([*keys, "policy", "warden"])
    axes, ran = new_axes(x, METRICS[metric], wide=True), frame[frame.error == ""]
    if len(ran):
        draw_lines(axes, ran, x, metric, series)
        doubtful = ran[~ran.covert.fillna(False)]
        if len(doubtful):
            axes.scatter(_places(doubtful, x), doubtful[metric], s=160, facecolors="none", edgecolors="black")
        remarks = ["ringed: not shown to be covert"] * bool(len(doubtful)) + [
            f"{len(frame) - len(ran)} failed points are left out"
        ] * (len(ran) < len(frame))
        axes.set_title("; ".join(remarks), fontsize=10)
    save_figure(axes, path)
