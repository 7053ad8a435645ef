"""Three numbers that all but fix a detection problem, and the model problems that they name.

    rest           sqrt(sigma without the largest jamming term / sigma)
    skew           half the skewness of that remainder
    concentration  sum(g^2) / sum(g)^2 of the gains from each sender to each warden of the group

Each lies in [0, 1]. The model problem has sigma = 1: one faded term, an exponential and a normal one, and a signal
with one loud term and the rest even. Of the problems with these numbers it is about the easiest
for the wardens, so it errs on the safe side.
Solved exactly on a grid, it gives the fast budget and the fast threshold.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from netsim.arrays import Array
from netsim.caching import cached_property
from netsim.channel.fading import TransformableFading
from netsim.detection.energy_sum import TAIL_SIGMAS
from netsim.detection.exact import best_test, highest_power
from netsim.numerics.complex_math import complex_log1p

TERMS = (8, 4, 3)  # Of the polynomial, in rest, skew and concentration.
THRESHOLD_GRID = (13, 3, 4, 21)


@dataclass(frozen=True)
class ModelSum:
    rest: Array
    skew: Array
    concentration: Array
    signal_terms: int
    fading: TransformableFading

    @cached_property
    def _terms(self) -> tuple[Array, Array, Array]:
        """The means of the faded and the exponential term, and the normal term's standard deviation."""
        share = np.cbrt(self.skew)
        return (
            np.sqrt((1 - self.rest**4) / self.fading.cumulants[0]),
            self.rest**2 * share,
            self.rest**2 * np.sqrt(1 - share**2),
        )

    @cached_property
    def mean(self) -> Array:
        return np.asarray(self._terms[0] + self._terms[1])

    @cached_property
    def sigma(self) -> Array:
        return np.ones_like(self.rest)

    @cached_property
    def gain(self) -> Array:
        return np.ones_like(self.rest)

    @cached_property
    def lowest(self) -> Array:
        return np.asarray(np.maximum(-TAIL_SIGMAS * self._terms[2], self.mean - TAIL_SIGMAS))

    def log_transforms(self, rows: Array, s: Array, power: Array) -> tuple[Array, Array]:
        largest, second, spread = (term[rows] for term in self._terms)
        log_laplace, others = self.fading.log_laplace, self.signal_terms - 1
        silent = (spread[:, None] * s) ** 2 / 2 + log_laplace(s, largest[None]) - complex_log1p(second[:, None] * s)
        loudest = (1 + np.sqrt(others * (self.signal_terms * self.concentration[rows] - 1).clip(0))) / self.signal_terms
        loud, even = power * loudest, power * (1 - loudest) / others
        return silent, log_laplace(s, loud[None]) + others * log_laplace(s, even[None])


@lru_cache(maxsize=1024)
def budget_polynomial(epsilon: float, signal_terms: int, fading: TransformableFading) -> Array:
    """Coefficients, of shape TERMS, of the covert mean signal power in units of sigma."""
    rest, skew, spread = ((1 + chebyshev.chebpts1(terms + 2)) / 2 for terms in TERMS)
    x, y, z = [axis.ravel() for axis in np.meshgrid(rest, skew, _concentration(spread, signal_terms))]
    power = highest_power(ModelSum(x, y, z, signal_terms, fading), epsilon)
    basis = polynomial.polyvander3d(x, y, z, [terms - 1 for terms in TERMS])
    return np.asarray(np.linalg.lstsq(basis / power[:, None], np.ones_like(power))[0].reshape(TERMS))


@lru_cache(maxsize=1024)
def threshold_table(signal_terms: int, fading: TransformableFading) -> Array:
    """(best threshold - silent mean) / sigma, on an even grid over [0, 1]^4.

    The third axis runs over the concentrations that so many terms allow.
    The last is u^(1/4) / (1 + u^(1/4)), with u the mean signal power over sigma.
    """
    axes = np.meshgrid(*(np.linspace(0, 1, points) for points in THRESHOLD_GRID), indexing="ij")
    rest, skew, spread, strength = (axis.ravel() for axis in axes)
    law = ModelSum(rest, skew, _concentration(spread, signal_terms), signal_terms, fading)
    strength = strength.clip(0.1, 0.9)
    return np.asarray((best_test(law, (strength / (1 - strength)) ** 4)[1] - law.mean).reshape(THRESHOLD_GRID))


def _concentration(spread: Array, signal_terms: int) -> Array:
    return np.asarray((1 + (signal_terms - 1) * spread) / signal_terms)
