"""Results as terminal tables. Everything goes through `Text`, so users' words are never read as markup."""

import math
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from netsim.engine.design import Probed
from netsim.numerics.intervals import Estimate
from netsim.results.result import FlowResult, Result
from netsim.terminal import make_table, plain_text

_VERDICT_STYLES = {True: "green", False: "bold red", None: "yellow"}
VERDICT_CELLS = {True: "yes", False: "NO", None: "unknown"}


def number(value: float | None, decimals: int = 3) -> str:
    return "-" if value is None else f"{value:,.{decimals}f}"


def with_interval(estimate: Estimate, sign: str = "") -> str:
    """mean ± the wider side of its interval, to as many digits as the mean's size calls for."""
    if estimate.mean is None:
        return "-"
    size = math.floor(math.log10(abs(estimate.mean))) if estimate.mean else 0
    decimals = 3 if size == 0 else min(max(2 - size, 0), 5)
    text = f"{estimate.mean:{sign}z,.{decimals}f}"
    if estimate.ci95 is None:
        return text
    return f"{text} ±{max(estimate.mean - estimate.ci95[0], estimate.ci95[1] - estimate.mean):,.{decimals}f}"


def verdict_cell(covert: bool | None) -> Text:
    return Text(VERDICT_CELLS[covert], _VERDICT_STYLES[covert])


def heading(result: Result, what: str = "") -> Text:
    size = f"{result.replications:,} replications of {result.slots:,} slots, seed {result.seed}"
    return plain_text(f"{result.scenario.name}{what}: {size}", "bold")


def verdict_line(result: Result, who: str = "Verdict") -> Text:
    return plain_text(
        f"{who}: {result.verdict} ({_design_words(result)}): {result.reason}.", _VERDICT_STYLES[result.covert]
    )


def _design_words(result: Result) -> str:
    if result.scenario.covertness.measure == "kl":
        return "by relative entropy"
    against = result.design.against_words
    return f"designed against {against}, {'mean ' * bool(result.design.backoffs)}back-off {result.backoff_db:.1f} dB"


def _stronger_wardens(results: Sequence[Result]) -> list[Text]:
    line = "Stronger wardens exist: `netsim audit` shows them, and `--design-against all` backs off for them."
    against_egc = (
        each for each in results if each.design.scope == ("egc",) and each.scenario.covertness.measure != "kl"
    )
    return [Text(line, "yellow")] if any(result.covert for result in against_egc) else []


def _error_headers(result: Result) -> list[str]:
    return (
        [f"detection error\nhop {hop + 1}" for hop in range(result.hops)]
        if result.hops <= 2
        else ["detection error,\nworst hop"]
    )


def _error_cells(result: Result) -> list[str]:
    hops = result.detection_error.hops
    worst = min(hops, key=lambda hop: math.inf if hop.mean is None else hop.mean)
    return [with_interval(hop) for hop in (hops if result.hops <= 2 else [worst])]


def _queue_figures(result: Result | FlowResult) -> dict[str, Estimate]:
    figures = {
        "mean latency (ms)": (result.latency_s, 1e3),
        "median latency (ms)": (result.latency_median_s, 1e3),
        "95% latency (ms)": (result.latency_p95_s, 1e3),
        "share delivered": (result.delivered_share, 1),
        "energy (nJ/bit)": (result.energy_j_per_bit, 1e9),
    }
    return {name: estimate.scaled(factor) for name, (estimate, factor) in figures.items() if estimate}


def _message_counts(result: Result) -> list[Text]:
    if (counts := result.messages) is None:
        return []
    fates = f"{counts.delivered:,} delivered, {counts.dropped:,} dropped, {counts.queued:,} still queued"
    overloaded = ""
    if counts.overloaded:
        overloaded = ", overloaded in some replications" if (counts.load or 2) <= 1 else ", overloaded"
    return [Text(f"Of {counts.offered:,} messages, {fates}. Load {number(counts.load, 2)}{overloaded}.")]


def _flow_tables(result: Result) -> list[RenderableType]:
    if len(result.flows) == 1:
        return []
    named = {f"{number}: {flow.source} > {flow.destination}": flow for number, flow in enumerate(result.flows, start=1)}
    rates = [
        (
            name,
            with_interval(flow.covert_rate),
            with_interval(flow.outage),
            " ".join(number(hop, 1) for hop in flow.transmit_power_dbm.hops),
        )
        for name, flow in named.items()
    ]
    tables: list[RenderableType] = [
        make_table(["flow", "covert rate\n(bit/s/Hz)", "outage", "power in each hop\n(dBm)"], rates),
        "",
    ]
    queues = [
        (
            name + (" (overloaded)" if flow.messages.overloaded else ""),
            *map(with_interval, _queue_figures(flow).values()),
        )
        for name, flow in named.items()
        if flow.messages
    ]
    return [*tables, make_table(["flow", *_queue_figures(result)], queues), ""] if queues else tables


