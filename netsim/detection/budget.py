"""The covert budget against equal-gain combining, and that strategy's best threshold.

Powers are mean received powers in units of a warden's noise. Lanes are the last axis.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from netsim.arrays import Array, in_order_sum
from netsim.caching import cached_property
from netsim.channel.fading import Rayleigh
from netsim.detection import fitted_kernels
from netsim.detection.energy_sum import EnergyModel, GroupSum
from netsim.detection.exact import best_test, highest_power
from netsim.detection.groups import group_sums
from netsim.detection.saddlepoint import solve_groups
from netsim.detection.shapes import budget_polynomial, threshold_table
from netsim.numerics.distinct import distinct_lanes
from netsim.numerics.units import from_db

_FITTED_EPSILON, _SADDLEPOINT_EPSILON = (0.01, 0.5), (1e-6, 0.3)
_MILDEST_FADING = 0.1  # Its variance: Rician at 12.7 dB.


class Limits(NamedTuple):
    """The highest covert power on each hop, before any cap."""

    power_mw: Array  # (hops, lanes)
    group: Array  # (hops, lanes): the row of the group that binds.
    alone_mw: Array  # (hops, wardens, lanes): ranks the wardens by how well each would do alone.

    @classmethod
    def of_groups(cls, power_mw: Array, wardens: int) -> "Limits":
        """From the (hops, groups, lanes) limit against each group."""
        lowest, binding = power_mw[:, 0].copy(), np.zeros_like(power_mw[:, 0], np.int64)
        for row in range(1, power_mw.shape[1]):
            binding += (row - binding) * (power_mw[:, row] < lowest)
            np.minimum(lowest, power_mw[:, row], out=lowest)
        return cls(lowest, binding, power_mw[:, :wardens])


@dataclass(frozen=True)
class Budget(ABC):
    model: EnergyModel
    groups: Array
    epsilon: float

    @abstractmethod
    def limits(self, jamming: Array, gains: Array) -> Limits:
        """From jamming (jammers, wardens, lanes) and the gains (hops, senders, wardens, lanes) of who sends under it."""

    def rough_limits(self, jamming: Array, gains: Array) -> Limits:
        """Quick, and good enough to rank plans by; but no promise."""
        model, epsilon = self.model, float(np.clip(self.epsilon, *_FITTED_EPSILON))
        if not model.fading.cumulants[0]:  # The energies are then nearly normal.
            spread = (
                np.sqrt(group_sums(self.groups, model.variance(jamming))) * 2 * special.ndtri((1 + self.epsilon) / 2)
            )
            each = np.stack([spread / group_sums(self.groups, in_order_sum(gain)) for gain in gains])
            return Limits.of_groups(each, gains.shape[2])
        nearest = EnergyModel(model.radiometer, model.fading if model.fading.log_concave else Rayleigh())
        odds = self.epsilon / (1 - self.epsilon) * (1 - epsilon) / epsilon
        return FittedBudget(nearest, self.groups, epsilon).limits(model.at_mean(jamming), gains / odds)

    @abstractmethod
    def threshold(self, jamming: Array, signal: Array, member: Array) -> Array:
        """The best threshold on the summed energy of the (wardens, lanes) members; `signal` has a row for each sender."""


def choose_budget(model: EnergyModel, groups: Array, epsilon: float, jammers: float = math.inf) -> Budget:
    """A fast budget where its error has been bounded, and the exact one elsewhere.

    Args:
        jammers: the most that can jam at once. With few for the samples, Gaussian signals are so like constant
            envelopes that nearly the same budget serves. Path loss leaves only a few that count at any one warden.
    """
    samples, variance = model.radiometer.samples, model.fading.cumulants[0]
    envelope_will_do = (
        not model.radiometer.gaussian or bool(model.redraw) or min(jammers, 7) + 1 <= 0.25 * samples * variance
    )
    if samples >= 10 and variance > 0 and envelope_will_do:
        if _FITTED_EPSILON[0] <= epsilon <= _FITTED_EPSILON[1] and model.fading.log_concave and not model.redraw:
            return FittedBudget(model, groups, epsilon)
        if _SADDLEPOINT_EPSILON[0] <= epsilon <= _SADDLEPOINT_EPSILON[1] and variance >= _MILDEST_FADING:
            return SaddlepointBudget(model, groups, epsilon)
    return ExactBudget(model, groups, epsilon)


class FittedBudget(Budget):
    """A polynomial in the numbers of `shapes`, less a margin that covers what they leave out."""

    def _terms(self, senders: int) -> int:
        """How many faded terms a group's signal may have."""
        return max(int(self.groups.shape[1]) * senders, 2)

    @cached_property
    def _law(self) -> fitted_kernels.Law:
        variance, third = self.model.fading.cumulants
        return 1 / self.model.radiometer.samples, float(variance), third / 2

    def _margin_db(self, terms: int) -> float:
        """Just above the worst overshoot that `benchmarks/budget_error.py` can find."""
        mild_fading_db = 1.5 / self.model.radiometer.samples if self.model.fading.cumulants[0] < 0.999 else 0
        many_terms_db = 0.03 * min(max(math.log2(terms) - 4, 0), 5)
        return (
            (0.045 if terms == 2 else 0.1)
            + many_terms_db
            + mild_fading_db
            - 10 * math.log10(self.model.envelope_allowance)
        )

    def limits(self, jamming: Array, gains: Array) -> Limits:
        terms = self._terms(gains.shape[1])
        coefficients = budget_polynomial(self.epsilon, terms, self.model.fading) * from_db(-self._margin_db(terms))
        # The signal's cross term with the noise spreads it further than the model problem's is spread.
        widening = 0.3 * math.tanh(self.epsilon / 0.17) / self.model.radiometer.samples
        jamming, gains = map(np.ascontiguousarray, (jamming, gains))
        return Limits(*fitted_kernels.group_limits(jamming, gains, self.groups, coefficients, self._law, widening))

    def rough_limits(self, jamming: Array, gains: Array) -> Limits:
        return self.limits(jamming, gains)

    def threshold(self, jamming: Array, signal: Array, member: Array) -> Array:
        terms = self._terms(len(signal))
        table = threshold_table(terms, self.model.fading)
        jamming, signal, member = map(np.ascontiguousarray, (jamming, signal, member))
        return fitted_kernels.best_thresholds(jamming, signal, member, table, self._law, terms)


