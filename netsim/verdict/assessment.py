"""The rule about bits, for one strategy at given powers.

Counting plans by the bits that they carry, and again with every slot that sends alike:

1. at most 1% have a detection error below 1 - 1.2 epsilon;
2. the worst tenth has a mean detection error of at least 1 - epsilon.

For the first, 600 plans are drawn in each way, and every one must be cleared. A plan that breaks the limit is cleared
by chance less than half of the time. So if 1% broke it, all would be cleared with a chance below (1 - 0.005)^600 = 5%.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.engine.design import Finding, Probed
from netsim.network.backoff import Backoff
from netsim.numerics.intervals import Estimate, clopper_pearson, ratio_sum
from netsim.numerics.keyed import derived_seed
from netsim.verdict.gaps import highest_gap, measured_gap
from netsim.verdict.opponent import Margins, Opponent
from netsim.verdict.pool import Pool, Sample, draw_by_share

PLANS, FIRST_DRAWS, MEASURING_DRAWS = 600, 256, 2048
_LIMIT, _UNSAFE_SHARE, _WORST_SHARE = 1.2, 0.01, 0.1
_CLEARING_ERRORS, _BLATANT_ERRORS = 0.85, 4.0  # Standard errors by which a gap must lie below the limit, or above it.
_MOST_DOUBTFUL = (1.0, 0.9, 0.1)  # The share of the plans that may be heard for 4 times as long, in each round.
_FOR_MANY_LOOKS = 1.25  # Widens an interval to 0.7% on each side, since a search looks up to 7 times near the edge.
_LEAST_OF_CALCULATED = 0.96  # A calculated gap has 2% in hand, and may be off by as much.
_NUMBERS_AT_ONCE = 2**21


class Assessment(NamedTuple):
    finding: Finding
    gap: float  # The rule holds if and only if this is at most epsilon.


def assess(opponent: Opponent, pool: Pool, backoffs: Sequence[Backoff], seed: int) -> Assessment:
    epsilon = opponent.network.scenario.covertness.epsilon
    shares = pool.shares(backoffs)
    chosen = draw_by_share(PLANS * shares.max(axis=0), derived_seed(seed, "plans"))
    sample = pool.sample(chosen, pool.plans.sent_mw(backoffs))
    safe = sample.plans.safe(sample.power_mw, opponent.known_slots)
    if safe.all():
        return Assessment(_unheard(opponent, 1 - epsilon, 0.0, True), epsilon)
    if not opponent.can_be_probed:
        return Assessment(_unheard(opponent, 0, float(1 - safe.mean()), None), 1.0)
    weights = (shares[:, chosen] / shares[:, chosen].max(axis=0))[shares.any(axis=1)]  # A row for each way of counting.

    # Rule 1
    gap, error = _clear(opponent, sample, safe, seed)
    upper = np.where(safe, 0, (gap + _CLEARING_ERRORS * error).max(axis=0))
    unsafe = float(((upper > _LIMIT * epsilon) @ weights.T / weights.sum(axis=1)).max())

    # Rule 2
    tenth = _measure_worst_tenth(opponent, sample, gap, weights, seed, may_look_again=not unsafe)

    rule_gap = max(1 - tenth.overall.ci95[0], float(upper.max()) / _LIMIT if unsafe else 0.0)
    shown_unsafe = tenth.sure_gap - 3 * error[:, tenth.plans].max(axis=0) > _LIMIT * epsilon
    least_unsafe = max(clopper_pearson(weight[tenth.plans] @ shown_unsafe, weight.sum())[0] for weight in weights)
    broken = tenth.overall.ci95[1] < 1 - epsilon or least_unsafe > _UNSAFE_SHARE
    finding = Finding(
        strategy=opponent.name,
        window_slots=opponent.window_slots,
        heard=True,
        worst=tenth.overall,
        hops=tenth.by_hop,
        unsafe_share=unsafe,
        passes=True if rule_gap <= epsilon else False if broken else None,
    )
    return Assessment(finding, rule_gap)


def _unheard(opponent: Opponent, least_error: float, unsafe_share: float, passes: bool | None) -> Finding:
    bound = Probed.at_least(least_error)
    return Finding(
        strategy=opponent.name,
        window_slots=opponent.window_slots,
        heard=False,
        worst=bound,
        hops=(bound,) * opponent.network.hops,
        unsafe_share=unsafe_share,
        passes=passes,
    )


class _WorstTenth(NamedTuple):
    plans: Array  # Their numbers in the sample.
    overall: Probed
    by_hop: tuple[Probed, ...]
    sure_gap: Array  # What the wardens surely reach on each one's worst hop.


def _measure_worst_tenth(
    opponent: Opponent, sample: Sample, gap: Array, weights: Array, seed: int, may_look_again: bool
) -> _WorstTenth:
    """The (rows, plans) gaps pick the worst plans, and the worst hop of each. Those are then measured on fresh draws."""
    epsilon, hops = opponent.network.scenario.covertness.epsilon, opponent.network.hops
    tenths = np.stack([_worst_tenth(gap.max(axis=0), weight) for weight in weights])
    worst = np.flatnonzero(tenths.any(axis=0))
    hardest = gap[:, worst].argmax(axis=0), np.arange(len(worst))
    blatant = np.quantile(gap.max(axis=0)[worst], 0.1) > 3 * epsilon
    draws = MEASURING_DRAWS // (4 if blatant else 1)

    def lowest(rows: Iterable[Array]) -> Probed:
        means = (_mean(row, tenth[worst], windows) for row in rows for tenth in tenths)
        return min(means, key=lambda each: each.ci95[0])

    measured, windows = _measure(opponent, sample[worst], draws, derived_seed(seed, "measuring"))
    first = lowest([measured[:, *hardest]])
    if first.ci95[0] < 1 - epsilon < first.detection_error and may_look_again and not opponent.is_calculated:
        more, _ = _measure(opponent, sample[worst], 3 * draws, derived_seed(seed, "measuring again"))
        measured, windows = (measured + 3 * more) / 4, 4 * windows
    on_worst_hop = measured[:, *hardest]
    by_hop = tuple(lowest(measured[:, hop::hops].swapaxes(0, 1)) for hop in range(hops))
    overall = min(lowest([on_worst_hop]), *by_hop, key=lambda each: each.ci95[0])
    return _WorstTenth(worst, overall, by_hop, on_worst_hop[1])


def estimated_gaps(opponent: Opponent, sample: Sample, draws: int, seed: int) -> Array:
    """(2, rows, plans) each plan's gap, erring on the high side, and its standard error."""
    if opponent.is_calculated:
        gaps = opponent.calculated_gaps(sample) * sample.plans.used
        return np.stack([gaps, 0 * gaps])
    found, draws = [], draws * opponent.effort
    for number, part in enumerate(_in_parts(opponent, sample, draws)):
        margins = opponent.margins(sample[part], draws, derived_seed(seed, str(number)))
        found.append(_gaps_of(opponent, sample[part], margins, seed))
    return np.concatenate(found, axis=-1)


