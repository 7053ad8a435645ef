"""Likelihoods of a group that knows the fading, where its members' energies are not independent.

Under redrawn jamming the energies are 1 + signal + sum over jammers of u_j g_j + normal noise, with each u_j from the
redraw's law. Their density is an integral over all u_j. Expectation propagation (Minka, 2001) does it one jammer at a
time: each is integrated exactly, while the others stand in as the normal variates that best match them.
"""

import numpy as np

from netsim.arrays import Array
from netsim.channel.redraw import Redraw
from netsim.numerics.kernel import inlined, kernel

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_SWEEPS = 2


def redrawn_llr(redraw: Redraw, excess: Array, signal: Array, jamming: Array, noise: Array) -> Array:
    """(lanes,) log-likelihood ratios, sending over silent.

    Args:
        excess, signal: (lanes, wardens) the energy less all that is known to arrive, and the signal's power.
        jamming: (lanes, wardens, jammers) the power of each redrawn jammer at the top of its range.
        noise: (lanes, wardens, wardens) the covariance of the energies, given the draws.
    """
    law = redraw.least, redraw.mean, redraw.relative_variance * redraw.mean**2
    llr = _llr(np.array(excess), np.array(signal), np.array(jamming), np.array(noise), law)
    # Under a uniform redraw the ratio is often exactly 1, and rounding should not then decide.
    return np.where(np.abs(llr) < 1e-6, 0.0, llr)


def group_deflections(signal: Array, covariance: Array, groups: Array) -> Array:
    """(lanes, groups) s' K^-1 s, from the (lanes, wardens) signal and its (lanes, wardens, wardens) covariance K."""
    return _deflections(np.array(signal), np.array(covariance), groups)


@kernel
def normal_terms(values: Array, covariance: Array) -> tuple[Array, Array]:
    """x' K^-1 x and ln det K, for (lanes, n) values and their (lanes, n, n) covariance."""
    lanes, size = values.shape
    quadratic = np.zeros(lanes)
    log_determinant = np.empty(lanes)
    matrix = np.empty((size, size))
    vectors = np.empty((size, 1))
    for lane in range(lanes):
        for a in range(size):
            vectors[a, 0] = values[lane, a]
            for b in range(a + 1):
                matrix[a, b] = covariance[lane, a, b]
        log_determinant[lane] = 2 * np.log(_whiten(matrix, vectors, size))
        for a in range(size):
            quadratic[lane] += vectors[a, 0] ** 2
    return quadratic, log_determinant


@inlined
def _whiten(matrix: Array, vectors: Array, size: int) -> float:
    """Eliminate in place, so that a' K^-1 b is the dot product of two columns of `vectors`. Returns the root of det K."""
    determinant = 1.0
    for k in range(size):
        root = np.sqrt(max(matrix[k, k], 1e-300))
        determinant *= root
        for column in range(vectors.shape[1]):
            vectors[k, column] /= root
        for i in range(k + 1, size):
            share = matrix[i, k] / root
            for column in range(vectors.shape[1]):
                vectors[i, column] -= share * vectors[k, column]
            for j in range(k + 1, i + 1):
                matrix[i, j] -= share * matrix[j, k] / root
    return determinant


@inlined
def _tilted(precision: float, centre: float, least: float) -> tuple[float, float, float]:
    """ln E[exp(-precision (u - centre)^2 / 2)] up to a constant, and the mean and variance of u under that weight."""
    nearest = min(max(centre, least), 1.0)
    reach = np.sqrt((nearest - centre) ** 2 + 14 / precision)
    low, high = max(centre - reach, least), min(centre + reach, 1.0)
    total = first = second = 0.0
    # A law that is even in dB is steep near 0, so the lowest part is integrated in dB.
    knee = max(low, high / 12) if least else low
    for in_db in range(1 + (knee > low)):
        half = np.log(knee / low) / 2 if in_db else (high - knee) / 2
        for node in range(len(_NODES)):
            u = low * np.exp(half * (1 + _NODES[node])) if in_db else knee + half * (1 + _NODES[node])
            weight = _WEIGHTS[node] * half * np.exp(-precision * (u - nearest) * (u + nearest - 2 * centre) / 2)
            weight = weight / u if least and not in_db else weight
            total, first, second = total + weight, first + weight * (u - nearest), second + weight * (u - nearest) ** 2
    total = max(total, 1e-300)
    mean = first / total
    return (
        np.log(total * (1 / np.log(1 / least) if least else 1)) - precision * (nearest - centre) ** 2 / 2,
        nearest + mean,
        max(second / total - mean * mean, 1e-30),
    )


