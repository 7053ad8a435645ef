"""The exact detection error of equal-gain combining, by numerical Laplace inversion.

At the best threshold, xi = 1 - max over t of (F_silent(t) - F_sending(t)). That gap is inverted as a
damped, smoothly tapered Fourier series on a window that starts where the silent sum does. The window is
moved until the peak lies well inside it, which keeps the relative error near 1e-4 at any scale.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from netsim import interrupts
from netsim.arrays import Array
from netsim.channel.fading import Rayleigh, TransformableFading
from netsim.channel.radiometer import Radiometer
from netsim.detection.energy_sum import TAIL_SIGMAS, EnergyModel, GroupSum, SumLaw
from netsim.numerics.complex_math import complex_exp, complex_expm1

_HARMONICS, GRID_POINTS, _DAMPING = 48, 64, 12.0
_NODES = _DAMPING + 2j * np.pi * np.arange(_HARMONICS)  # s times the period, which is two windows.
_MOST_PASSES = 80
_CHUNK = 256
_LARGEST_EPSILON = 0.999  # Nearer 1 the gap cannot be told from 1; this one's budget is lower.


def detection_error(
    jamming: ArrayLike,
    signal: ArrayLike,
    samples: int,
    *,
    threshold: ArrayLike | None = None,
    fading: TransformableFading | None = None,
    gaussian: bool = False,
) -> Array:
    """P_FA + P_MD of one group of wardens that add their energies and do not know the fading.

    Args:
        jamming: (jammers, wardens) mean received power over the warden's noise. There may be no jammer.
        signal: (wardens,) the sender's mean received power over the noise; or (senders, wardens).
        samples: complex samples in a hop, N.
        threshold: thresholds on the summed energy. Default: the best one.
        fading: of every link. Default: Rayleigh.
        gaussian: Gaussian signals, in place of a constant envelope.
    """
    gain = np.atleast_2d(np.asarray(signal, float))[..., None]
    model = EnergyModel(Radiometer(samples, gaussian), fading or Rayleigh())
    law = GroupSum(model, np.asarray(jamming, float).reshape(-1, gain.shape[1], 1), gain, gain[0] >= 0)
    if threshold is None:
        return np.asarray(1 - best_test(law, np.ones(1))[0][0])
    return error_at_thresholds(law, threshold)


def error_at_thresholds(law: GroupSum, threshold: ArrayLike) -> Array:
    """P_FA + P_MD of one problem, at unit power."""
    levels = np.asarray(threshold, float)
    matters = levels > law.floor(TAIL_SIGMAS - 1)[0]
    window = np.where(matters, levels - law.lowest[0], law.mean[0] - law.lowest[0]).ravel()
    gap = _gap_on_grid(law, np.zeros(window.size, int), window, np.ones(window.size))[:, -1]
    return np.asarray(1 - np.where(matters, gap.reshape(levels.shape).clip(0, 1), 0))


def best_test(law: SumLaw, power: Array) -> tuple[Array, Array]:
    """For each problem: 1 - xi at the best threshold, and that threshold."""
    window = _first_window(law, power)
    gap, reach = np.empty_like(window), np.empty_like(window)
    for rows in _chunks(len(window)):
        for _ in range(_MOST_PASSES):
            gap[rows], reach[rows], settled = _find_peak(law, rows, window, power)
            rows = rows[~settled]
            if not rows.size:
                break
    return gap.clip(0, 1), law.lowest + reach


def highest_power(law: SumLaw, epsilon: float) -> Array:
    """For each problem, the sender's power at which xi = 1 - epsilon."""
    epsilon = min(epsilon, _LARGEST_EPSILON)
    power: Array = 2 * epsilon / (1 - epsilon) * law.sigma / law.gain
    window = _first_window(law, power)
    # The secant method on logit(gap) against log(power), which is nearly a line of slope 1.
    last_miss = np.zeros_like(power)
    last_step = np.zeros_like(power)
    slope = np.ones_like(power)
    for rows in _chunks(len(power)):
        for _ in range(_MOST_PASSES):
            gap, _, settled = _find_peak(law, rows, window, power)
            miss = special.logit(gap.clip(1e-300, 1 - 1e-9)) - special.logit(epsilon)
            paired = settled & (last_step[rows] != 0)
            slope[rows[paired]] = ((miss - last_miss[rows])[paired] / last_step[rows[paired]]).clip(0.25, 50)
            step = (-miss / slope[rows]).clip(-2, 2) * settled
            power[rows] *= np.exp(step)
            last_miss[rows], last_step[rows] = miss, step
            rows = rows[~settled | (np.abs(step) > 1e-3)]
            if not rows.size:
                break
        else:
            raise ArithmeticError("the covert budget did not converge")
    return power


