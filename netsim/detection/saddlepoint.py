"""The budget and the best threshold for any fading and redraw, by a saddlepoint approximation.

Let X be a group's silent energy and S the signal's, with mean b. At a threshold t the wardens gain

    1 - xi = P(X <= t) - P(X + S <= t) = b f(t),

where f is the density of Y = X + S*, and S* has the density P(S > x) / b. So the best threshold is Y's mode. With Y's
law tilted by exp(-s Y), and A, B, C, E its first four cumulants times s, s^2, s^3, s^4, the density at A / s is nearly

    f = s exp(A) E[exp(-s Y)] / sqrt(2 pi B) * (Stirling's ratio for the gamma law of the same skew, k = 4 B^3 / C^2),

which is exact for a gamma law and peaks where C = 2 B^2. A term in E corrects for the rest. Newton's method finds s and
b together. The loops use single precision and their own exp and log, so that they run as vectors.
"""

import numpy as np

from netsim.arrays import Array
from netsim.numerics.kernel import inlined, kernel

f32 = np.float32
_LANES, _MOST_STEPS = 128, 40
_0, _1, _2, _3, _4, _6, _HALF = map(f32, (0, 1, 2, 3, 4, 6, 0.5))
_LOG_2, _SETTLED = f32(np.log(2)), f32(0.04)


@inlined
def _log(x: f32) -> f32:
    exponent = np.int32(f32(x).view(np.int32) - np.int32(0x3F3504F3)) >> np.int32(23)
    mantissa = np.int32(f32(x).view(np.int32) - (exponent << np.int32(23))).view(f32)
    t = (mantissa - _1) / (mantissa + _1)
    return f32(f32(exponent) * _LOG_2 + t * (_2 + t * t * (f32(2 / 3) + t * t * (f32(0.4) + t * t * f32(2 / 7)))))


@inlined
def _exp(x: f32) -> f32:
    x = min(max(x, f32(-80)), f32(80))
    twos = np.floor(x / _LOG_2 + _HALF)
    r = x - twos * _LOG_2
    series = _1 + r * (_1 + r * (_HALF + r * (f32(1 / 6) + r * (f32(1 / 24) + r * f32(1 / 120)))))
    return f32(series * np.int32((np.int32(twos) + np.int32(127)) << np.int32(23)).view(f32))


@inlined
def _add_jammer(total: Array, power: Array, z: Array, law: Array, factors: Array, weights: Array, work: Array) -> None:
    """Add one jammer's log transform and four scaled cumulants. `power` is (members, lanes), and one draw scales it.

    A link's log transform is -m log(1 + alpha x) - beta x / (1 + alpha x) at x = z * power, with `law` holding these three.
    """
    m, alpha, beta = law[0], law[1], law[2]
    product, direct, a, b, c, e = work[0], work[1], work[2], work[3], work[4], work[5]
    first_log, first_a, s0, s1, s2, s3, s4 = work[6], work[7], work[8], work[9], work[10], work[11], work[12]
    work[8:] = 0
    for node in range(len(factors)):
        work[0], work[1:6] = 1, 0
        factor, weight = factors[node], weights[node]
        for own in power:
            for i in range(_LANES):
                x = z[i] * own[i] * factor
                r = _1 / (_1 + alpha * x)
                u, v = alpha * x * r, beta * x * r
                product[i], direct[i] = max(product[i] * r, f32(1e-30)), direct[i] + v
                a[i] += m * u + v * r
                b[i] += u * (m * u + _2 * v * r)
                c[i] += u * u * (_2 * m * u + _6 * v * r)
                e[i] += _6 * u * u * u * (m * u + _4 * v * r)
        for i in range(_LANES):
            product[i] = m * _log(product[i]) - direct[i]
        if node == 0:
            first_log[:], first_a[:] = product, a
        for i in range(_LANES):  # Moments of the mixture, about the first node's mean.
            share, d = weight * _exp(product[i] - first_log[i]), a[i] - first_a[i]
            s0[i] += share
            s1[i] += share * d
            s2[i] += share * (b[i] + d * d)
            s3[i] += share * (c[i] + d * (_3 * b[i] + d * d))
            s4[i] += share * (e[i] + _3 * b[i] * b[i] + d * (_4 * c[i] + d * (_6 * b[i] + d * d)))
    log, mean, second, third, fourth = total[0], total[1], total[2], total[3], total[4]
    for i in range(_LANES):
        inverse = _1 / s0[i]
        m1, m2, m3, m4 = s1[i] * inverse, s2[i] * inverse, s3[i] * inverse, s4[i] * inverse
        log[i] += (first_log[i] + _log(s0[i])) * f32(first_a[i] > 0)  # A row of no power must add exactly nothing.
        mean[i] += first_a[i] + m1
        second[i] += m2 - m1 * m1
        third[i] += m3 - m1 * (_3 * m2 - _2 * m1 * m1)
        fourth[i] += m4 - _3 * m2 * m2 - m1 * (_4 * m3 - _6 * m1 * (_2 * m2 - m1 * m1))


