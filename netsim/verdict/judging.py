"""Whether a run was covert, within what scope, and why."""

from dataclasses import dataclass

from netsim.arrays import Array
from netsim.engine.setup import Setup
from netsim.verdict.contradiction import contradicts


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


def judge(setup: Setup, decisions: Array, exposed: int, slots: int, probe_applies: bool) -> Verdict:
    """The verdict on a run.

    Args:
        decisions: for each hop, the false alarms among so many idle slots, and the misses among so many active ones.
        probe_applies: false once the run has left what was probed.
    """
    promised, probe = 1 - setup.network.scenario.covertness.epsilon, setup.design.probe
    if not setup.network.wardens:
        return Verdict(True, "there is no warden")
    for hop, (false_alarms, idle, misses, active) in enumerate(decisions):
        if contradicts(false_alarms, idle, misses, active, promised):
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
    if exposed:
        reason = f"{exposed:,} of {slots:,} slots were exposed, with a power above the covert budget; they count as 0"
        if setup.network.scenario.insiders.silent:
            reason += ". Jammers that stay silent break the budget"
        if by_probe is not None and not by_probe.covert:
            reason += f". So do the others, since {by_probe.reason}"
        return Verdict(False, reason, keeps_rate=by_probe is None or bool(by_probe.covert))
    return by_probe or Verdict(True, "no slot was exposed")
