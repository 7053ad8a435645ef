"""From a run's sums to its results and its verdict."""

from collections.abc import Sequence

from netsim.arrays import Array
from netsim.engine.design import Design
from netsim.results.contradiction import contradicts
from netsim.results.intervals import Estimate, ratio_sum, share_sum
from netsim.results.result import DetectionError, Result, TransmitPower
from netsim.results.tally import Sum
from netsim.scenario import Scenario

_AT_LEAST_ZERO = (0.0, float("inf"))


def summarise(
    scenario: Scenario, design: Design, sums: Array, replications: int, seed: int, notes: Sequence[str]
) -> Result:
    slots, active = sums[Sum.SLOTS], sums[Sum.ACTIVE]
    covert, reason, keeps_rate = _judge(scenario, sums)
    covert_rate = ratio_sum((sums[Sum.COVERT_RATE] * keeps_rate, active), within=_AT_LEAST_ZERO)
    warden = scenario.wardens.strategy.kind
    return Result(
        scenario=scenario,
        policy=scenario.policy.kind,
        warden=warden,
        designed_against=design.designed_against,
        backoff_db=design.backoff_db,
        covert=covert,
        scope=f"against {warden}, for each hop of one slot",
        reason=reason,
        covert_rate=covert_rate,
        rate=ratio_sum((sums[Sum.RATE], active), within=_AT_LEAST_ZERO),
        outage=share_sum((sums[Sum.OUTAGES], active)),
        throughput_bps=covert_rate.scaled(scenario.radio.bandwidth_hz / 2),
        detection_error=_detection_error(sums) if scenario.colluding else DetectionError(*[None] * 8),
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
    idle = sums[Sum.SLOTS] - sums[Sum.ACTIVE]
    return (sums[Sum.FALSE_ALARMS_HOP1 + hop], idle), (sums[Sum.MISSES_HOP1 + hop], sums[Sum.ACTIVE])


def _detection_error(sums: Array) -> DetectionError:
    hops = [_error_parts(sums, hop) for hop in range(2)]
    first, second = (share_sum(*parts) for parts in hops)
    false_alarm, missed = ([ratio_sum(parts[kind]).mean for parts in hops] for kind in range(2))
    return DetectionError(first.mean, second.mean, first.ci95, second.ci95, *false_alarm, *missed)


def _judge(scenario: Scenario, sums: Array) -> tuple[bool | None, str, bool]:
    """The verdict, its reason, and whether slots that are not exposed still count as covert."""
    promised = 1 - scenario.covertness.epsilon
    if not scenario.colluding:
        return True, "there is no warden", True
    for hop in range(2):
        (false_alarms, idle), (misses, active) = _error_parts(sums, hop)
        if contradicts(false_alarms.sum(), idle.sum(), misses.sum(), active.sum(), promised):
            return False, f"the measured detection error on hop {hop + 1} is below {promised:g}", False
    exposed, slots = int(sums[Sum.EXPOSED].sum()), int(sums[Sum.SLOTS].sum())
    if exposed:
        return (
            False,
            f"{exposed:,} of {slots:,} slots were exposed: a power was above the covert budget",
            True,
        )
    return True, "no slot was exposed", True
