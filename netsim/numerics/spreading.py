"""Points that cover a range evenly, however many of them are taken."""

import numpy as np

from netsim.arrays import Array

_GOLDEN = (5**0.5 - 1) / 2


def spread_over(length: int, numbers: Array) -> Array:
    """A whole number below `length` for each of the numbers, by the golden-ratio sequence."""
    return np.asarray(numbers * _GOLDEN % 1 * length, np.int64)
