"""The best test on a group's energies over many slots, for wardens that know only the fading's statistics.

Its gap, 1 - P_FA - P_MD, is the total variation distance between the two laws. With densities p0 and p1 of one warden's
energy in one slot, and M(t) the product over wardens of the integral of p0^(1/2 - it) p1^(1/2 + it),

    gap = (1 / pi) * integral from 0 to infinity of Re(1 - M(t)^slots) / (1/4 + t^2) dt.

Sampling could not replace this: under strong jamming, the evidence of a long message comes from its few deep fades.
"""

import numpy as np

from netsim.arrays import Array
from netsim.detection.energy_sum import EnergyModel, GroupSum
from netsim.detection.exact import GRID_POINTS, densities_on_grid
from netsim.detection.likelihood import WINDOW_RATIO, shortest_window
from netsim.numerics.distinct import distinct_lanes
from netsim.numerics.kernel import kernel

_STEPS = (np.arange(28) + 0.5) * 0.35
_FREQUENCIES, _WEIGHTS = np.sinh(_STEPS) / 2, 0.35 * 2 / np.pi / np.cosh(_STEPS)
_REACH_SIGMAS, _MOST_WINDOWS, _CHUNK = 14.0, 60, 512


def many_slots_gap(model: EnergyModel, jamming: Array, signal: Array, slots: int) -> Array:
    """(lanes,) from mean powers over the noise: (jammers, wardens, lanes) and (senders, wardens, lanes)."""
    log_m = np.zeros((signal.shape[2], len(_FREQUENCIES)), complex)
    for warden, own in enumerate(signal.swapaxes(0, 1)):
        log_m += np.log(1 - _shortfall(model, jamming[:, warden], own) + 1e-300)
    return np.asarray((-np.expm1(slots * log_m.real.clip(max=0) + 1j * slots * log_m.imag).real @ _WEIGHTS).clip(0, 1))


def _shortfall(model: EnergyModel, jamming: Array, signal: Array) -> Array:
    """(lanes, frequencies) 1 - M(t) for one warden. The densities are read off nested windows."""
    (jamming, signal), problem = distinct_lanes(jamming, signal)
    law = GroupSum(model, jamming[:, None], signal[:, None], np.ones((1, signal.shape[1]), bool))
    shortest = shortest_window(law)
    reach = law.mean - law.lowest + _REACH_SIGMAS * (law.sigma + law.gain)
    windows = 1 + np.ceil(np.log(reach / shortest) / np.log(WINDOW_RATIO)).clip(0, _MOST_WINDOWS).astype(np.int64)
    rows, level = np.nonzero(np.arange(windows.max()) < windows[:, None])
    window = shortest[rows] * WINDOW_RATIO**level
    total = np.zeros((signal.shape[1], len(_FREQUENCIES)), complex)
    # Every second grid point is a node, and stands for the part of its cell that no shorter window has covered.
    point = np.arange(2, GRID_POINTS + 1, 2)
    covered = np.where(level > 0, (GRID_POINTS + 1) / WINDOW_RATIO, 0)[:, None]
    width = (point + 1 - covered).clip(0, 2) * window[:, None] / GRID_POINTS
    for at in range(0, len(rows), _CHUNK):
        part = slice(at, at + _CHUNK)
        silent, sending = (
            np.maximum(each[:, 1::2], 0) * width[part] for each in densities_on_grid(law, rows[part], window[part])
        )
        _add_shortfall(total, rows[part], silent, sending, _FREQUENCIES)
    return np.asarray(total[problem])


@kernel
def _add_shortfall(total: Array, rows: Array, silent: Array, sending: Array, frequencies: Array) -> None:
    """Each term is of second order in p1 - p0, so the densities need not add up to exactly 1."""
    for row in range(len(rows)):
        for node in range(silent.shape[1]):
            p0, p1 = silent[row, node], sending[row, node]
            if p0 + p1 < 1e-14:
                continue
            both, llr = np.sqrt(p0 * p1), np.log((p1 + 1e-300) / (p0 + 1e-300))
            apart = (np.sqrt(p1) - np.sqrt(p0)) ** 2 / 2
            for number, t in enumerate(frequencies):
                real = apart + 2 * both * np.sin(t * llr / 2) ** 2
                total[rows[row], number] += complex(real, t * (p1 - p0) - both * np.sin(t * llr))
