"""Decibels. The same two functions serve ratios (dB) and powers (dBm and mW)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from netsim.arrays import Array


def from_db(value_db: ArrayLike) -> Array:
    """dB to a ratio, or dBm to mW; -inf gives 0."""
    return np.asarray(np.exp(np.multiply(value_db, math.log(10) / 10)))


def to_db(value: ArrayLike) -> Array:
    """A ratio to dB, or mW to dBm; 0 gives -inf."""
    with np.errstate(divide="ignore"):
        decibels = np.asarray(np.log10(value))
    decibels *= 10
    return decibels
