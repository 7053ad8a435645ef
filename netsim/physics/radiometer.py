"""What a warden measures: the mean energy of N complex samples, in units of its noise power."""

from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array
from netsim.physics.gamma import gamma_from_normal
from netsim.physics.keyed import Stream


@dataclass(frozen=True)
class Radiometer:
    """Given a received power p, the energy T has mean 1 + p, and

    T = chi2(df = 2N, noncentrality = 2Np) / (2N)    for a constant envelope,
    T = (1 + p) Gamma(N) / N                         for Gaussian signals.
    """

    samples: int
    gaussian: bool = False

    def draw(self, random: Stream) -> "Reading":
        """Draw the noise of a measurement."""
        in_phase, rest = random.normal_pair()
        if self.gaussian:
            return Reading(None, gamma_from_normal(rest, self.samples) / self.samples)
        # A noncentral chi-square is one shifted normal, squared, plus a central one of the other degrees.
        others = gamma_from_normal(rest, self.samples - 0.5) / self.samples
        return Reading(in_phase * (2 * self.samples) ** -0.5, others)

    def cdf(self, energy: Array, power: Array) -> Array:
        """P(T <= energy) at a known received power."""
        from scipy import special

        n = self.samples
        if self.gaussian:
            return np.asarray(special.gammainc(n, n * energy / (1 + power)))
        return np.asarray(special.chndtr(2 * n * energy, 2 * n, 2 * n * power))

    def variance(self, mean_power: Array, power_variance: Array) -> Array:
        """Variance of T when the received power is itself random."""
        variance: Array = power_variance + (1 + 2 * mean_power) / self.samples
        if self.gaussian:
            variance = variance + (mean_power**2 + power_variance) / self.samples
        return variance


@dataclass(frozen=True)
class Reading:
    """The noise of one measurement, which gives its energy at any received power."""

    along_signal: Array | None
    elsewhere: Array

    def energy(self, power: Array) -> Array:
        if self.along_signal is None:
            return np.asarray((1 + power) * self.elsewhere)
        return np.asarray(np.square(np.sqrt(power) + self.along_signal) + self.elsewhere)
