"""From a run's sums to its results."""

from collections.abc import Sequence

from netsim.arrays import Array
from netsim.engine.setup import Setup
from netsim.results.intervals import Estimate, ratio_sum, share_sum
from netsim.results.result import DetectionError, Result, TransmitPower
from netsim.results.tally import Sum
from netsim.results.verdict import judge, scope_of

_AT_LEAST_ZERO = (0.0, float("inf"))


def summarise(
    setup: Setup, sums: Array, replications: int, seed: int, notes: Sequence[str], probe_applies: bool = True
) -> Result:
    scenario, design, slots, active = setup.network.scenario, setup.design, sums[Sum.SLOTS], sums[Sum.ACTIVE]
    verdict = judge(setup, sums.sum(axis=1), probe_applies)
    covert_rate = Estimate()
    if verdict.covert is not None:
        covert_rate = ratio_sum((sums[Sum.COVERT_RATE] * verdict.keeps_rate, active), within=_AT_LEAST_ZERO)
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
        rate=ratio_sum((sums[Sum.RATE], active), within=_AT_LEAST_ZERO),
        outage=share_sum((sums[Sum.OUTAGES], active)),
        throughput_bps=covert_rate.scaled(scenario.radio.bandwidth_hz / 2),
        detection_error=_detection_error(sums) if setup.network.wardens else DetectionError(*[None] * 8),
        transmit_power_dbm=TransmitPower(
            *(ratio_sum((sums[Sum.POWER_HOP1_DBM + hop], slots)).mean for hop in range(2))
        ),
        jamming_power_mw=ratio_sum((sums[Sum.JAMMING_MW], slots), within=_AT_LEAST_ZERO),
        exposed_slots=int(sums[Sum.EXPOSED].sum()),
        replications=replications,
        slots=int(slots.sum()) // replications,
        seed=seed,
        notes=tuple(notes),
        design=design,
        unit_sums=sums,
    )


def paired_difference(result: Result, baseline: Result) -> Estimate:
    """The covert rate less the baseline's, unit by unit, for two runs on the same slots."""
    if result.covert_rate.mean is None or baseline.covert_rate.mean is None:
        return Estimate()
    own, other = (run.unit_sums[Sum.COVERT_RATE] * bool(run.covert_rate.mean) for run in (result, baseline))
    return ratio_sum((own - other, result.unit_sums[Sum.ACTIVE]))


def _error_parts(sums: Array, hop: int) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
    return (sums[Sum.FALSE_ALARMS_HOP1 + hop], sums[Sum.JUDGED_IDLE]), (
        sums[Sum.MISSES_HOP1 + hop],
        sums[Sum.JUDGED_ACTIVE],
    )


def _detection_error(sums: Array) -> DetectionError:
    hops = [_error_parts(sums, hop) for hop in range(2)]
    first, second = (share_sum(*parts) for parts in hops)
    false_alarm, missed = ([ratio_sum(parts[kind]).mean for parts in hops] for kind in range(2))
    return DetectionError(first.mean, second.mean, first.ci95, second.ci95, *false_alarm, *missed)
