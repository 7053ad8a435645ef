"""Complex functions built from real ones. numpy's own are ten times slower, and its log1p loses small arguments."""

import numpy as np

from netsim.arrays import Array


def complex_log1p(z: Array) -> Array:
    real, imaginary = z.real.copy(), z.imag.copy()
    return _joined(0.5 * np.log1p(real * (2 + real) + imaginary * imaginary), np.arctan2(imaginary, 1 + real))


def complex_exp(z: Array) -> Array:
    size, (versine, sine) = np.exp(z.real.copy()), _versine_and_sine(z.imag)
    return _joined(size * (1 - versine), size * sine)


def complex_expm1(z: Array) -> Array:
    excess, (versine, sine) = np.expm1(z.real.copy()), _versine_and_sine(z.imag)
    return _joined(excess - (1 + excess) * versine, (1 + excess) * sine)


def _versine_and_sine(angle: Array) -> tuple[Array, Array]:
    """1 - cos and sin, from the one trigonometric function that numpy vectorises in double precision."""
    half = np.tan(angle / 2)
    sine = 2 * half / (1 + half * half)
    return half * sine, sine


def _joined(real: Array, imaginary: Array) -> Array:
    out = np.empty(real.shape, complex)
    out.real, out.imag = real, imaginary
    return out
