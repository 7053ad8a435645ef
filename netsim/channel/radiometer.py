"""What a warden measures: the mean energy of N complex samples, in units of its noise power."""

from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from netsim.arrays import Array
from netsim.channel.impulses import Impulses
from netsim.numerics.gamma import gamma_from_normal, gamma_of_shapes
from netsim.numerics.kernel import kernel
from netsim.numerics.keyed import Stream

Values = TypeVar("Values", bound=Any)  # Numbers, arrays or tensors.


def energy_variance(mean_power: Values, power_variance: Values, one_over_samples: Values | float) -> Values:
    """Var T = Var p + (1 + 2 E[p]) / N, for a constant envelope that is received at a random power p."""
    variance: Values = power_variance + one_over_samples * (1 + 2 * mean_power)
    return variance


@dataclass(frozen=True)
class Radiometer:
    """Given a received power p, the energy T has mean 1 + p, and

    T = chi2(df = 2N, noncentrality = 2Np) / (2N)    for a constant envelope,
    T = (1 + p) Gamma(N) / N                         for Gaussian signals.
    """

    samples: int
    gaussian: bool = False
    impulses: Impulses | None = None  # Only `draw` knows of them.

    def draw(self, random: Stream) -> "Reading":
        """Draw the noise of a measurement."""
        if self.impulses:
            count = self.impulses.count(random.named("impulses"))
            parts: list[tuple[Reading, Array | float]] = []
            for name, samples, noise in (
                ("calm", self.samples - count, 1.0),
                ("impulsive", count, self.impulses.power),
            ):
                parts.append((self._draw_some(random.named(name), samples), noise))
            return MixedReading(parts)
        in_phase, rest = random.normal_pair()
        # A noncentral chi-square is one shifted normal, squared, plus a central one of the other degrees.
        others = gamma_from_normal(rest, self.samples if self.gaussian else self.samples - 0.5)
        others *= 1 / self.samples
        in_phase *= (2 * self.samples) ** -0.5
        return PlainReading(None if self.gaussian else in_phase, others)

    def with_impulses(self, energy: Array, noise: Array | float, random: Stream) -> Array:
        """The energy of Gaussian samples, once impulses have been added to some of them."""
        assert self.impulses is not None
        count = self.impulses.count(random.named("impulses"))
        hit, calm = (
            self._draw_some(random.named(name), some).elsewhere
            for name, some in (("hit", count), ("calm", self.samples - count))
        )
        before, added = energy * hit / (hit + calm), noise * (self.impulses.power - 1) + 1e-12
        # Given those samples, the added noise hears them as a radiometer hears a constant envelope.
        reading = Radiometer(self.samples)._draw_some(random.named("added"), count)
        return np.asarray(
            energy - before + added * reading.energy(before / added * self.samples / np.maximum(count, 1))
        )

    def _draw_some(self, random: Stream, samples: Array) -> "PlainReading":
        """What some of the N samples add to the mean energy."""
        in_phase, rest = random.normal_pair()
        others = gamma_of_shapes(rest, samples - (0 if self.gaussian else 0.5)) / self.samples
        along_signal = None if self.gaussian else in_phase * (samples > 0) * (2 * self.samples) ** -0.5
        return PlainReading(along_signal, others, samples / self.samples)

    def cdf(self, energy: Array, power: Array) -> Array:
        """P(T <= energy) at a known received power."""
        from scipy import special

        n = self.samples
        if self.gaussian:
            return np.asarray(special.gammainc(n, n * energy / (1 + power)))
        return np.asarray(special.chndtr(2 * n * energy, 2 * n, 2 * n * power))

    def variance(self, mean_power: Array, power_variance: Array) -> Array:
        """Variance of T when the received power is itself random."""
        variance: Array = energy_variance(mean_power, power_variance, 1 / self.samples)
        if self.gaussian:
            variance = variance + (mean_power**2 + power_variance) / self.samples
        return variance


class Reading(Protocol):
    """The noise of one measurement, which gives its energy at any received power."""

    def energy(self, power: Array) -> Array: ...


@dataclass(frozen=True)
class PlainReading:
    along_signal: Array | None  # None for Gaussian signals.
    elsewhere: Array
    share: Array | None = None  # Of the samples, if not all.

    def energy(self, power: Array) -> Array:
        if self.along_signal is None:
            return np.asarray((1 + power) * self.elsewhere)
        power = power if self.share is None else power * self.share
        if power.shape != self.elsewhere.shape:
            power = np.full(self.elsewhere.shape, power)
        return _with_envelope(power.ravel(), self.along_signal.ravel(), self.elsewhere.ravel()).reshape(power.shape)


@kernel
def _with_envelope(power: Array, along_signal: Array, elsewhere: Array) -> Array:
    assert len(power) == len(along_signal) == len(elsewhere)
    energy = np.empty(len(power))
    for i in range(len(power)):
        energy[i] = (np.sqrt(power[i]) + along_signal[i]) ** 2 + elsewhere[i]
    return energy


@dataclass(frozen=True)
class MixedReading:
    """Readings of disjoint samples, each with its own noise power."""

    parts: list[tuple[Reading, Array | float]]

    def energy(self, power: Array) -> Array:
        return np.asarray(sum(noise * reading.energy(power / noise) for reading, noise in self.parts))
