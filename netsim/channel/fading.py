"""Small-scale fading: the power gain of a link, with mean 1."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field
from scipy import special

from netsim.arrays import Array, checked
from netsim.errors import PartError
from netsim.numerics.complex_math import complex_log1p
from netsim.numerics.gamma import gamma_from_normal
from netsim.numerics.kernel import kernel
from netsim.numerics.keyed import Draws, Stream

_FACTORS = 8  # So many are multiplied before a logarithm is taken; more might overflow.


class Fading(ABC):
    """The fading of a link. For your own on a link to a warden, the budget and the wardens' threshold are calibrated."""

    spans_slots: ClassVar[bool] = False
    """Whether a link's gains in one replication depend on each other, apart from `channel.correlation`."""

    @abstractmethod
    def sample(self, random: Stream) -> Array:
        """Power gains with mean 1, computed elementwise from `random`'s draws and in their shape."""

    def even_moments(self) -> tuple[float, float]:
        """At least E[gain^2] and E[gain^4]. By default the first is sampled with a margin, and the second is unbounded."""
        squares = np.square(_sampled(self))
        return max(float(squares.mean() + 4 * squares.std() / len(squares) ** 0.5), 1 + 1e-9), 1e100


class TransformableFading(Fading):
    """Fading with a known Laplace transform, from which the exact budget follows."""

    @property
    def cumulants(self) -> tuple[float, float]:
        """The second and the third, of the power gain."""
        return self.cumulant(2), self.cumulant(3)

    def even_moments(self) -> tuple[float, float]:
        if type(self) not in _BUILT_IN:
            return super().even_moments()
        second, third, fourth = map(self.cumulant, (2, 3, 4))
        return 1 + second, 1 + 6 * second + 4 * third + 3 * second**2 + fourth

    def cumulant(self, order: int) -> float:
        m, alpha, beta = self.shape
        return math.factorial(order - 1) * alpha ** (order - 1) * (m * alpha + order * beta)

    @property
    @abstractmethod
    def shape(self) -> tuple[float, float, float]:
        """m, alpha and beta in log E[exp(-x gain)] = -m log(1 + alpha x) - beta x / (1 + alpha x)."""

    @property
    def log_concave(self) -> bool:
        return self.cumulants[0] <= 1 + 1e-12

    @abstractmethod
    def log_laplace(self, z: Array, powers: Array) -> Array:
        """log E[exp(-z * sum of power * gain)] over independent links, up to a multiple of 2 pi i.

        Args:
            z: (problems, frequencies), with positive real parts.
            powers: (links, problems) mean powers.
        """


@dataclass(frozen=True)
class NoFading(TransformableFading):
    """Every link has its mean gain."""

    @property
    def shape(self) -> tuple[float, float, float]:
        return 1.0, 0.0, 1.0

    def sample(self, random: Stream) -> Array:
        return np.ones(np.broadcast(random.node, random.other, random.draws.slot).shape)

    def log_laplace(self, z: Array, powers: Array) -> Array:
        return np.asarray(-z * powers.sum(axis=0)[:, None])


@dataclass(frozen=True)
class Rayleigh(TransformableFading):
    """No line of sight: the power gain is exponential."""

    @property
    def shape(self) -> tuple[float, float, float]:
        return 1.0, 1.0, 0.0

    def sample(self, random: Stream) -> Array:
        return random.exponential()

    def log_laplace(self, z: Array, powers: Array) -> Array:
        total = np.zeros_like(z)
        for start in range(0, len(powers), _FACTORS):
            total -= complex_log1p(_product_less_one(z, np.ascontiguousarray(powers[start : start + _FACTORS])))
        return total


@dataclass(frozen=True)
class Rician(TransformableFading):
    """A line of sight, k_factor_db above the scattered power."""

    k_factor_db: Annotated[float, Field(le=60, strict=True)] = 6.0

    @property
    def _scattered(self) -> float:
        return float(1 / (1 + 10 ** (self.k_factor_db / 10)))

    @property
    def shape(self) -> tuple[float, float, float]:
        return 1.0, self._scattered, 1 - self._scattered

    def sample(self, random: Stream) -> Array:
        in_phase, quadrature = random.normal_pair()
        spread = math.sqrt(self._scattered / 2)
        return np.asarray(
            np.square(math.sqrt(1 - self._scattered) + spread * in_phase) + np.square(spread * quadrature)
        )

    def log_laplace(self, z: Array, powers: Array) -> Array:
        total = Rayleigh().log_laplace(z, powers * self._scattered)
        for power in powers[powers.any(axis=1)]:
            scaled = z * power[:, None]
            total -= (1 - self._scattered) * scaled / (1 + self._scattered * scaled)
        return total


@dataclass(frozen=True)
class Nakagami(TransformableFading):
    """A gamma power gain of shape m: 1 is Rayleigh, and more is milder."""

    m: Annotated[float, Field(ge=0.5, le=1e5, strict=True)] = 2.0

    @property
    def shape(self) -> tuple[float, float, float]:
        return self.m, 1 / self.m, 0.0

    def sample(self, random: Stream) -> Array:
        return gamma_from_normal(-special.ndtri(random.uniform()), self.m) / self.m

    def log_laplace(self, z: Array, powers: Array) -> Array:
        total = np.zeros_like(z)
        for power in powers[powers.any(axis=1)]:
            total -= self.m * complex_log1p(z * (power[:, None] / self.m))
        return total


_BUILT_IN = (NoFading, Rayleigh, Rician, Nakagami)  # A subclass may sample another law.


def _sampled(fading: Fading) -> Array:
    lanes = np.arange(200_000, dtype=np.uint32)
    return checked(fading.sample(Draws(0, lanes, lanes).stream("fading")), lanes.shape, fading, "sample")


def nearest_transformable(fading: Fading) -> TransformableFading:
    """For a user's fading, the Nakagami law of the same variance, or Rayleigh's if that is less."""
    if isinstance(fading, TransformableFading) and type(fading) in _BUILT_IN:
        return fading
    gain, again = _sampled(fading), _sampled(fading)
    who = f"{type(fading).__name__}.sample"
    if not np.array_equal(gain, again):
        raise PartError(f"{who} gave other gains for the same draws. Use only its `random`.")
    if gain.min() < 0:
        raise PartError(f"{who} gave a negative gain. Return power gains.")
    if not abs(gain.mean() - 1) <= 0.01 + 5 * gain.std() / len(gain) ** 0.5:
        raise PartError(f"{who} gave a mean of {gain.mean():.3g}. Scale it to mean 1.")
    return Nakagami(1 / min(max(float(gain.var()), 1e-4), 1))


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
