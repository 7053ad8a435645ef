"""The law of a group's summed energy when the wardens do not know the fading.

Powers are mean received powers in units of a warden's noise. With z = s / (1 + s/N), the Laplace
transform of the sum over n wardens is

    (1 + s/N)^(-nN) * product over (transmitter, warden) of E[exp(-z a gain)],

which for Rayleigh fading has the factors 1 / (1 + a z).
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from netsim.arrays import Array
from netsim.physics.fading import Rayleigh, TransformableFading, complex_log1p
from netsim.physics.radiometer import Radiometer
from netsim.physics.redraw import Redraw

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
    redraw: Redraw = field(default_factory=Redraw)

    def mean(self, jamming: Array) -> Array:
        """Of one warden's silent energy. Jammers are on the first axis, each at the top of its range."""
        return np.asarray(1 + self.redraw.mean * jamming.sum(0))

    def variance(self, jamming: Array) -> Array:
        scale, relative = (
            self.redraw.mean,
            (1 + self.fading.variance) * (1 + self.redraw.relative_variance) - 1,
        )
        return self.radiometer.variance(
            scale * jamming.sum(0), relative * scale**2 * np.square(jamming).sum(0)
        )

    def log_concave_variance(self, jamming: Array) -> Array:
        """Variance of a log-concave part of the silent energy; the rest only hides the signal better."""
        faded = (
            self.fading.variance * self.redraw.least**2 * np.square(jamming).sum(0) * self.fading.log_concave
        )
        return np.asarray(faded + 1 / self.radiometer.samples)

    @cached_property
    def envelopes(self) -> tuple[Array, Array]:
        """Quadrature nodes and weights for the mean envelope power over a hop.

        A Gaussian signal is a constant-envelope one whose power is scaled by Gamma(N) / N. With redrawn
        jamming the two averages do not separate; leaving this one out favours the wardens.
        """
        if not self.radiometer.gaussian or self.redraw.range_db:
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
        return np.asarray(self.size + self.hearing.redraw.mean * self.jamming.sum((0, 1)))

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
        least = self
        if self.hearing.redraw.range_db:
            least = replace(
                self,
                hearing=replace(self.hearing, redraw=Redraw()),
                jamming=self.jamming * self.hearing.redraw.least,
            )
        return np.asarray(np.maximum(np.maximum(noise_floor, least.mean - sigmas * least.sigma), 0))

    def log_transforms(self, rows: Array, s: Array, power: Array) -> tuple[Array, Array]:
        samples, log_laplace = self.hearing.radiometer.samples, self.hearing.fading.log_laplace
        silent, added = -samples * self.size[rows, None] * complex_log1p(s / samples), np.zeros_like(s)
        z, jamming, signal = s / (1 + s / samples), self.jamming[..., rows], power * self.sender_gain[:, rows]
        scales, weights = self.hearing.envelopes
        if len(weights) > 1:
            # One envelope scales all that a warden hears.
            for warden, own in enumerate(signal):
                jammed = _log_product(log_laplace, z, scales, jamming[:, warden])
                quiet = _log_mean(jammed, weights)
                silent += quiet
                added += _log_mean(jammed + _log_product(log_laplace, z, scales, own[None]), weights) - quiet
            return silent, added
        # One draw scales a jammer at all wardens.
        factors, weights = self.hearing.redraw.quadrature
        for at_wardens in jamming:
            silent += _log_mean(_log_product(log_laplace, z, factors, at_wardens), weights)
        return silent, _log_product(log_laplace, z, scales, signal)[0]


def _log_product(log_laplace: Callable[[Array], Array], z: Array, scales: Array, powers: Array) -> Array:
    """(scales, problems, frequencies): the sum over terms of log_laplace(z * scale * powers[term])."""
    total = np.zeros((len(scales), *z.shape), complex)
    for power in powers:
        heard = slice(None) if power.all() else np.flatnonzero(power)
        total[:, heard] += log_laplace(np.multiply.outer(scales, power[heard])[..., None] * z[heard])
    return total


def _log_mean(logs: Array, weights: Array) -> Array:
    """log of the weighted mean of exp(logs) over the first axis."""
    if len(weights) == 1:
        return np.asarray(logs[0])
    peak = logs.real.max(0)
    return np.asarray(peak + np.log(np.einsum("q,q...->...", weights, np.exp(logs - peak))))
