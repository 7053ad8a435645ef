"""Gamma variates from normal ones, without rejection."""

from functools import lru_cache

import numpy as np
from scipy import special

from netsim.arrays import Array
from netsim.numerics.kernel import kernel

_REACH = 7.0  # Beyond any normal that 32-bit uniforms give.
_STEPS = 4096
_LARGE_SHAPE = 500


def gamma_from_normal(normal: Array, shape: float) -> Array:
    """The Gamma(shape, 1) quantile at each standard normal's probability, to a few parts in a million."""
    return _interpolate(normal.ravel(), _quantiles(shape)).reshape(normal.shape)


@lru_cache(maxsize=1024)
def _quantiles(shape: float) -> Array:
    normal = np.linspace(-_REACH, _REACH, _STEPS + 1)
    tail = special.ndtr(-np.abs(normal))
    lower = normal < 0
    return np.concatenate([special.gammaincinv(shape, tail[lower]), special.gammainccinv(shape, tail[~lower])])


@kernel
def _interpolate(normal: Array, quantiles: Array) -> Array:
    out = np.empty(normal.size)
    for i in range(normal.size):
        place = (normal[i] + _REACH) * (_STEPS / (2 * _REACH))
        step = np.uint32(min(max(place, 0.0), _STEPS - 1.0))
        out[i] = quantiles[step] + (place - step) * (quantiles[step + np.uint32(1)] - quantiles[step])
    return out


def gamma_of_shapes(normal: Array, shapes: Array) -> Array:
    """The same with a shape for each value; shapes of 0 or less give 0."""
    # Wilson and Hilferty's cube root is as exact as the table once the shape is large.
    large = np.maximum(shapes, _LARGE_SHAPE)
    values: Array = large * (1 - 1 / (9 * large) + normal / np.sqrt(9 * large)) ** 3 * (shapes >= _LARGE_SHAPE)
    for shape in np.unique(shapes[(shapes > 0) & (shapes < _LARGE_SHAPE)]):
        values[shapes == shape] = gamma_from_normal(normal[shapes == shape], float(shape))
    return values
