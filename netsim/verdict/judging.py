"""From what was found to the verdict: one table, in which the first row that applies stands."""

from dataclasses import dataclass

from netsim.arrays import Array
from netsim.engine.design import Finding
from netsim.engine.setup import Setup
from netsim.registry.entry_points import is_ours
from netsim.verdict.contradiction import contradicts


@dataclass(frozen=True)
class Verdict:
    covert: bool | None
    reason: str
    keeps_rate: bool = True  # Whether the slots that were not exposed still count as covert.


def scope_of(setup: Setup) -> str:
    scenario, design = setup.network.scenario, setup.design
    any_test = setup.network.bounds_relative_entropy
    slots = scenario.window_slots if any_test else design.window_slots
    whole = "a whole message" if slots == scenario.source.message_slots else "a window"
    span = f"{whole} of {slots:,} slots" if slots > 1 else "one slot"
    span += (
        f", with {'both' if flows == 2 else f'all {flows}'} flows sending"
        if (flows := len(setup.network.sources)) > 1
        else ""
    )
    if any_test:
        return f"against any test, for all hops of {span}"
    *first, last = design.scope or (scenario.strategy.kind,)
    return f"against {', '.join(first)}{' and ' * bool(first)}{last}, for each hop of {span}"


def judge(setup: Setup, decisions: Array, exposed: int, slots: int, uncovered: str = "") -> Verdict:
    """The verdict on a run.

    Args:
        decisions: for each hop, the false alarms among so many idle slots, and the misses among so many active ones.
        uncovered: how the run has left what was probed, if it has.
    """
    scenario, findings = setup.network.scenario, setup.design.findings
    epsilon = scenario.covertness.epsilon
    caught = [hop for hop, counts in enumerate(decisions, start=1) if _contradicts_either_way(counts, 1 - epsilon)]
    failed, open_ = ([each for each in findings if each.passes is passes] for passes in (False, None))
    doubt = f"the probe does not cover this run: {uncovered}" if findings and uncovered else _said(open_, epsilon)
    exposure = f"{exposed:,} of {slots:,} slots were exposed, with a power above the covert budget; they count as 0"
    exposure += ". Jammers that stay silent break the budget" if scenario.insiders.silent else ""
    takes_its_word = setup.strategy and not is_ours(setup.strategy) and not setup.network.bounds_relative_entropy
    claim = f", and {scenario.strategy.kind} declares that the budget covers it" if takes_its_word else ""

    table = (
        (not setup.network.wardens, Verdict(True, "there is no warden")),
        (
            caught,
            Verdict(
                False, f"the measured detection error on hop {min(caught, default=0)} is below {1 - epsilon:g}", False
            ),
        ),
        (failed, Verdict(False, _said(failed, epsilon), False)),
        (exposed, Verdict(False, exposure + (f". So do the others, since {doubt}" if doubt else ""), not doubt)),
        (doubt, Verdict(None, doubt)),
        (True, Verdict(True, _said(list(findings), epsilon) or f"no slot was exposed{claim}")),
    )
    return next(verdict for applies, verdict in table if applies)


def _contradicts_either_way(counts: Array, promised: float) -> bool:
    """Wardens who are wrong far more often than chance need only say the opposite."""
    false_alarms, idle, misses, active = counts
    opposite = idle - false_alarms, idle, active - misses, active
    return contradicts(false_alarms, idle, misses, active, promised) or contradicts(*opposite, promised)


def _said(findings: list[Finding], epsilon: float) -> str:
    """The worst of them, in words."""
    if not findings:
        return ""
    finding = min(findings, key=lambda each: each.worst.ci95[0])
    (low, high), who = finding.worst.ci95, finding.strategy
    if not finding.heard:
        return (
            "the power is so low that no test can break the promise"
            if finding.passes
            else f"{who} judges too long a window to probe"
        )
    text = "on the worst tenth of the plans, each on its worst hop, the probe found a detection error of"
    text += f" {finding.worst.detection_error:.3f} ({low:.3f} to {high:.3f}) for {who}"
    if low < 1 - epsilon:
        return f"{text}, below {1 - epsilon:g}" if high < 1 - epsilon else f"{text}, too near {1 - epsilon:g} to tell"
    share = f"{finding.unsafe_share:.1%} of the bits or slots"
    return text if finding.passes else f"{text}, but {share} may lie under plans below {1 - 1.2 * epsilon:g}"