def _chunks(problems: int) -> Iterator[Array]:
    return (np.arange(start, min(start + _CHUNK, problems)) for start in range(0, problems, _CHUNK))


def _first_window(law: SumLaw, power: Array) -> Array:
    return np.asarray(1.25 * (law.mean - law.lowest + np.minimum(power * law.gain, 8 * law.sigma)))


@cache
def _inversion_matrix() -> Array:
    """From the interleaved real and imaginary parts of s * transform at the nodes, to values on the grid."""
    harmonic = np.arange(_HARMONICS)
    weight = special.ndtr((27 - harmonic) / 4.2) * np.where(harmonic == 0, 1, 2) / _NODES
    waves = weight[:, None] * np.exp(_NODES[:, None] * np.arange(1, GRID_POINTS + 1) / (2 * GRID_POINTS))
    return np.stack([waves.real, -waves.imag], axis=1).reshape(2 * _HARMONICS, GRID_POINTS)


def _gap_on_grid(law: SumLaw, rows: Array, window: Array, power: Array) -> Array:
    """F_silent - F_sending at even steps over (lowest, lowest + window]."""
    s = _NODES / (2 * window[:, None])
    silent, added = law.log_transforms(rows, s, power)
    transform = -complex_exp(silent + s * law.lowest[rows, None]) * complex_expm1(added)
    return np.asarray(transform.view(np.float64) @ _inversion_matrix())


def densities_on_grid(law: SumLaw, rows: Array, window: Array) -> tuple[Array, Array]:
    """The silent and the sending density on the same steps, at unit power."""
    s = _NODES / (2 * window[:, None])
    silent, added = law.log_transforms(rows, s, np.ones(len(rows)))
    quiet = s * complex_exp(silent + s * law.lowest[rows, None])
    loud = quiet * complex_exp(added)
    return quiet.view(np.float64) @ _inversion_matrix(), loud.view(np.float64) @ _inversion_matrix()


def _find_peak(law: SumLaw, rows: Array, window: Array, power: Array) -> tuple[Array, Array, Array]:
    """The gap's peak, its distance from `lowest`, and whether it can be trusted. Moves the other windows."""
    interrupts.check()
    grid = _gap_on_grid(law, rows, window[rows], power[rows])
    # On a plateau the first point serves, so that rounding does not send the window after it.
    top = (grid >= grid.max(axis=1, keepdims=True) * (1 - 1e-5)).argmax(axis=1)
    middle = top.clip(1, GRID_POINTS - 2)
    left, centre, right = (grid[np.arange(len(rows)), middle + side] for side in (-1, 0, 1))
    shift = ((right - left) / (2 * np.maximum(2 * centre - left - right, 1e-300))).clip(-1, 1)
    peak = centre + shift * (right - left) / 2 + shift**2 * (left + right - 2 * centre) / 2
    reach = (middle + 1 + shift) / GRID_POINTS * window[rows]
    settled = (top >= 0.3 * GRID_POINTS) & (top < GRID_POINTS - 1)
    window[rows] = np.where(settled, window[rows], 1.7 * reach)
    return peak, reach, settled
