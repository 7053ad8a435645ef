"""From a run's sums to its results."""

from collections.abc import Sequence

import numpy as np

from netsim.arrays import Array
from netsim.engine.queue import Account
from netsim.engine.setup import Setup
from netsim.numerics.intervals import AT_LEAST_ZERO, Estimate, ratio_sum, share_sum
from netsim.results.messages import message_results
from netsim.results.result import DetectionError, Result, TransmitPower
from netsim.results.tally import HopSum, Sum, by_hop
from netsim.verdict.judging import judge, scope_of


def summarise(
    setup: Setup,
    sums: Array,
    replications: int,
    seed: int,
    notes: Sequence[str],
    uncovered: str,
    accounts: Sequence[Account],
) -> Result:
    scenario, design, slots, active = setup.network.scenario, setup.design, sums[Sum.SLOTS], sums[Sum.ACTIVE]
    hops, totals = by_hop(sums), sums.sum(axis=1)
    judged, queued = hops, {}
    if setup.traffic and accounts:
        mean_bps = None if setup.processes.get(setup.network.source) else setup.traffic.mean_bps
        judged, queued = (
            _alike_in_each_unit(hops),
            message_results(accounts, mean_bps and mean_bps * setup.network.slot_interval_s),
        )
        notes = [*notes, *queued["messages"].notes()]
        if setup.network.wardens and not judged[:, HopSum.JUDGED_IDLE].any():
            notes = [*notes, "no replication had both a busy and an idle window, so no detection error was measured."]
    decisions = np.rint(
        judged.sum(axis=2)[:, [HopSum.FALSE_ALARMS, HopSum.JUDGED_IDLE, HopSum.MISSES, HopSum.JUDGED_ACTIVE]]
    )
    verdict = judge(setup, decisions, int(totals[Sum.EXPOSED]), int(totals[Sum.SLOTS]), uncovered)
    covert_rate = Estimate()
    if verdict.covert is not None:
        covert_rate = ratio_sum((sums[Sum.COVERT_RATE] * verdict.keeps_rate, active), within=AT_LEAST_ZERO)
    return Result(
        scenario=scenario,
        policy=scenario.policy.kind,
        warden=scenario.strategy.kind,
        designed_against=design.designed_against,
        backoff_db=design.backoff_db,
        covert=verdict.covert,
        scope=scope_of(setup),
        reason=verdict.reason,
        covert_rate=covert_rate,
        rate=ratio_sum((sums[Sum.RATE], active), within=AT_LEAST_ZERO),
        outage=share_sum((sums[Sum.OUTAGES], active)),
        throughput_bps=covert_rate.scaled(scenario.radio.bandwidth_hz / len(hops)),
        detection_error=_detection_error(judged * bool(setup.network.wardens)),
        transmit_power_dbm=TransmitPower(
            tuple(ratio_sum((hop[HopSum.POWER_DBM], hop[HopSum.USED])).mean for hop in hops)
        ),
        jamming_power_mw=ratio_sum((sums[Sum.JAMMING_MW], slots), within=AT_LEAST_ZERO),
        exposed_slots=int(sums[Sum.EXPOSED].sum()),
        hops=len(hops),
        replications=replications,
        slots=int(slots.sum()) // replications,
        seed=seed,
        notes=tuple(notes),
        design=design,
        unit_sums=sums,
        **queued,
    )


def paired_difference(result: Result, baseline: Result) -> Estimate:
    """The covert rate less the baseline's, unit by unit, for two runs on the same slots."""
    if result.covert_rate.mean is None or baseline.covert_rate.mean is None:
        return Estimate()
    own, other = (run.unit_sums[Sum.COVERT_RATE] * bool(run.covert_rate.mean) for run in (result, baseline))
    active, others_active = result.unit_sums[Sum.ACTIVE], baseline.unit_sums[Sum.ACTIVE]
    # A queue is active in other slots under another policy, so each rate has its own denominator.
    return ratio_sum((own, active), (-other, others_active))


def _alike_in_each_unit(hops: Array) -> Array:
    """The decisions, reweighed so that a replication counts as much when idle as when active.

    A queue is busiest in poor layouts. Pooled as they are, P_FA and P_MD would be those of different layouts.
    """
    weighed, idle, active = hops.copy(), hops[:, HopSum.JUDGED_IDLE], hops[:, HopSum.JUDGED_ACTIVE]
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
