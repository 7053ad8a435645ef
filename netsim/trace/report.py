"""A trace, a list of its slots, or one slot, for the terminal."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from rich.console import Group, RenderableType
from rich.table import Table

from netsim.scenario import limits
from netsim.terminal import make_table, plain_text
from netsim.trace.message_story import MessageView
from netsim.trace.reader import Trace, keys_of
from netsim.trace.slot_view import SlotView

INCOMPLETE = (
    "This trace is incomplete: its run was cut short, or is still going. It holds the parts that were finished."
)
# Each outcome, and the slots among which it can happen.
_COUNTED = {
    "active": "slots",
    "delivered": "active",
    "outage": "active",
    "detected": "judged_active",
    "false_alarm": "judged_idle",
    "exposed": "slots",
}


def summary_of(trace: Trace) -> dict[str, Any]:
    counts, rate_sum = dict.fromkeys([*_COUNTED, *_COUNTED.values()], 0), 0.0
    for number, _ in trace.parts():
        rows = trace.read("slots", number)
        flags = {name: rows[name].to_numpy() for name in (*_COUNTED, "judged")}
        active, judged = flags["active"], flags["judged"]
        flags |= {"slots": active | True, "judged_active": judged & active, "judged_idle": judged & ~active}
        counts |= {name: counts[name] + int(flag.sum()) for name, flag in flags.items() if name in counts}
        rate_sum += float(rows["rate_bps_hz"].to_numpy().sum())
        if "hops" in trace.manifest.tables and "score_if_silent" in (hops := trace.read("hops", number)).column_names:
            caused = hops["alarm"].to_numpy() & (hops["score_if_silent"].to_numpy() <= hops["threshold"].to_numpy())
            is_caused = np.isin(keys_of(rows)[flags["detected"]], keys_of(hops)[caused])
            counts["caused"] = counts.get("caused", 0) + int(is_caused.sum())
    rate = _rate_of_flows(trace) if trace.manifest.flows else rate_sum / counts["active"] if counts["active"] else None
    return {
        **trace.manifest.model_dump(exclude={"parts", "design"}),
        "slots": len(trace),
        "counts": counts,
        "rate": rate,
    }


def _rate_of_flows(trace: Trace) -> float | None:
    """As in a result: the sum of each flow's mean over its own active slots."""
    if "flows" not in trace.manifest.tables:
        return None
    sums = np.zeros((2, limits.FLOWS + 1))
    for number, _ in trace.parts():
        rows = trace.read("flows", number)
        for total, column in zip(sums, ("rate_bps_hz", "active"), strict=True):
            total += np.bincount(rows["flow"].to_numpy(), rows[column].to_numpy(), len(total))
    return float((sums[0] / np.maximum(sums[1], 1)).sum()) if sums[1].any() else None


def verdict_words(trace: Trace) -> str:
    if not (result := trace.manifest.result):
        return "There is no verdict, since the run did not finish."
    rate = result["covert_rate"]["mean"]
    words = f"The whole run was {result['verdict']}: {result['reason']}."
    return words if rate is None else f"{words} Covert rate {rate:.3g} bit/s/Hz."


def alarm_words(counts: dict[str, int]) -> str:
    active, idle = counts["judged_active"], counts["judged_idle"]
    if not (active and idle and counts["detected"] + counts["false_alarm"]):
        return ""
    caused = (
        f" The signal caused {counts['caused']:,} of those {counts['detected']:,} alarms in active slots."
        if "caused" in counts
        else ""
    )
    return (
        f"The wardens raised an alarm in {counts['detected'] / active:.0%} of the active slots, and in "
        f"{counts['false_alarm'] / idle:.0%} of the idle ones. Only the difference tells them anything.{caused}"
    )


def summary_report(trace: Trace) -> RenderableType:
    summary, manifest = summary_of(trace), trace.manifest
    counts = summary["counts"]
    rows = [
        (name.replace("_", " "), f"{counts[name]:,}", f"of {counts[among]:,} {among.replace('_', ' ')}")
        for name, among in _COUNTED.items()
    ]
    lines = [
        *(
            ["A slot counts as active, delivered or in outage if that holds for any of its flows."]
            if manifest.flows
            else []
        ),
        *([f"Rate in these slots: {summary['rate']:.4g} bit/s/Hz."] if summary["rate"] is not None else []),
        *filter(None, [alarm_words(counts), verdict_words(trace)]),
        f"Tables: {', '.join(manifest.tables)}.",
        "Next: --where outage, --replication R --slot N, or --html FILE.",
        *(["For one message: --replication R --message N."] if "messages" in manifest.tables else []),
    ]
    return Group(
        plain_text(
            f"{manifest.scenario['name']}, policy {manifest.policy}, warden {manifest.warden}, seed {manifest.seed}",
            "bold",
        ),
        plain_text(f"{trace.span()}.\n"),
        make_table(["", "", ""], rows),
        "",
        *map(plain_text, lines),
    )


def listing_report(views: Sequence[SlotView], matches: int, of: int) -> RenderableType:
    rows = [(view.summary["replication"], view.summary["slot"], view.explanation) for view in views]
    shown = f"; these are the first {len(views)} (see --limit)" if matches > len(views) else ""
    table = [make_table(["replication", "slot", "what happened"], rows, words=3)] if rows else []
    return Group(*table, plain_text(f"{matches:,} of {of:,} slots match{shown}."))


def message_report(view: MessageView) -> RenderableType:
    steps = make_table(["slot", "the message"], view.steps, words=2)
    return Group(plain_text(view.title, "bold"), "", steps, "", plain_text(view.explanation, "bold"))


def slot_report(view: SlotView) -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    for name, text in view.phases:
        grid.add_row(plain_text(name, "cyan"), plain_text(text))
    title = plain_text(f"{view.title} of {view.manifest.scenario['name']}, policy {view.manifest.policy}", "bold")
    return Group(title, "", grid, "", plain_text(view.explanation, "bold"))
