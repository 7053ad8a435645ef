"""Log-likelihood ratios, sending over silent, of one warden's energy. Powers are over its noise."""

import numpy as np

from netsim.arrays import Array
from netsim.channel.radiometer import Radiometer
from netsim.detection.energy_sum import TAIL_SIGMAS, EnergyModel, GroupSum
from netsim.detection.exact import GRID_POINTS, densities_on_grid
from netsim.detection.joint_likelihood import normal_terms
from netsim.numerics.distinct import distinct_lanes

WINDOW_RATIO = 2.5
_CHUNK = 256


def unknown_fading_llr(model: EnergyModel, jamming: Array, signal: Array, energy: Array) -> Array:
    """From the exact densities. `jamming` and `signal` are (rows, lanes) of mean powers."""
    (jamming, signal), problem = distinct_lanes(jamming, signal)
    law = GroupSum(model, jamming[:, None], signal[:, None], np.ones((1, signal.shape[1]), bool))
    # Each energy is read off a window of about its own size; lanes of one problem share windows.
    shortest = shortest_window(law)[problem]
    reach = np.maximum(energy - law.lowest[problem], shortest / 8)
    level = np.ceil(np.log(reach / shortest) / np.log(WINDOW_RATIO)).clip(0, 63).astype(np.int64)
    window = shortest * WINDOW_RATIO**level
    needed = np.zeros(64 * signal.shape[1], bool)
    needed[problem * 64 + level] = True
    table_row = (np.cumsum(needed) - 1)[problem * 64 + level]
    rows = np.flatnonzero(needed) // 64
    windows = np.empty(len(rows))
    windows[table_row] = window
    chunks = (slice(at, at + _CHUNK) for at in range(0, len(rows), _CHUNK))
    table = np.concatenate([_llr_on_grid(law, rows[chunk], windows[chunk]) for chunk in chunks]).ravel()
    place = (reach / window * GRID_POINTS - 1).clip(0, GRID_POINTS - 1.001)
    cell = place.astype(np.int64)
    low = table[table_row * GRID_POINTS + cell]
    return np.asarray(low + (place - cell) * (table[table_row * GRID_POINTS + cell + 1] - low))


def shortest_window(law: GroupSum) -> Array:
    """The span above the lowest energy over which the density first rises. Each next window is `WINDOW_RATIO` longer."""
    return np.where(law.lowest > 0, 2 * TAIL_SIGMAS * (law.floor(TAIL_SIGMAS - 1) - law.lowest), 0.05)


def _llr_on_grid(law: GroupSum, rows: Array, window: Array) -> Array:
    silent, sending = densities_on_grid(law, rows, window)
    # Below this the inversion's own error would pass for evidence.
    floor = 1e-6 * np.maximum(silent.max(axis=1, keepdims=True), 1e-300)
    return np.asarray(np.log(np.maximum(sending, floor) / np.maximum(silent, floor)))


def known_fading_llr(radiometer: Radiometer, jamming: Array, signal: Array, energy: Array) -> Array:
    """When the received powers themselves are known."""
    n = radiometer.samples
    if radiometer.gaussian:
        return np.asarray(
            n * (energy * signal / ((1 + jamming) * (1 + jamming + signal)) - np.log1p(signal / (1 + jamming)))
        )
    # The noncentral chi-square density, with Debye's uniform form for its Bessel function.
    order = max(n - 1, 0.5)
    silent, sending = (np.sqrt(order**2 + 4 * n * n * energy * power) for power in (jamming, jamming + signal))
    rise = 4 * n * n * energy * signal / (silent + sending)
    return np.asarray(rise - n * signal - order * np.log1p(rise / (order + silent)) - np.log1p(rise / silent) / 2)


def correlated_llr(relative_energy: Array, correlation: Array, samples: int) -> Array:
    """(lanes,) what the correlation of Gaussian signals' energies adds to their log density.

    The logarithms of the energies over their means are nearly jointly normal, with the variance 1 / N each.
    """
    normal = np.sqrt(samples) * (np.log(np.maximum(relative_energy, 1e-300)) + 0.5 / samples)
    quadratic, log_determinant = normal_terms(normal, correlation)
    return np.asarray((np.square(normal).sum(axis=1) - quadratic - log_determinant) / 2)