@inlined
def _step(state: Array, total: Array, log_epsilon: f32, seeks_power: f32) -> int:
    """One Newton step in each lane that has not settled. Returns how many are left."""
    s, signal, z, grain, samples = state[0], state[1], state[2], state[3], state[4]
    shape, scale, mode, moving = state[5], state[6], state[7], state[8]
    log, mean, second, third, fourth = total[0], total[1], total[2], total[3], total[4]
    left = 0
    for i in range(_LANES):
        x, k, n = z[i] * signal[i] * scale[i], shape[i], samples[i]
        u = x / (_1 + x)
        a = mean[i] + k * u
        b = second[i] + k * u * u
        c = third[i] + _2 * k * u * u * u
        e = fourth[i] + _6 * k * u * u * u * u
        # From the received power to the energy, whose transform is that of the power at z = s / (1 + s / N).
        y = s[i] * grain[i]
        w, q = y / (_1 + y), _1 / (_1 + y)
        a, b, c, e = q * a, q * q * b, q * q * q * c, q * q * q * q * e
        e += w * (f32(12) * c + w * (f32(36) * b + w * (f32(24) * a + _6 * n * w)))
        c += w * (_6 * b + w * (_6 * a + _2 * n * w))
        b += w * (_2 * a + n * w)
        noise = w * w * (_HALF + w * (f32(1 / 3) + w * f32(1 / 4))) if w < f32(0.05) else _log(_1 + y) - w
        inverse_k = c * c / (_4 * b * b * b)
        stirling = inverse_k / (f32(12) + f32(0.36) * inverse_k * inverse_k / (_1 + f32(0.25) * inverse_k))
        kurtosis = e / (_6 * b * b) - inverse_k
        log_gap = log[i] - k * _log(_1 + x) + a - n * noise - stirling + kurtosis / (_1 + f32(2.2) * abs(kurtosis))
        log_gap += _log(max(s[i] * signal[i] / np.sqrt(f32(2 * np.pi) * b), f32(1e-30)))

        off = _log(max(c / (_2 * b * b), f32(1e-3)))
        s_step = min(max(off / min(max(_1 + e / c - _2 * c / b, f32(0.12)), f32(1.5)), f32(-1.5)), f32(1.5))
        # Away from the mode the density is too low, by about this much.
        log_gap += min(_HALF * b * off * s_step, _2)
        slope = max(_1 - k * u * u * q * q / b * f32(0.8), f32(0.35))
        b_step = min(max((log_epsilon - log_gap) / slope, f32(-1.5)), f32(1.5)) * seeks_power * moving[i]
        mode[i] = (a + n * w - b * s_step) / s[i] if moving[i] else mode[i]
        signal[i] *= _exp(b_step)
        s[i] *= _exp(s_step * moving[i])
        moving[i] *= f32((abs(b_step) > _SETTLED) | (abs(s_step) > _2 * _SETTLED))
        left += moving[i] > 0
    return left


