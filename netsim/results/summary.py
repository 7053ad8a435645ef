"""From a run's sums to its results."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from netsim.arrays import Array
from netsim.engine.queue import Account
from netsim.engine.setup import Setup
from netsim.numerics.intervals import AT_LEAST_ZERO, Estimate, ratio_sum, share_sum
from netsim.results.messages import message_results
from netsim.results.result import DetectionError, FlowResult, Result, TransmitPower
from netsim.results.tally import HopSum, Sum, by_hop
from netsim.verdict.judging import Verdict, judge, scope_of


def summarise(
    setup: Setup,
    sums: Array,
    replications: int,
    seed: int,
    notes: Sequence[str],
    uncovered: str,
    accounts: Mapping[int, Sequence[Account]],
) -> Result:
    """`sums` are those of `Tally.by_unit`."""
    network, design, every = setup.network, setup.design, sums[0]  # What is not a flow's own is alike in all.
    scenario, slots, totals = network.scenario, every[Sum.SLOTS], every.sum(axis=1)
    judged = _alike_in_each_unit(by_hop(every)) if accounts else by_hop(every)
    decisions = np.rint(
        judged.sum(axis=2)[:, [HopSum.FALSE_ALARMS, HopSum.JUDGED_IDLE, HopSum.MISSES, HopSum.JUDGED_ACTIVE]]
    )
    verdict = judge(setup, decisions, int(totals[Sum.EXPOSED]), int(totals[Sum.SLOTS]), uncovered)
    whole = _of_flows(setup, sums, range(len(sums)), verdict, accounts)
    flows = tuple(
        FlowResult(
            network.names[flow.source],
            network.names[flow.destination],
            **(_of_flows(setup, sums, [row], verdict, accounts) if len(sums) > 1 else whole),
        )
        for row, flow in enumerate(network.flows)
    )
    notes = [*notes, *(whole["messages"].notes() if accounts else ())]
    if network.wardens and not (judged[:, HopSum.JUDGED_IDLE].any() and judged[:, HopSum.JUDGED_ACTIVE].any()):
        if len(flows) > 1:
            notes.append(
                "the detection error compares slots in which all flows send with those in which none does. "
                "This run lacks one of the two, so none was measured."
            )
        elif accounts:
            notes.append("no replication had both a busy and an idle window, so no detection error was measured.")
    return Result(
        scenario=scenario,
        policy=scenario.policy.kind,
        warden=scenario.strategy.kind,
        designed_against=design.designed_against,
        backoff_db=design.backoff_db,
        covert=verdict.covert,
        scope=scope_of(setup),
        reason=verdict.reason,
        detection_error=_detection_error(judged * bool(network.wardens)),
        jamming_power_mw=ratio_sum((every[Sum.JAMMING_MW], slots), within=AT_LEAST_ZERO),
        control_messages=ratio_sum((every[Sum.CONTROL_MESSAGES], slots), within=AT_LEAST_ZERO),
        exposed_slots=int(totals[Sum.EXPOSED]),
        flows=flows,
        fairness=_fairness(sums) if whole["covert_rate"].mean else Estimate(),
        hops=network.hops,
        replications=replications,
        slots=int(slots.sum()) // replications,
        seed=seed,
        notes=tuple(notes),
        design=design,
        unit_sums=sums,
        **whole,
    )


def _of_flows(
    setup: Setup, sums: Array, rows: Sequence[int], verdict: Verdict, accounts: Mapping[int, Sequence[Account]]
) -> dict[str, Any]:
    """The fields that a `Result` and a `FlowResult` share."""
    network, own, covert_rate = setup.network, sums[list(rows)], Estimate()
    if verdict.covert is not None:
        covert_rate = ratio_sum(*_rates(own, Sum.COVERT_RATE, verdict.keeps_rate), within=AT_LEAST_ZERO)
    pooled, queues = own.sum(axis=0), []
    for flow in (row + 1 for row in rows if row + 1 in accounts):
        mean_bps = None if setup.processes.get(network.sources[flow - 1]) else setup.traffic[flow].mean_bps
        queues.append((accounts[flow], mean_bps and mean_bps * network.slot_interval_s))
    return {
        "covert_rate": covert_rate,
        "rate": ratio_sum(*_rates(own, Sum.RATE), within=AT_LEAST_ZERO),
        "outage": share_sum((pooled[Sum.OUTAGES], pooled[Sum.ACTIVE])),
        "throughput_bps": covert_rate.scaled(network.scenario.radio.bandwidth_hz / network.hops),
        "transmit_power_dbm": TransmitPower(
            tuple(ratio_sum((hop[HopSum.POWER_DBM], hop[HopSum.USED])).mean for hop in by_hop(pooled))
        ),
        **(message_results(queues) if queues else {}),
    }


def _rates(sums: Array, which: Sum, factor: float = 1.0) -> list[tuple[Array, Array]]:
    """Each flow's rate as a ratio. A flow that was never active has none, and adds nothing."""
    ratios = [(own[which] * factor, own[Sum.ACTIVE]) for own in sums]
    return [ratio for ratio in ratios if ratio[1].any()] or ratios


def _fairness(sums: Array) -> Estimate:
    """Jain's index, (sum of x)^2 / (n sum of x^2). Its interval is that of its tangent plane."""
    ratios = _rates(sums, Sum.COVERT_RATE)
    rates = np.array([bits.sum() / active.sum() for bits, active in ratios])
    index = float(rates.sum() ** 2 / (len(rates) * (rates @ rates)))
    slopes = 2 * index * (1 / rates.sum() - rates / (rates @ rates))
    change = ratio_sum(*((slope * bits, active) for slope, (bits, active) in zip(slopes, ratios, strict=True))).ci95
    return Estimate(index, change and (max(index + change[0], 1 / len(rates)), min(index + change[1], 1.0)))


def paired_difference(result: Result, baseline: Result) -> Estimate:
    """The covert rate less the baseline's, unit by unit, for two runs on the same slots."""
    if result.covert_rate.mean is None or baseline.covert_rate.mean is None:
        return Estimate()
    # A queue is active in other slots under another policy, so each rate has its own denominator.
    own, other = (
        _rates(run.unit_sums, Sum.COVERT_RATE, sign * bool(run.covert_rate.mean))
        for run, sign in ((result, 1), (baseline, -1))
    )
    return ratio_sum(*own, *other)


def _alike_in_each_unit(hops: Array) -> Array:
    """The decisions, reweighed so that a replication counts as much when idle as when active.

    A queue is busiest in poor layouts. Pooled as they are, P_FA and P_MD would be those of different layouts.
    """
    weighed = hops.copy()
    idle = hops[:, HopSum.JUDGED_IDLE]
    active = hops[:, HopSum.JUDGED_ACTIVE]
    weighed[:, HopSum.JUDGED_IDLE] = weighed[:, HopSum.JUDGED_ACTIVE] = weight = np.minimum(idle, active)
    weighed[:, HopSum.FALSE_ALARMS] *= weight / np.maximum(idle, 1)
    weighed[:, HopSum.MISSES] *= weight / np.maximum(active, 1)
    return weighed


def _detection_error(hops: Array) -> DetectionError:
    false_alarms = [(hop[HopSum.FALSE_ALARMS], hop[HopSum.JUDGED_IDLE]) for hop in hops]
    misses = [(hop[HopSum.MISSES], hop[HopSum.JUDGED_ACTIVE]) for hop in hops]
    return DetectionError(
        tuple(map(share_sum, false_alarms, misses)),
        tuple(ratio_sum(hop).mean for hop in false_alarms),
        tuple(ratio_sum(hop).mean for hop in misses),
    )
