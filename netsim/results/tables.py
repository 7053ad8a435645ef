"""Results as terminal tables. Everything goes through `Text`, so users' words are never read as markup."""

import math
from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from netsim.engine.design import Probed
from netsim.results.intervals import Estimate
from netsim.results.result import Result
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
    design = f"designed against {result.designed_against}, back-off {result.backoff_db:.1f} dB"
    if result.design.offset_db or result.design.quiet_offset_db:
        design += f", budget calibrated by {result.design.offset_db:+.1f} dB"
        design += f" and {result.design.quiet_offset_db:+.1f} dB for noise" * bool(result.design.quiet_offset_db)
    return plain_text(f"{who}: {result.verdict} ({design}): {result.reason}.", _VERDICT_STYLES[result.covert])


def hop_errors(result: Result) -> tuple[Estimate, Estimate]:
    error = result.detection_error
    return Estimate(error.hop1, error.hop1_ci95), Estimate(error.hop2, error.hop2_ci95)


def run_report(result: Result) -> RenderableType:
    error, power = result.detection_error, result.transmit_power_dbm
    totals = [
        ("covert rate (bit/s/Hz)", result.covert_rate),
        ("rate (bit/s/Hz)", result.rate),
        ("throughput (bit/s)", result.throughput_bps),
        ("outage", result.outage),
        ("jamming power (mW)", result.jamming_power_mw),
    ]
    hops = [
        ("detection error", *map(with_interval, hop_errors(result))),
        ("  false alarm", number(error.hop1_false_alarm), number(error.hop2_false_alarm)),
        ("  missed detection", number(error.hop1_missed_detection), number(error.hop2_missed_detection)),
        ("transmit power (dBm)", number(power.hop1, 2), number(power.hop2, 2)),
    ]
    probes = {"probed error": result.design.probe, "  before the back-off": result.design.probe_before}
    hops += [(name, _probed(probe[0]), _probed(probe[1])) for name, probe in probes.items() if probe]
    return Group(
        heading(result, f", policy {result.policy}"),
        "",
        make_table(["", "mean ± 95%"], [(name, with_interval(estimate)) for name, estimate in totals]),
        "",
        make_table(["", "hop 1", "hop 2"], hops),
        "",
        verdict_line(result),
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
    costs = [(result.policy, *map(with_interval, (*hop_errors(result), result.jamming_power_mw))) for result in results]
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
        make_table(["policy", "detection error\nhop 1", "detection error\nhop 2", "jamming power\n(mW)"], costs),
        "",
        *(verdict_line(same[0], ", ".join(result.policy for result in same)) for same in by_verdict.values()),
        *footer(results),
    )


def audit_report(results: Sequence[Result]) -> RenderableType:
    first = results[0]
    errors = [
        (result.warden, verdict_cell(result.covert), *map(with_interval, hop_errors(result)), _worst_probed(result))
        for result in results
    ]
    left = [
        (after.warden, verdict_cell(after.covert), number(after.backoff_db, 1), with_interval(after.covert_rate))
        for after in (result.backed_off or result for result in results)
    ]
    scopes = dict.fromkeys(result.scope.partition(", ")[2] for result in results)
    return Group(
        heading(first, f", policy {first.policy}"),
        "",
        plain_text(f"Designed against {first.designed_against}, back-off {first.backoff_db:.1f} dB:"),
        make_table(
            ["warden", "covert", "detection error\nhop 1", "detection error\nhop 2", "probed error,\nworse hop"],
            errors,
            2,
        ),
        "",
        "Once the network backs off for that warden:",
        make_table(["warden", "covert", "back-off (dB)", "covert rate (bit/s/Hz)"], left, 2),
        "",
        plain_text(
            f"Covert means a detection error of at least {1 - first.scenario.covertness.epsilon:g}, {'; or '.join(scopes)}."
        ),
        *footer(results, ""),
    )


def _probed(hop: Probed) -> str:
    return with_interval(Estimate(hop.detection_error, hop.ci95))


def _worst_probed(result: Result) -> str:
    probe = result.design.probe
    return _probed(min(probe, key=lambda hop: hop.detection_error)) if probe else "-"


def footer(results: Sequence[Result], hint: str = " Other wardens may see more: try `netsim audit`.") -> list[Text]:
    notes = dict.fromkeys(note for result in results for note in result.notes)
    return [*(plain_text(f"Note: {note}", "yellow") for note in notes), Text(f"± gives the 95% interval.{hint}", "dim")]
