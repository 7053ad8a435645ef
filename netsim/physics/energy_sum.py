"""The law of a group's summed energy when the wardens do not know the fading.

Powers are mean received powers in units of a warden's noise. With z = s / (1 + s/N), the Laplace
transform of the sum over n wardens is

    (1 + s/N)^(-nN) * product over (transmitter, warden) of E[exp(-z a gain)],

which for Rayleigh fading has the factors 1 / (1 + a z).
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from netsim.arrays import Array
from netsim.physics.fading import Rayleigh, TransformableFading, complex_log1p
from netsim.physics.radiometer import Radiometer

# The silent sum has only upward jumps, so its lower tail is lighter than a normal's: e^-18 at this depth.
TAIL_SIGMAS = 6.0


class SumLaw(Protocol):
    """A batch of detection problems, as `detection` needs them. Arrays have one entry a problem."""

    @property
    def mean(self) -> Array: ...
    @property
    def sigma(self) -> Array: ...
    @property
    def lowest(self) -> Array:
        """The silent sum is next to never below this."""

    @property
    def gain(self) -> Array:
        """What a unit of the sender's power adds to the mean."""

    def log_transforms(self, rows: Array, s: Array, power: Array) -> tuple[Array, Array]:
        """log Laplace transforms at s (rows, frequencies): the silent sum's, and what sending adds to it."""


@dataclass(frozen=True)
class Hearing:
    """What shapes every warden's measurement."""

    radiometer: Radiometer
    fading: TransformableFading = field(default_factory=Rayleigh)

    def variance(self, jamming: Array) -> Array:
        """Variance of one warden's silent energy; jammers are on the first axis."""
        return self.radiometer.variance(jamming.sum(0), self.fading.variance * np.square(jamming).sum(0))

    def log_concave_variance(self, jamming: Array) -> Array:
        """Variance of a log-concave part of the silent energy; the rest only hides the signal better."""
        faded = self.fading.variance * np.square(jamming).sum(0) * self.fading.log_concave
        return np.asarray(faded + 1 / self.radiometer.samples)

    @cached_property
    def envelopes(self) -> tuple[Array, Array]:
        """Quadrature nodes and weights for the mean envelope power over a hop.

        A Gaussian signal is a constant-envelope one whose power is scaled by Gamma(N) / N.
        """
        if not self.radiometer.gaussian:
            return np.ones(1), np.ones(1)
        n = self.radiometer.samples
        step = min(0.8 / np.sqrt(n), 0.5)
        log_scale = step * np.arange(-40, 10)
        weight = np.exp(n * (log_scale - np.expm1(log_scale)))
        kept = weight > 1e-7
        return np.exp(log_scale[kept]), weight[kept] / weight[kept].sum()


@dataclass(frozen=True)
class GroupSum:
    """Groups of wardens that add their energies.

    Attributes:
        jamming: (jammers, wardens, problems) mean received power.
        sender_gain: (wardens, problems) mean received power for a unit of the sender's power.
        member: (wardens, problems) which wardens are in the group; the others' powers must be 0.
    """

    hearing: Hearing
    jamming: Array
    sender_gain: Array
    member: Array

    @cached_property
    def size(self) -> Array:
        return np.asarray(self.member.sum(0))

    @cached_property
    def mean(self) -> Array:
        return np.asarray(self.size + self.jamming.sum((0, 1)))

    @cached_property
    def sigma(self) -> Array:
        return np.asarray(np.sqrt((self.hearing.variance(self.jamming) * self.member).sum(0)))

    @cached_property
    def gain(self) -> Array:
        return np.asarray(self.sender_gain.sum(0))

    @cached_property
    def lowest(self) -> Array:
        return self.floor(TAIL_SIGMAS)

    def floor(self, sigmas: float) -> Array:
        """A level that the silent sum falls below with a chance of at most exp(-sigmas^2 / 2)."""
        noise_floor = self.size - sigmas * np.sqrt(self.size / self.hearing.radiometer.samples)
        return np.asarray(np.maximum(np.maximum(noise_floor, self.mean - sigmas * self.sigma), 0))

    def log_transforms(self, rows: Array, s: Array, power: Array) -> tuple[Array, Array]:
        samples, log_laplace = self.hearing.radiometer.samples, self.hearing.fading.log_laplace
        scales, weights = self.hearing.envelopes
        z = scales[:, None, None] * (s / (1 + s / samples))
        silent = -samples * self.size[rows, None] * complex_log1p(s / samples)
        added = np.zeros_like(s)
        for warden in range(len(self.member)):
            heard = self.member[warden, rows]
            z_heard = z[:, heard]
            jammed = np.zeros_like(z_heard)
            for jamming in self.jamming[:, warden, rows[heard]]:
                jammed += log_laplace(z_heard * jamming[:, None])
            signal = log_laplace(z_heard * (power[heard] * self.sender_gain[warden, rows[heard]])[:, None])
            quiet = _log_mean(jammed, weights)
            silent[heard] += quiet
            added[heard] += signal[0] if len(weights) == 1 else _log_mean(jammed + signal, weights) - quiet
        return silent, added


def _log_mean(logs: Array, weights: Array) -> Array:
    """log of the weighted mean of exp(logs) over the first axis."""
    if len(weights) == 1:
        return np.asarray(logs[0])
    peak = logs.real.max(0)
    return np.asarray(peak + np.log(np.einsum("q,q...->...", weights, np.exp(logs - peak))))
