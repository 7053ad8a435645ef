"""The loops behind the fast budget and threshold. See `shapes` for the method.

A warden's or a group's jamming is summed up in four moments: the largest mean received power, and the
sums of the first three powers of the others. Keeping the largest apart avoids a cancelling subtraction.
"""

import numpy as np

from netsim.arrays import Array
from netsim.detection.shapes import TERMS, THRESHOLD_GRID
from netsim.numerics.kernel import BLOCK, inlined, kernel

Law = tuple[float, float, float]  # 1/N, the fading's variance, and half its third cumulant.
_REST_TERMS, _SKEW_TERMS, _ = TERMS
_REST_POINTS, _SKEW_POINTS, _CONCENTRATION_POINTS, _STRENGTH_POINTS = THRESHOLD_GRID


@kernel
def jamming_moments(jamming: Array) -> Array:
    """(4, wardens, lanes) moments of the (jammers, wardens, lanes) mean received powers."""
    jammers, wardens, lanes = jamming.shape
    moments = np.zeros((4, wardens, lanes))
    for warden in range(wardens):
        for jammer in range(jammers):
            _add_jammer(
                moments[0, warden], moments[1, warden], moments[2, warden], moments[3, warden], jamming[jammer, warden]
            )
    return moments


@inlined
def _add_jammer(top: Array, first: Array, second: Array, third: Array, power: Array) -> None:
    for i in range(len(power)):
        lesser = min(top[i], power[i])
        top[i] = max(top[i], power[i])
        first[i] += lesser
        second[i] += lesser * lesser
        third[i] += lesser * lesser * lesser


@inlined
def _shape(top: float, first: float, second: float, third: float, size: float, law: Law) -> tuple[float, float, float]:
    """sigma, rest and skew.

    Under Rayleigh fading each jamming term is an exponential of mean a + 1/N, less one of mean 1/N. A faint
    signal arrives in jumps of mean 1/N, which smooth the sum as one more noise sample would.
    """
    grain, fade_variance, half_fade_third = law
    variance = fade_variance * second + grain * (2 * first + size)
    half_third_cumulant = half_fade_third * third + grain * (3 * fade_variance * second + grain * (3 * first + size))
    spread, sigma = (np.sqrt(variance), np.sqrt(variance + fade_variance * top * top + grain * (2 * top + grain)))
    return sigma, np.sqrt(spread / sigma), min(half_third_cumulant / (variance * spread), 1.0)


@inlined
def _surface(coefficients: Array, term: int, rest: float, skew: float) -> float:
    total = 0.0
    for i in range(_REST_TERMS - 1, -1, -1):
        inner = 0.0
        for j in range(_SKEW_TERMS - 1, -1, -1):
            inner = inner * skew + coefficients[i, j, term]
        total = total * rest + inner
    return total


@inlined
def _pooled(out: Array, first: Array, second: Array, width: int) -> Array:
    """The four moments of two sets of wardens together."""
    top, total, squares, cubes = out[0], out[1], out[2], out[3]
    a0, a1, a2, a3 = first[0], first[1], first[2], first[3]
    b0, b1, b2, b3 = second[0], second[1], second[2], second[3]
    for i in range(width):
        lesser = min(a0[i], b0[i])
        top[i] = max(a0[i], b0[i])
        total[i] = a1[i] + (b1[i] + lesser)
        squares[i] = a2[i] + (b2[i] + lesser * lesser)
        cubes[i] = a3[i] + (b3[i] + lesser * lesser * lesser)
    return out