def run_report(result: Result) -> RenderableType:
    error, power = result.detection_error, result.transmit_power_dbm
    totals = [
        ("covert rate (bit/s/Hz)", result.covert_rate),
        ("rate (bit/s/Hz)", result.rate),
        ("throughput (bit/s)", result.throughput_bps),
        ("outage", result.outage),
        ("jamming power (mW)", result.jamming_power_mw),
        *([("control messages a slot", result.control_messages)] if result.scenario.control.rounds > 1 else []),
        *([("fairness (Jain's index)", result.fairness)] if len(result.flows) > 1 else []),
        *_queue_figures(result).items(),
    ]
    hops = [
        ("detection error", *map(with_interval, error.hops)),
        ("  false alarm", *map(number, error.false_alarm)),
        ("  missed detection", *map(number, error.missed_detection)),
        ("transmit power (dBm)", *(number(hop, 2) for hop in power.hops)),
    ]
    probes = {"probed error": result.design.probe, "  before the back-off": result.design.probe_before}
    hops += [(name, *map(_probed, probe)) for name, probe in probes.items() if probe]
    names = ["", *(f"hop {hop + 1}" for hop in range(result.hops))]
    # Four hops fit the width of a terminal.
    pages = [(0, *range(first, min(first + 4, len(names)))) for first in range(1, len(names), 4)]
    return Group(
        heading(result, f", policy {result.policy}"),
        "",
        make_table(["", "mean ± 95%"], [(name, with_interval(estimate)) for name, estimate in totals]),
        "",
        *(make_table([names[at] for at in page], [[row[at] for at in page] for row in hops]) for page in pages),
        "",
        *_flow_tables(result),
        *_message_counts(result),
        verdict_line(result),
        *_stronger_wardens([result]),
        *footer([result]),
    )


def comparison_report(results: Sequence[Result]) -> RenderableType:
    first = results[0]
    rates = [
        (
            result.policy,
            verdict_cell(result.covert),
            with_interval(result.covert_rate),
            with_interval(result.covert_rate_difference or Estimate(), "+"),
            with_interval(result.outage),
        )
        for result in results
    ]
    costs = [(result.policy, *_error_cells(result), with_interval(result.jamming_power_mw)) for result in results]
    queues = [(result.policy, *map(with_interval, _queue_figures(result).values())) for result in results]
    by_verdict: dict[str, list[Result]] = {}
    for result in results:
        by_verdict.setdefault(verdict_line(result).plain, []).append(result)
    return Group(
        heading(first),
        "",
        make_table(
            ["policy", "covert", "covert rate\n(bit/s/Hz)", f"paired gain\nover {first.policy}", "outage"], rates, 2
        ),
        "",
        make_table(["policy", *_error_headers(first), "jamming power\n(mW)"], costs),
        "",
        *([Group(make_table(["policy", *_queue_figures(first)], queues), "")] if first.messages else []),
        *(verdict_line(same[0], ", ".join(result.policy for result in same)) for same in by_verdict.values()),
        *_stronger_wardens(results),
        *footer(results),
    )


def audit_report(results: Sequence[Result]) -> RenderableType:
    first = results[0]
    errors = [
        (result.warden, verdict_cell(result.covert), *_error_cells(result), _worst_probed(result)) for result in results
    ]
    left = [
        (after.warden, verdict_cell(after.covert), number(after.backoff_db, 1), with_interval(after.covert_rate))
        for after in (result.backed_off or result for result in results)
    ]
    scopes = dict.fromkeys("for " + result.scope.rpartition(", for ")[2] for result in results)
    return Group(
        heading(first, f", policy {first.policy}"),
        "",
        plain_text(f"The audited design carries {with_interval(first.rate)} bit/s/Hz ({_design_words(first)}):"),
        make_table(["warden", "covert", *_error_headers(first), "probed error,\nworst hop"], errors, 2),
        "",
        "Once the network backs off for that warden:",
        make_table(["warden", "covert", "mean back-off (dB)", "covert rate (bit/s/Hz)"], left, 2),
        "",
        plain_text(
            f"Covert means a detection error of at least {1 - first.scenario.covertness.epsilon:g}, {'; or '.join(scopes)}."
        ),
        *footer(results),
        *([_against_all(first.against_all, len(results))] if first.against_all else []),
    )


def _against_all(result: Result, tried: int) -> Text:
    if not result.covert:
        return plain_text(
            f"No design was shown covert against all {tried}: {result.reason}.", _VERDICT_STYLES[result.covert]
        )
    rate = with_interval(result.covert_rate)
    backoff = f"a mean back-off of {result.backoff_db:.1f} dB"
    return plain_text(f"Covert against all {tried} at once: {rate} bit/s/Hz, with {backoff}.", "bold green")


def _probed(hop: Probed) -> str:
    return with_interval(Estimate(hop.detection_error, hop.ci95))


def _worst_probed(result: Result) -> str:
    probe = result.design.probe
    return _probed(min(probe, key=lambda hop: hop.detection_error)) if probe else "-"


def footer(results: Sequence[Result]) -> list[Text]:
    def whose(note: str) -> str:
        policies = dict.fromkeys(result.policy for result in results if note in result.notes)
        return f" on {', '.join(policies)}" if len(policies) < len({result.policy for result in results}) else ""

    notes = dict.fromkeys(note for result in results for note in result.notes)
    return [
        *(plain_text(f"Note{whose(note)}: {note}", "yellow") for note in notes),
        Text("± gives the 95% interval.", "dim"),
    ]
