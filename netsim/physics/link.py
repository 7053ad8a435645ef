"""Path loss, SINR and rate."""

import numpy as np

from netsim.arrays import Array


def mean_gain(distance_squared_m2: Array, exponent: float, reference_gain: float) -> Array:
    """reference_gain * max(distance, 1 m)^-exponent, linear."""
    gain: Array = np.maximum(distance_squared_m2, 1.0)
    np.log(gain, out=gain)
    gain *= -exponent / 2
    np.exp(gain, out=gain)
    gain *= reference_gain
    return gain


def received_mw(power_mw: Array, gain: Array) -> Array:
    """The total from J transmitters: sum over j of power_mw[j] * gain[j]."""
    return in_order_sum(power_mw * gain)


def in_order_sum(rows: Array) -> Array:
    """The sum over the first axis, row by row, so that neither rows of zeros nor the lane count change a bit."""
    total = np.zeros(rows.shape[1:])
    for row in rows:
        total += row
    return total


def sinr(signal_mw: Array, interference_mw: Array, noise_mw: Array | float) -> Array:
    """signal / (noise + interference), linear."""
    ratio: Array = signal_mw / (noise_mw + interference_mw)
    return ratio