def _gaps_of(opponent: Opponent, sample: Sample, margins: Margins, seed: int) -> Array:
    found = highest_gap(margins.silent, margins.sending, opponent.summed_slots, opponent.run_slots > 1, seed)
    return np.asarray(np.stack(found) * _used(opponent, sample))


def _in_parts(opponent: Opponent, sample: Sample, draws: int) -> list[Array]:
    """Numbers of plans whose margins fit into memory together."""
    numbers = len(sample) * draws * opponent.network.hops * opponent.tests
    return np.array_split(np.arange(len(sample)), min(-(-numbers // _NUMBERS_AT_ONCE), len(sample)))


def _clear(opponent: Opponent, sample: Sample, safe: Array, seed: int) -> Array:
    """(2, rows, plans) gaps and their errors. A plan is heard for longer until it is cleared, or there is no hope."""
    if opponent.is_calculated:
        return estimated_gaps(opponent, sample, 0, seed)
    limit = _LIMIT * opponent.network.scenario.covertness.epsilon
    draws = FIRST_DRAWS * opponent.effort
    found = []
    for number, part in enumerate(_in_parts(opponent, sample, draws)):
        margins = opponent.margins(sample[part], draws, derived_seed(seed, f"clearing/{number}"))
        gaps, doubtful = _gaps_of(opponent, sample[part], margins, seed), np.arange(len(part))
        for round_number, most in enumerate(_MOST_DOUBTFUL, start=1):
            gap, error = gaps[..., doubtful]
            still = ((gap + _CLEARING_ERRORS * error).max(axis=0) > limit) & ~safe[part[doubtful]]
            if (
                not 0 < still.sum() <= max(most * len(part), 4)
                or (gap - _BLATANT_ERRORS * error > limit)[:, still].any()
            ):
                break
            doubtful, lacking = doubtful[still], draws * 4**round_number - margins.silent.shape[-1]
            margins = Margins(margins.silent[:, still], margins.sending[:, still], margins.own)
            if lacking > 0:
                again = sample[part[doubtful]]
                more = opponent.margins(again, lacking, derived_seed(seed, f"clearing/{number}/{round_number}"))
                silent, sending = (np.concatenate(both, axis=-1) for both in zip(margins[:2], more[:2], strict=True))
                margins = Margins(silent, sending, margins.own)
                gaps[..., doubtful] = _gaps_of(opponent, again, margins, seed)
        found.append(gaps)
    return np.concatenate(found, axis=-1)


def _measure(opponent: Opponent, sample: Sample, draws: int, seed: int) -> tuple[Array, float]:
    """(2, rows, plans) gaps as `measured_gap` gives them, and the windows' worth of draws that each rests on."""
    if opponent.is_calculated:
        return estimated_gaps(opponent, sample, 0, seed)[0] * np.array([1, _LEAST_OF_CALCULATED])[:, None, None], np.inf
    found, draws = [], draws * opponent.effort
    for number, part in enumerate(_in_parts(opponent, sample, draws)):
        margins = opponent.margins(sample[part], draws, derived_seed(seed, str(number)))
        found.append(measured_gap(*margins, opponent.summed_slots, seed))
    return np.concatenate(found, axis=-1) * _used(opponent, sample), draws / opponent.summed_slots


def _used(opponent: Opponent, sample: Sample) -> Array:
    return np.tile(sample.plans.used, (opponent.tests, 1))


def _worst_tenth(gap: Array, weight: Array) -> Array:
    """The weights of the plans that make up that tenth; 0 for the rest."""
    order = np.argsort(-gap, kind="stable")
    filled = np.minimum(np.cumsum(weight[order]), _WORST_SHARE * weight.sum())
    return np.asarray(np.diff(filled, prepend=0)[np.argsort(order)])


def _mean(gaps: Array, weights: Array, windows_a_plan: float) -> Probed:
    (mean, _, high), (_, low, _) = (_widened(ratio_sum((each * weights, weights))) for each in gaps)
    # With next to no pair told apart the plans show no spread, but the gap can still be this large.
    high = max(high, 3.7 / (windows_a_plan * weights.sum()))
    return Probed(detection_error=1 - mean, ci95=(max(1 - high, 0), 1 - low))


def _widened(estimate: Estimate) -> tuple[float, float, float]:
    mean, (low, high) = estimate.mean or 0.0, estimate.ci95 or (-1.0, 1.0)
    return mean, mean + _FOR_MANY_LOOKS * (low - mean), mean + _FOR_MANY_LOOKS * (high - mean)
