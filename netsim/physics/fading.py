"""Small-scale fading: the power gain of a link, with mean 1."""

from abc import ABC, abstractmethod

import numpy as np

from netsim.arrays import Array
from netsim.physics.keyed import Stream


class Fading(ABC):
    """The fading of every link."""

    @abstractmethod
    def sample(self, random: Stream) -> Array:
        """Power gains with mean 1, in the shape of `random.uniform()`."""


class TransformableFading(Fading):
    """Fading with a known Laplace transform, from which the exact budget follows."""

    variance: float
    log_concave: bool

    @abstractmethod
    def log_laplace(self, z: Array) -> Array:
        """log E[exp(-z * gain)] for complex z with a positive real part."""


class Rayleigh(TransformableFading):
    """No line of sight: the power gain is exponential."""

    variance = 1.0
    log_concave = True

    def sample(self, random: Stream) -> Array:
        return random.exponential()

    def log_laplace(self, z: Array) -> Array:
        return -complex_log1p(z)


def complex_log1p(z: Array) -> Array:
    """log(1 + z). numpy's own loses small arguments, and is several times slower."""
    real, imaginary = z.real.copy(), z.imag.copy()
    out = np.empty_like(z)
    out.real = 0.5 * np.log1p(real * (2 + real) + imaginary * imaginary)
    out.imag = np.arctan2(imaginary, 1 + real)
    return out
