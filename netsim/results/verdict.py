"""Whether a run was covert, within what scope, and why."""

from dataclasses import dataclass

from netsim.arrays import Array
from netsim.engine.setup import Setup
from netsim.results.contradiction import contradicts
from netsim.results.tally import Sum


@dataclass(frozen=True)
class Verdict:
    covert: bool | None
    reason: str
    keeps_rate: bool = True  # Whether the slots that were not exposed still count as covert.


def scope_of(setup: Setup) -> str:
    scenario = setup.network.scenario
    slots = scenario.source.message_slots
    span = f"a whole message of {slots:,} slots" if slots > 1 and setup.judges_messages else "one slot"
    return f"against {scenario.strategy.kind}, for each hop of {span}"


def judge(setup: Setup, totals: Array, probe_applies: bool) -> Verdict:
    """`probe_applies` is false once the run has left what was probed."""
    promised, probe = 1 - setup.network.scenario.covertness.epsilon, setup.design.probe
    if not setup.network.wardens:
        return Verdict(True, "there is no warden")
    for hop in range(2):
        errors = totals[Sum.FALSE_ALARMS_HOP1 + hop], totals[Sum.MISSES_HOP1 + hop]
        if contradicts(errors[0], totals[Sum.JUDGED_IDLE], errors[1], totals[Sum.JUDGED_ACTIVE], promised):
            return Verdict(False, f"the measured detection error on hop {hop + 1} is below {promised:g}", False)
    by_probe = None
    if probe is not None:
        hop, worst = min(enumerate(probe, start=1), key=lambda numbered: numbered[1].ci95[0])
        low, high = worst.ci95
        error = f"{worst.detection_error:.3f} ({low:.3f} to {high:.3f})"
        found = f"on the worst tenth of the plans, the probe found a detection error of {error} on hop {hop}"
        if any(each.ci95[1] < promised for each in probe):
            return Verdict(False, f"{found}, below {promised:g}", False)
        by_probe = Verdict(True, found) if low >= promised else Verdict(None, f"{found}, too near {promised:g} to tell")
        if not probe_applies:
            by_probe = Verdict(
                None,
                "the probe does not cover this run: relays were switched, or nodes moved on beyond the slots probed",
            )
    exposed, slots = int(totals[Sum.EXPOSED]), int(totals[Sum.SLOTS])
    if exposed:
        reason = f"{exposed:,} of {slots:,} slots were exposed, with a power above the covert budget; they count as 0"
        if setup.network.insiders["silent"].any():
            reason += ". Jammers that stay silent break the budget"
        if by_probe is not None and not by_probe.covert:
            reason += f". So do the others, since {by_probe.reason}"
        return Verdict(False, reason, keeps_rate=by_probe is None or bool(by_probe.covert))
    return by_probe or Verdict(True, "no slot was exposed")
