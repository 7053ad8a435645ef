"""Three numbers that all but fix a Rayleigh detection problem, and the model problems that they name.

    rest           sqrt(sigma without the largest jamming term / sigma)
    skew           half the skewness of that remainder
    concentration  sum(g^2) / sum(g)^2 of the sender's gains to the group

Each lies in [0, 1]. The model problem has sigma = 1: one exponential term, a gamma remainder and a
gamma signal. Solved exactly on a grid, it gives the fast budget and the fast threshold.
"""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from netsim.arrays import Array
from netsim.physics.detection import best_test, highest_power
from netsim.physics.energy_sum import TAIL_SIGMAS
from netsim.physics.fading import complex_log1p

TERMS = (7, 3, 3)  # Of the polynomial, in rest, skew and concentration.
THRESHOLD_GRID = (13, 3, 4, 17)
_LEAST_CONCENTRATION = 1 / 12  # A larger group has more subsets than the limit on groups.


@dataclass(frozen=True)
class ModelSum:
    rest: Array
    skew: Array
    concentration: Array

    @cached_property
    def _largest(self) -> Array:
        return np.asarray(np.sqrt(1 - self.rest**4))

    @cached_property
    def _remainder_mean(self) -> Array:
        return np.asarray(self.rest**2 / self.skew)

    @cached_property
    def mean(self) -> Array:
        return np.asarray(self._largest + self._remainder_mean)

    @cached_property
    def sigma(self) -> Array:
        return np.ones_like(self.rest)

    @cached_property
    def gain(self) -> Array:
        return np.ones_like(self.rest)

    @cached_property
    def lowest(self) -> Array:
        return np.asarray(np.maximum(self._remainder_mean - TAIL_SIGMAS * self.rest**2, 0))

    def log_transforms(self, rows: Array, s: Array, power: Array) -> tuple[Array, Array]:
        rest, skew, concentration = self.rest[rows, None], self.skew[rows, None], self.concentration[rows, None]
        silent = -complex_log1p(s * self._largest[rows, None]) - complex_log1p(s * rest**2 * skew) / skew**2
        return silent, -complex_log1p(s * power[:, None] * concentration) / concentration


@lru_cache(maxsize=1024)
def budget_polynomial(epsilon: float, largest_group: int) -> Array:
    """Coefficients, of shape TERMS, of the covert mean signal power in units of sigma."""
    least = max(1 / max(largest_group, 2), _LEAST_CONCENTRATION)
    rest, skew, spread = ((1 + chebyshev.chebpts1(terms + 2)) / 2 for terms in TERMS)
    points = [axis.ravel() for axis in np.meshgrid(rest, skew, least + (1 - least) * spread)]
    power = highest_power(ModelSum(*points), epsilon)
    basis = polynomial.polyvander3d(*points, [terms - 1 for terms in TERMS])  # type: ignore[call-arg]
    return np.asarray(np.linalg.lstsq(basis / power[:, None], np.ones_like(power))[0].reshape(TERMS))


@cache
def threshold_table() -> Array:
    """(best threshold - silent mean) / sigma, on an even grid over [0, 1]^4.

    The last axis is u^(1/4) / (1 + u^(1/4)), with u the mean signal power over sigma.
    """
    axes = np.meshgrid(*(np.linspace(0, 1, points) for points in THRESHOLD_GRID), indexing="ij")
    rest, skew, concentration, strength = (axis.ravel() for axis in axes)
    law = ModelSum(rest, skew.clip(0.01, 1), concentration.clip(_LEAST_CONCENTRATION, 1))
    strength = strength.clip(0.1, 0.9)
    return np.asarray((best_test(law, (strength / (1 - strength)) ** 4)[1] - law.mean).reshape(THRESHOLD_GRID))
