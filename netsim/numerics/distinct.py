"""Spares exact calculations the lanes that repeat their neighbour, as a fixed plan's and a probe's do."""

import numpy as np

from netsim.arrays import Array


def distinct_lanes(*arrays: Array) -> tuple[list[Array], Array]:
    """The arrays without repeats, and the index that spreads results back over all lanes."""
    fresh = fresh_lanes(*arrays)
    kept = np.flatnonzero(fresh)
    return [array[..., kept] for array in arrays], np.cumsum(fresh) - 1


def fresh_lanes(*arrays: Array) -> Array:
    """(lanes,) whether any of the arrays differs from the lane before."""
    lanes = arrays[0].shape[-1]
    fresh: Array = np.arange(lanes) == 0
    for array in arrays:
        rows = array.reshape(-1, lanes)
        fresh[1:] |= (rows[:, 1:] != rows[:, :-1]).any(axis=0)
    return fresh