@inlined
def _stand_ins(
    matrix: Array, vectors: Array, noise: Array, excess: Array, jamming: Array, mean: Array, variance: Array, but: int
) -> None:
    """The covariance and the residual, with every jammer but one as its normal stand-in."""
    for a in range(len(excess)):
        vectors[a, 0], vectors[a, 1] = excess[a], jamming[a, but] if but >= 0 else 0.0
        for b in range(a + 1):
            matrix[a, b] = noise[a, b]
        for j in range(len(mean)):
            if j != but:
                vectors[a, 0] -= mean[j] * jamming[a, j]
                for b in range(a + 1):
                    matrix[a, b] += variance[j] * jamming[a, j] * jamming[b, j]


@kernel
def _llr(excess: Array, signal: Array, jamming: Array, noise: Array, law: tuple[float, float, float]) -> Array:
    (lanes, wardens, jammers), (least, prior_mean, prior_variance) = jamming.shape, law
    llr, matrix, vectors = np.zeros(lanes), np.empty((wardens, wardens)), np.empty((wardens, 2))
    mean, variance, gain, residual = np.empty(jammers), np.empty(jammers), np.empty(jammers), np.empty(wardens)
    counts = np.empty(jammers, np.bool_)
    for lane in range(lanes):
        own_noise, own_jamming = noise[lane], jamming[lane]
        for sending in range(2):
            for a in range(wardens):
                residual[a] = excess[lane, a] - sending * signal[lane, a]
            for j in range(jammers):
                mean[j], variance[j], gain[j] = prior_mean, prior_variance, 0.0
                counts[j] = counts[j] if sending else True
            for sweep in range(_SWEEPS):
                if sweep and counts.sum() < 2:  # One jammer alone is integrated exactly the first time.
                    break
                for j in range(jammers):
                    if not counts[j]:
                        continue
                    _stand_ins(matrix, vectors, own_noise, residual, own_jamming, mean, variance, j)
                    _whiten(matrix, vectors, wardens)
                    precision = along = 0.0
                    for a in range(wardens):
                        precision, along = precision + vectors[a, 1] ** 2, along + vectors[a, 0] * vectors[a, 1]
                    if not precision > 0 or (sweep + sending == 0 and precision * prior_variance < 0.1):
                        counts[j] = False  # So faint a jammer is as good as normal.
                        continue
                    centre = along / precision
                    log_total, tilted_mean, tilted_variance = _tilted(precision, centre, least)
                    variance[j] = 1 / max(1 / tilted_variance - precision, 0.25 / prior_variance)
                    mean[j] = tilted_mean + variance[j] * precision * (tilted_mean - centre)
                    widened = 1 + variance[j] * precision
                    gain[j] = log_total + (np.log(widened) + precision * (mean[j] - centre) ** 2 / widened) / 2
            _stand_ins(matrix, vectors, own_noise, residual, own_jamming, mean, variance, -1)
            log_density = gain.sum() - np.log(_whiten(matrix, vectors, wardens))
            for a in range(wardens):
                log_density -= vectors[a, 0] ** 2 / 2
            llr[lane] += log_density if sending else -log_density
    return llr


@kernel
def _deflections(signal: Array, covariance: Array, groups: Array) -> Array:
    most = groups.shape[1]
    out, matrix, vectors = np.zeros((len(signal), len(groups))), np.empty((most, most)), np.empty((most, 1))
    sizes = (groups >= 0).sum(axis=1)
    for lane in range(len(signal)):
        for group in range(len(groups)):
            for a in range(sizes[group]):
                vectors[a, 0] = signal[lane, groups[group, a]]
                for b in range(a + 1):
                    matrix[a, b] = covariance[lane, groups[group, a], groups[group, b]]
            _whiten(matrix, vectors, sizes[group])
            for a in range(sizes[group]):
                out[lane, group] += vectors[a, 0] ** 2
    return out
