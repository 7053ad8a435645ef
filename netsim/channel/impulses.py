"""Bernoulli-Gaussian noise: each sample is, by a fixed chance, at a higher noise power."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from netsim.arrays import Array
from netsim.caching import cached_property
from netsim.numerics.keyed import Stream


@dataclass(frozen=True)
class Impulses:
    share: float
    power: float  # Of an impulsive sample, over an ordinary one.
    samples: int

    def count(self, random: Stream) -> Array:
        """How many of a hop's samples are impulsive."""
        counts, cdf = self._binomial
        return np.asarray(counts[np.searchsorted(cdf[:-1], random.uniform())])

    def noise_factor(self, random: Stream) -> Array:
        """A hop's mean noise power, over the ordinary one."""
        return 1 + (self.power - 1) * self.count(random) / self.samples

    @cached_property
    def _binomial(self) -> tuple[Array, Array]:
        mean = self.samples * self.share
        reach = 8 * np.sqrt(mean) + 15
        counts = np.arange(int(max(mean - reach, 0)), int(min(mean + reach, self.samples)) + 1)
        return counts, special.bdtr(counts, self.samples, self.share)
