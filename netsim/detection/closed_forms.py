"""The paper's closed forms, and their extensions to this model. Powers are linear."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import integrate, special

from netsim.arrays import Array


def normal_false_alarm(threshold: ArrayLike, jamming: ArrayLike, samples: int) -> Array:
    """Equation 15: P_FA of one warden that knows its received power, by the normal approximation.

        Q((threshold - 1 - p) / sqrt((1 + 2p) / N)),  p = jamming

    All in units of the warden's noise power. The simulator does not use this approximation.
    """
    power = np.asarray(jamming)
    return np.asarray(special.ndtr((1 + power - threshold) / np.sqrt((1 + 2 * power) / samples)))


def normal_missed_detection(threshold: ArrayLike, jamming: ArrayLike, signal: ArrayLike, samples: int) -> Array:
    """Equation 16: P_MD under the same assumptions, with p = jamming + signal."""
    return np.asarray(1 - normal_false_alarm(threshold, np.add(jamming, signal), samples))


def normal_detection_error(threshold: ArrayLike, jamming: ArrayLike, signal: ArrayLike, samples: int) -> Array:
    """Equation 18: P_FA + P_MD."""
    false_alarm = normal_false_alarm(threshold, jamming, samples)
    return np.asarray(false_alarm + normal_missed_detection(threshold, jamming, signal, samples))


def paper_outage(threshold: float, power: float, jamming: float, relay_noise: float, end_noise: float) -> float:
    """Equation 19: outage with one jammer and no path loss.

    1 - exp(-threshold (relay_noise + end_noise) / power) (power / (threshold jamming + power))^2
    """
    quiet = np.exp(-threshold * (relay_noise + end_noise) / power)
    return float(1 - quiet * (power / (threshold * jamming + power)) ** 2)


def hop_success(threshold: float, signal: float, jamming: ArrayLike) -> float:
    """P(SINR >= threshold) under Rayleigh fading; mean received powers over the receiver's noise.

    exp(-threshold / signal) * product over jammers of 1 / (1 + threshold jamming[j] / signal)
    """
    return float(np.exp(-threshold / signal) / np.prod(1 + threshold * np.asarray(jamming) / signal))


def outage(threshold: float, signals: tuple[float, float], jamming: tuple[ArrayLike, ArrayLike]) -> float:
    """Equation 19 for any jammers and path loss; one entry for each hop, as in `hop_success`."""
    return 1 - hop_success(threshold, signals[0], jamming[0]) * hop_success(threshold, signals[1], jamming[1])


def mean_rate(threshold: float, signals: tuple[float, float], jamming: tuple[ArrayLike, ArrayLike]) -> float:
    """Equation 26 as a mean: E[log2(1 + the weaker SINR), or 0 in outage], in bit/s/Hz."""

    def share_above(rate: float) -> float:
        return 1 - outage(2**rate - 1, signals, jamming)

    lowest, highest = np.log2(1 + threshold), np.log2(1 + threshold + 50 * min(signals))
    return float(lowest * share_above(lowest) + integrate.quad(share_above, lowest, highest, limit=200)[0])
