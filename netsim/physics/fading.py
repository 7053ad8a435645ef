"""Small-scale fading: the power gain of a link, with mean 1."""

from abc import ABC, abstractmethod

import numpy as np

from netsim.arrays import Array
from netsim.physics.complex_math import complex_log1p
from netsim.physics.kernel import kernel
from netsim.physics.keyed import Stream

_FACTORS = 8  # So many are multiplied before a logarithm is taken; more might overflow.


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
    def log_laplace(self, z: Array, powers: Array) -> Array:
        """log E[exp(-z * sum of power * gain)] over independent links, up to a multiple of 2 pi i.

        Args:
            z: (problems, frequencies), with positive real parts.
            powers: (links, problems) mean powers.
        """


class Rayleigh(TransformableFading):
    """No line of sight: the power gain is exponential."""

    variance = 1.0
    log_concave = True

    def sample(self, random: Stream) -> Array:
        return random.exponential()

    def log_laplace(self, z: Array, powers: Array) -> Array:
        total = np.zeros_like(z)
        for start in range(0, len(powers), _FACTORS):
            total -= complex_log1p(
                _product_less_one(z, np.ascontiguousarray(powers[start : start + _FACTORS]))
            )
        return total


@kernel
def _product_less_one(z: Array, powers: Array) -> Array:
    """product(1 + z * power) - 1, kept in that form so that a faint power is not rounded away."""
    out = np.empty_like(z)
    real, imaginary = np.empty(z.shape[1]), np.empty(z.shape[1])
    for problem in range(len(z)):
        x, y = z[problem].real.copy(), z[problem].imag.copy()
        real[:], imaginary[:] = 0, 0
        for power in powers[:, problem]:
            for k in range(len(x) if power else 0):
                a, b = power * x[k], power * y[k]
                real[k], imaginary[k] = (
                    real[k] + a + real[k] * a - imaginary[k] * b,
                    imaginary[k] + b + real[k] * b + imaginary[k] * a,
                )
        for k in range(len(x)):
            out[problem, k] = complex(real[k], imaginary[k])
    return out
