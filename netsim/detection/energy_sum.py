"""The law of a group's summed energy when the wardens do not know the fading.

Powers are mean received powers in units of a warden's noise. With z = s / (1 + s/N), the Laplace
transform of the sum over n wardens is

    (1 + s/N)^(-nN) * product over (transmitter, warden) of E[exp(-z a gain)],

which for Rayleigh fading has the factors 1 / (1 + a z).
"""

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Protocol

import numpy as np

from netsim.arrays import Array
from netsim.caching import cached_property
from netsim.channel.fading import Rayleigh, TransformableFading
from netsim.channel.radiometer import Radiometer
from netsim.channel.redraw import Redraw
from netsim.numerics.complex_math import complex_exp, complex_expm1, complex_log1p
from netsim.numerics.distinct import distinct_lanes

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
class EnergyModel:
    """What shapes every warden's measurement."""

    radiometer: Radiometer
    fading: TransformableFading = field(default_factory=Rayleigh)
    redraw: Redraw = field(default_factory=Redraw)

    def mean(self, jamming: Array) -> Array:
        """Of one warden's silent energy. Jammers are on the first axis, each at the top of its range."""
        return np.asarray(1 + self.at_mean(jamming).sum(0))

    def at_mean(self, jamming: Array) -> Array:
        return self.redraw.scaled(jamming, self.redraw.mean)

    def variance(self, jamming: Array) -> Array:
        faded, power = self.fading.cumulants[0], self.at_mean(jamming)
        relative = (1 + faded) * (1 + self.redraw.relative_variance) - 1
        return self.radiometer.variance(power.sum(0), self.redraw.scaled(np.square(power), relative, faded).sum(0))

    def log_concave_variance(self, jamming: Array) -> Array:
        """Variance of a log-concave part of the silent energy; the rest only hides the signal better."""
        least = self.redraw.scaled(jamming, self.redraw.least)
        faded = self.fading.cumulants[0] * np.square(least).sum(0) * self.fading.log_concave
        return np.asarray((faded + 1 / self.radiometer.samples) * self.envelope_allowance**2)

    @property
    def envelope_allowance(self) -> float:
        """The share of the constant-envelope budget that is safe for this waveform.

        Gaussian signals are mostly harder to detect. But their envelope can sharpen a jammed warden's energy
        by E[1 / envelope] = N / (N - 1), while another warden in its group hears the signal.
        """
        return max(1 - 1 / self.radiometer.samples, 1e-3) if self.radiometer.gaussian else 1.0

    def log_laplace_jamming(self, z: Array, jamming: Array) -> Array:
        """As the fading's `log_laplace`, for the (jammers, wardens, problems) jamming at a whole group."""
        steady = self.redraw.steady_rows if self.redraw else len(jamming)
        total = self.fading.log_laplace(z, jamming[:steady].reshape(-1, len(z)))
        for at_wardens in jamming[steady:]:  # One draw scales a jammer at all wardens.
            jams = np.flatnonzero(at_wardens.any(axis=0))
            total[jams] += self._log_laplace_redrawn(z[jams], at_wardens[:, jams])
        return total

    def sharpness(self, wardens: int) -> float:
        """How finely a redraw must be integrated. Fading smooths over it, but less if it is mild, or summed over many."""
        return float((max(wardens / 2, 1) / min(self.fading.cumulants[0], 1)) ** 0.5)

    def _log_laplace_redrawn(self, z: Array, powers: Array) -> Array:
        variance, redraw = self.fading.cumulants[0], self.redraw
        if variance:
            factors, weights = redraw.quadrature(1.8 * self.sharpness(len(powers)), 1e-8)
            return _log_mean([self.fading.log_laplace(z, factor * powers) for factor in factors], weights)
        # The mean of exp(-factor x) is exact over each piece on which the factor's density is taken as even.
        edges = (
            np.array([0.0, 1.0])
            if redraw.uniform
            else redraw.factor(np.linspace(1, 0, 4 * math.ceil(redraw.range_db) + 1))
        )
        x = z * powers.sum(axis=0)[:, None]
        pieces = [
            np.log(-complex_expm1((low - high) * x) / ((high - low) * x)) - low * x for low, high in pairwise(edges)
        ]
        return _log_mean(pieces, np.full(len(pieces), 1 / len(pieces)))

    @cached_property
    def envelopes(self) -> tuple[Array, Array]:
        """Quadrature nodes and weights for the mean envelope power over a hop.

        A Gaussian signal is a constant-envelope one whose power is scaled by Gamma(N) / N. With redrawn
        jamming the two averages do not separate; `envelope_allowance` then stands in for this one.
        """
        if not self.radiometer.gaussian or self.redraw:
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
        sender_gain: (senders, wardens, problems) mean received power for a unit of power. One sender needs no axis.
        member: (wardens, problems) which wardens are in the group; the others' powers must be 0.
    """

    model: EnergyModel
    jamming: Array
    sender_gain: Array
    member: Array

    @cached_property
    def size(self) -> Array:
        return np.asarray(self.member.sum(0))

    @cached_property
    def mean(self) -> Array:
        return np.asarray(self.size + self.model.at_mean(self.jamming).sum((0, 1)))

    @cached_property
    def sigma(self) -> Array:
        return np.asarray(np.sqrt((self.model.variance(self.jamming) * self.member).sum(0)))

    @cached_property
    def gain(self) -> Array:
        return np.asarray(self._by_sender.sum((0, 1)))

    @cached_property
    def _by_sender(self) -> Array:
        return self.sender_gain[None] if self.sender_gain.ndim == 2 else self.sender_gain

    @cached_property
    def lowest(self) -> Array:
        return self.floor(TAIL_SIGMAS)

    def floor(self, sigmas: float) -> Array:
        """A level that the silent sum falls below with a chance of at most exp(-sigmas^2 / 2)."""
        noise_floor = self.size - sigmas * np.sqrt(self.size / self.model.radiometer.samples)
        least = self
        if redraw := self.model.redraw:
            least = replace(
                self, model=replace(self.model, redraw=Redraw()), jamming=redraw.scaled(self.jamming, redraw.least)
            )
        return np.asarray(np.maximum(np.maximum(noise_floor, least.mean - sigmas * least.sigma), 0))

    def log_transforms(self, rows: Array, s: Array, power: Array) -> tuple[Array, Array]:
        samples, log_laplace = self.model.radiometer.samples, self.model.fading.log_laplace
        silent = -samples * self.size[rows, None] * complex_log1p(s / samples)
        z = s / (1 + s / samples)
        jamming = self.jamming[..., rows]
        signal = power * self._by_sender[..., rows]
        scales, weights = self.model.envelopes
        if len(scales) > 1 and not self.model.fading.cumulants[0]:  # Each energy is a gamma variate.
            quiet = 1 + jamming.sum(0)
            for warden in np.flatnonzero(jamming.any(axis=(0, 2))):
                silent -= samples * complex_log1p(z * (quiet[warden, :, None] - 1) / samples)
            rises = (
                s * more[:, None] / (samples + s * mean[:, None])
                for mean, more in zip(quiet, signal.sum(0), strict=True)
            )
            return silent, -samples * np.sum([complex_log1p(rise) for rise in rises], axis=0)
        if len(scales) > 1:  # One envelope scales all that a warden hears.
            added = np.zeros_like(s)
            for warden in np.flatnonzero(signal.any(axis=(0, 2)) | jamming.any(axis=(0, 2))):
                jammed = [log_laplace(z, scale * jamming[:, warden]) for scale in scales]
                sending = [
                    part + log_laplace(z, scale * signal[:, warden]) for part, scale in zip(jammed, scales, strict=True)
                ]
                quiet = _log_mean(jammed, weights)
                silent, added = silent + quiet, added + _log_mean(sending, weights) - quiet
            return silent, added
        added = log_laplace(z, signal.reshape(signal.shape[0] * signal.shape[1], len(rows)))
        if not self.model.redraw:
            return silent + self.model.log_laplace_jamming(z, jamming), added
        # The mean over a redraw is slow, and problems that differ only in their signal share it.
        order = np.argsort(s[:, 0].real, kind="stable")
        (jamming, shared_z), spread = distinct_lanes(jamming[..., order], z[order].T)
        cover = self.model.log_laplace_jamming(np.ascontiguousarray(shared_z.T), jamming)[spread[np.argsort(order)]]
        return silent + cover, added


def _log_mean(logs: list[Array], weights: Array) -> Array:
    """log of the weighted mean of exp(logs), taken relative to the largest so that nothing underflows."""
    peak = np.max([log.real for log in logs], axis=0)
    mean = np.asarray(sum(weight * complex_exp(log - peak) for log, weight in zip(logs, weights, strict=True)))
    return np.asarray(peak + np.log(np.maximum(np.abs(mean), 1e-300)) + 1j * np.angle(mean))
