"""A result as one row of flat columns."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from netsim.scenario import limits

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
    "control_messages": "control messages a slot",
    "fairness": "Jain's fairness index",
    **{
        f"{metric}_flow{flow}": f"{words}, flow {flow}"
        for flow in range(1, limits.FLOWS + 1)
        for metric, words in _FLOW_METRICS.items()
    },
    **_QUEUE_METRICS,
}
COUNTS = ("exposed_slots", "replications", "slots", "seed")
_COPIED = ("covert", "designed_against", "backoff_db", *COUNTS)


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
    errors = result.get("detection_error", {})
    flows = dict(enumerate(result.get("flows", ()), start=1))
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