@kernel
def solve_groups(
    jamming: Array,
    gains: Array,
    member: Array,
    variance: Array,
    groups: Array,
    law: Array,
    cumulants: tuple[float, float],
    redraw: tuple[Array, Array, int],
    samples: float,
    epsilon: float,
) -> tuple[Array, Array]:
    """For each hop and group: the power at which 1 - xi = epsilon, and the best threshold; (hops, groups, lanes) each.

    Args:
        jamming, gains: (rows, wardens, lanes) and (hops, senders, wardens, lanes) mean received powers over the noise.
        member, variance: (wardens, lanes) who counts, and the variance of each one's silent energy.
        cumulants: the fading's second and third.
        redraw: factors, their weights, and how many of the first rows are not redrawn.
        epsilon: 0 to find only the threshold, at unit power.
    """
    (rows, _, lanes), hops, (factors, weights, steady_rows) = jamming.shape, len(gains), redraw
    power, threshold = np.empty((hops, len(groups), lanes)), np.empty((hops, len(groups), lanes))
    scaled, unity = np.zeros((rows, groups.shape[1], _LANES), f32), np.ones(1, f32)
    state, total, work = np.ones((9, _LANES), f32), np.empty((5, _LANES), f32), np.empty((13, _LANES), f32)
    sums, s, z, grain = np.empty((5, _LANES)), state[0], state[2], state[3]
    sigma, size, gain, squares, cubes = sums[0], sums[1], sums[2], sums[3], sums[4]
    for start in range(0, lanes, _LANES):
        width = min(_LANES, lanes - start)
        for group in range(len(groups)):
            wardens = groups[group][groups[group] >= 0]
            sums[:2] = 0
            for warden in wardens:
                own, counts = variance[warden, start:], member[warden, start:]
                for i in range(width):
                    sigma[i], size[i] = sigma[i] + own[i] * counts[i], size[i] + counts[i]
            for i in range(width):  # Everything is in units of the group's spread.
                sigma[i] = np.sqrt(max(sigma[i], 1 / samples))
                grain[i], state[4, i] = 1 / (samples * sigma[i]), size[i] * samples + 1
                s[i], state[1, i] = 1.5, 2.2 * epsilon
            for place, warden in enumerate(wardens):
                for row in range(rows):
                    own, into = jamming[row, warden, start:], scaled[row, place]
                    for i in range(width):
                        into[i] = own[i] / sigma[i]
            for hop in range(hops):  # Each starts from the answer to the one before.
                sums[2:] = 0
                for warden in wardens:
                    for sender in range(gains.shape[1]):
                        own = gains[hop, sender, warden, start:]
                        for i in range(width):
                            gain[i] += own[i]
                            squares[i] += own[i] ** 2
                            cubes[i] += own[i] ** 3
                for i in range(width):  # S* is taken to be the gamma variate of its mean and variance.
                    second = cumulants[0] * (squares[i] + 1e-300) / (gain[i] ** 2 + 1e-300)
                    mean = (1 + second) / 2
                    third = cumulants[1] * (cubes[i] + 1e-300) / (gain[i] ** 3 + 1e-300)
                    spread = (1 + 3 * second + third) / 3 - mean**2
                    state[5, i], state[6, i] = mean**2 / spread, spread / mean
                    state[1, i] = state[1, i] if epsilon else min(gain[i] / sigma[i], 1e9)
                state[8, :width], state[8, width:] = 1, 0
                for _ in range(_MOST_STEPS):
                    total[:] = 0
                    for i in range(_LANES):
                        z[i] = s[i] / (_1 + s[i] * grain[i])
                    for row in range(rows):
                        redrawn = row >= steady_rows
                        own_factors, own_weights = (factors, weights) if redrawn else (unity, unity)
                        _add_jammer(total, scaled[row, : len(wardens)], z, law, own_factors, own_weights, work)
                    if not _step(state, total, f32(np.log(max(epsilon, 1e-30))), f32(epsilon > 0)):
                        break
                for i in range(width):
                    power[hop, group, start + i] = state[1, i] * sigma[i] / gain[i]
                    threshold[hop, group, start + i] = state[7, i] * sigma[i]
    return power, threshold