class SaddlepointBudget(Budget):
    """The method of `saddlepoint`, less a margin that covers its error."""

    def _margin_db(self, senders: int) -> float:
        """Just above the worst overshoot that `benchmarks/budget_error.py` can find."""
        fading, redraw = self.model.fading, self.model.redraw
        doublings = math.log2(max(self.groups.shape[1], 2) * senders / 2)  # Of the signal's terms, from a pair's two.
        redrawn_db = 0.18 + 0.1 * (redraw.range_db > 20) + 0.2 * (fading.cumulants[0] < 0.999) + 0.06 * doublings
        return 0.22 + redrawn_db * bool(redraw) + (0.26 + 0.07 * doublings) * (not fading.log_concave)

    def limits(self, jamming: Array, gains: Array) -> Limits:
        power_mw, _ = self._solve(jamming, gains, np.ones(gains.shape[2:], bool), self.groups, self.epsilon)
        power_mw *= from_db(-self._margin_db(gains.shape[1])) * self.model.envelope_allowance
        return Limits.of_groups(power_mw, gains.shape[2])

    def threshold(self, jamming: Array, signal: Array, member: Array) -> Array:
        whole = np.arange(len(member), dtype=np.int32)[None]
        best: Array = self._solve(jamming * member, (signal * member)[None], member, whole, 0.0)[1][0, 0]
        return best

    def _solve(self, jamming: Array, gains: Array, member: Array, groups: Array, epsilon: float) -> tuple[Array, Array]:
        model, law = self.model, np.array(self.model.fading.shape, np.float32)
        jamming, gains, member, variance = map(np.ascontiguousarray, (jamming, gains, member, model.variance(jamming)))
        constants = model.fading.cumulants, self._redraw, float(model.radiometer.samples), epsilon
        return solve_groups(jamming, gains, member, variance, groups, law, *constants)

    @cached_property
    def _redraw(self) -> tuple[Array, Array, int]:
        nodes_a_neper = 0.6 * self.model.sharpness(self.groups.shape[1])
        factors, weights = self.model.redraw.quadrature(nodes_a_neper, self.epsilon / 100)
        return factors.astype(np.float32), weights.astype(np.float32), self.model.redraw.steady_rows


class ExactBudget(Budget):
    """Inverts the transform, for each distinct lane and each group that a bound does not rule out."""

    _MARGIN = float(from_db(-0.005))  # Covers the inversion's own error.

    def limits(self, jamming: Array, gains: Array) -> Limits:
        (jamming, gains), spread = distinct_lanes(jamming, gains)
        member = self.groups >= 0
        variance = self.model.variance(jamming)
        together = in_order_sum(gains.swapaxes(0, 1))
        power = np.empty((len(gains), gains.shape[-1]))
        group = []
        alone = np.sqrt(variance) / together
        sigma = np.sqrt(group_sums(self.groups, variance))
        sure_sigma = np.sqrt(group_sums(self.groups, self.model.log_concave_variance(jamming)))
        lanes = np.arange(gains.shape[-1])

        def sums(hop: int, row: Array, lane: Array) -> GroupSum:
            wardens, inside = self.groups[row].T, member[row].T
            return GroupSum(
                self.model, jamming[:, wardens, lane] * inside, gains[hop][:, wardens, lane] * inside, inside
            )

        for hop in range(len(gains)):
            gain = group_sums(self.groups, together[hop])
            binding = (sigma / gain).argmin(0)
            power[hop] = highest_power(sums(hop, binding, lanes), self.epsilon)
            # A log-concave density is at most 1 / sigma, so 1 - xi <= power * gain / sigma.
            doubtful = power[hop] * gain > self.epsilon * sure_sigma
            doubtful[binding, lanes] = False
            row, lane = np.nonzero(doubtful)
            seen = best_test(sums(hop, row, lane), power[hop, lane])[0] > self.epsilon * self._MARGIN
            row, lane = row[seen], lane[seen]
            lower = highest_power(sums(hop, row, lane), self.epsilon)
            np.minimum.at(power[hop], lane, lower)
            binds = lower == power[hop, lane]
            binding[lane[binds]] = row[binds]
            group.append(binding)
        # The inversion takes each warden's symbols as its own, and those of redrawn jammers as constant envelopes.
        margin = self._MARGIN * (self.model.envelope_allowance if self.model.redraw or self.groups.shape[1] > 1 else 1)
        return Limits(power[:, spread] * margin, np.stack(group)[:, spread], alone[..., spread])

    def threshold(self, jamming: Array, signal: Array, member: Array) -> Array:
        (jamming, signal, member), spread = distinct_lanes(jamming * member, signal * member, member)
        law = GroupSum(self.model, jamming, signal, member)
        return np.asarray(best_test(law, np.ones(signal.shape[-1]))[1][spread])