@inlined
def _sum_gains(total: Array, squares: Array, gains: Array, members: Array, start: int, width: int) -> None:
    for term in range(len(members) * len(gains)):
        gain = gains[term % len(gains), members[term // len(gains)], start:]
        if term == 0:
            for i in range(width):
                total[i], squares[i] = gain[i], gain[i] * gain[i]
        else:
            for i in range(width):
                total[i], squares[i] = total[i] + gain[i], squares[i] + gain[i] * gain[i]


@kernel
def group_limits(
    jamming: Array, gains: Array, groups: Array, coefficients: Array, law: Law, widening: float
) -> tuple[Array, Array, Array]:
    """The highest covert power on each hop against all groups.

    Args:
        jamming: (jammers, wardens, lanes) mean received powers.
        gains: (hops, senders, wardens, lanes) mean gain over noise from each hop's senders.
        widening: added to sigma.

    Returns:
        The power and the group that binds it, each (hops, lanes); each single warden's, (hops, wardens, lanes).
    """
    hops, senders, wardens, lanes = gains.shape
    limit, binding = np.full((hops, lanes), np.inf), np.zeros((hops, lanes), np.int64)
    alone, summed = np.empty((hops, wardens, lanes)), coefficients.sum(axis=2).reshape(_REST_TERMS, _SKEW_TERMS, 1)
    moments, spare, work = np.empty((wardens, 4, BLOCK)), np.empty((2, 4, BLOCK)), np.empty((7, BLOCK))
    total, squares = np.empty(BLOCK), np.empty(BLOCK)
    sigma, rest, skew = work[0], work[1], work[2]
    constant, linear, square = work[3], work[4], work[5]
    sizes = (groups >= 0).sum(axis=1)
    for start in range(0, lanes, BLOCK):
        width = min(BLOCK, lanes - start)
        moments.fill(0.0)
        for warden in range(wardens):
            own = moments[warden]
            for jammer in range(len(jamming)):
                _add_jammer(own[0], own[1], own[2], own[3], jamming[jammer, warden, start : start + width])
        for group in range(len(groups)):
            size, sums = sizes[group], moments[groups[group, 0]]
            for place in range(1, size):  # A loop that wrote where it reads would not run as vectors.
                sums = _pooled(spare[place % 2], sums, moments[groups[group, place]], width)
            top, first, second, third = sums[0], sums[1], sums[2], sums[3]
            for i in range(width):
                sigma[i], rest[i], skew[i] = _shape(top[i], first[i], second[i], third[i], float(size), law)
            one_term = size * senders == 1  # The concentration is then 1, and the three surfaces add up to one.
            surfaces = summed if one_term else coefficients
            for term in range(surfaces.shape[2]):
                value = work[3 + term]
                for i in range(width):
                    value[i] = (sigma[i] + widening) * _surface(surfaces, term, rest[i], skew[i])
            for hop in range(len(gains)):
                lowest, binds = limit[hop, start:], binding[hop, start:]
                power = alone[hop, group, start:] if group < wardens else work[6]
                if one_term:
                    gain = gains[hop, 0, group, start:]
                    for i in range(width):
                        power[i] = constant[i] / gain[i]
                else:
                    _sum_gains(total, squares, gains[hop], groups[group, :size], start, width)
                    for i in range(width):
                        inverse = 1 / total[i]
                        concentration = squares[i] * inverse * inverse
                        power[i] = (constant[i] + concentration * (linear[i] + concentration * square[i])) * inverse
                for i in range(width):
                    binds[i] = group if power[i] < lowest[i] else binds[i]
                    lowest[i] = min(power[i], lowest[i])
    return limit, binding, alone


@inlined
def _cell(place: float, points: int) -> tuple[int, float]:
    scaled = place * (points - 1)
    cell = int(min(scaled, points - 1.5))
    return cell, scaled - cell


@kernel
def best_thresholds(jamming: Array, signal: Array, member: Array, table: Array, law: Law, most: int) -> Array:
    """Thresholds on one group's summed energy in each lane.

    Args:
        jamming, signal: (rows, wardens, lanes) mean received powers.
        member: (wardens, lanes) who is in the group.
        most: the number of signal terms that the table was made for.
    """
    wardens, lanes = member.shape
    out, flat, sums, work = np.empty(lanes), table.ravel(), np.empty((7, BLOCK)), np.empty((6, BLOCK))
    top, first, second, third, size, total, squares = sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6]
    sigma, rest, skew, concentration, strength, heard = work[0], work[1], work[2], work[3], work[4], work[5]
    for start in range(0, lanes, BLOCK):
        width = min(BLOCK, lanes - start)
        sums.fill(0.0)
        for warden in range(wardens):
            counts = member[warden, start:]
            for i in range(width):
                size[i] += counts[i]
            for jammer in range(len(jamming)):
                power = jamming[jammer, warden, start:]
                for i in range(width):
                    heard[i] = power[i] * counts[i]
                _add_jammer(top, first, second, third, heard[:width])
            for sender in range(len(signal)):
                power = signal[sender, warden, start:]
                for i in range(width):
                    total[i] += power[i] * counts[i]
                    squares[i] += power[i] * power[i] * counts[i]
        for i in range(width):
            sigma[i], rest[i], skew[i] = _shape(top[i], first[i], second[i], third[i], size[i], law)
        for i in range(width):
            concentration[i] = min(max((most * squares[i] / (total[i] * total[i] + 1e-300) - 1) / (most - 1), 0.0), 1.0)
            root = np.sqrt(np.sqrt(total[i] / sigma[i]))
            strength[i] = root / (1 + root)
        for i in range(width):
            offset = _interpolated(flat, rest[i], skew[i], concentration[i], strength[i])
            # The sample that `_shape` adds stands for a faint signal's jumps, which a strong signal outgrows.
            extra_sample = law[0] * (1 - strength[i])
            out[start + i] = size[i] + top[i] + first[i] + extra_sample + sigma[i] * offset
    return out


@inlined
def _interpolated(table: Array, rest: float, skew: float, concentration: float, strength: float) -> float:
    a, along_a = _cell(rest, _REST_POINTS)
    b, along_b = _cell(skew, _SKEW_POINTS)
    c, along_c = _cell(concentration, _CONCENTRATION_POINTS)
    d, along_d = _cell(strength, _STRENGTH_POINTS)
    value = 0.0
    for up_a in range(2):
        for up_b in range(2):
            weight = (along_a if up_a else 1 - along_a) * (along_b if up_b else 1 - along_b)
            row = (((a + up_a) * _SKEW_POINTS + b + up_b) * _CONCENTRATION_POINTS + c) * _STRENGTH_POINTS + d
            low = _between(table, row, along_d)
            value += weight * (low + along_c * (_between(table, row + _STRENGTH_POINTS, along_d) - low))
    return value


@inlined
def _between(flat: Array, index: int, along: float) -> float:
    # Unsigned indices spare the check for negative ones.
    low: float = flat[np.uint64(index)]
    high: float = flat[np.uint64(index + 1)]
    return low + along * (high - low)
