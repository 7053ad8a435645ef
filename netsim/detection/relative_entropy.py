"""The budget that holds against any test at all.

With Gaussian signals, a group of wardens that knows the fading and shares its samples sees in one hop

    A = S* (I + sum over cover of g g*)^-1 S,       S and g the amplitudes at the group, over the noise,

where S has a column for each flow. The relative entropy between silence and sending is D = N times the sum over A's
eigenvalues x of ln(1 + x) - x / (1 + x). Take the best group for each fading, the mean over the fading, and the sum over
hops and slots. If that is at most 2 epsilon^2, then by Pinsker's inequality every test has P_FA + P_MD >= 1 - epsilon.
Everything here bounds that sum from above.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from netsim.arrays import Array, in_order_sum
from netsim.detection.energy_sum import EnergyModel
from netsim.detection.groups import group_sums

_NODES, _MOST_STEPS, _MARGIN = 28, 60, 0.997


@dataclass(frozen=True)
class RelativeEntropy:
    """Powers are mean received powers over a warden's nominal noise, and lanes are the last axis.

    Attributes:
        moments: the fading's second and fourth.
        knows_fading_law: whether `model.fading` is the true law, so that cover can be integrated over it.
        least_noise: what a warden's noise may fall to.
    """

    model: EnergyModel
    groups: Array
    epsilon: float
    moments: tuple[float, float]
    knows_fading_law: bool
    least_noise: float

    def highest_scale(self, jamming: Sequence[Array], signal: Array, window_slots: int) -> Array:
        """(lanes,) the factor on the (hops, flows, wardens, lanes) signal at which D is a slot's share of the window."""
        allowed, snr = self._allowed(window_slots), self._root_mean_square_snr(signal)
        rank = np.minimum(signal.any(axis=2).sum(axis=1), self.groups.shape[1]).clip(1)

        def without_cover(scale: Array) -> tuple[Array, Array]:
            # Each term is concave in x^2, so their mean is at most its value at the eigenvalues' root mean square.
            x = scale * snr / np.sqrt(rank)
            return (rank * _divergence(x)).sum(axis=0), (rank * np.square(x / (1 + x))).sum(axis=0)

        scale = _rise_to(allowed, without_cover, self.scale_for_energies(signal, window_slots))
        # A group can null a jammer, so only single wardens are taken to be jammed.
        if self.groups.shape[1] == 1 and self.knows_fading_law:
            scale = np.maximum(scale, _rise_to(allowed, self._under_cover(jamming, signal), scale))
        return scale * _MARGIN

    def scale_for_energies(self, signal: Array, window_slots: int) -> Array:
        """The same by D <= N x^2 / 2 and with no cover, which also holds for the energies of constant envelopes."""
        return np.asarray(
            np.sqrt(2 * self._allowed(window_slots) / np.square(self._root_mean_square_snr(signal)).sum(axis=0))
        )

    def _allowed(self, window_slots: int) -> float:
        return 2 * self.epsilon**2 / (window_slots * self.model.radiometer.samples)

    def _root_mean_square_snr(self, signal: Array) -> Array:
        """(hops, lanes) at least the root of the mean sum of x^2 of the loudest group, which is picked after the fading.

        With a[f, w] the mean power of flow f at warden w, t[w] its sum over flows, and independent phases,

            E[sum of x^2] = sum of t^2 + (second - 1) sum of a^2 + sum over f and w != v of a[f, w] a[f, v].
        """
        (second, fourth), most = self.moments, self.groups.shape[1]
        power = signal.transpose(1, 2, 0, 3) / self.least_noise
        at_wardens = in_order_sum(power)
        total = in_order_sum(at_wardens) + 1e-150
        squares = np.square(at_wardens / total)
        each = in_order_sum(np.square(power / total).reshape(-1, *total.shape))
        flows = in_order_sum(np.square(in_order_sum(power.swapaxes(0, 1)) / total))
        by_warden = in_order_sum(squares) + (second - 1) * each
        bound = by_warden + flows - each
        if second == 1:  # The sum of x^2 is at most the square of A's trace.
            return np.asarray(np.minimum(total * np.sqrt(bound), group_sums(self.groups, at_wardens).max(axis=0)))
        # By Hölder's inequality, a sum of m terms is at most m^(1 - 1/p) times the p-norm of all of them.
        by_norms = np.minimum(most * by_warden, most**1.5 * np.sqrt(fourth * in_order_sum(np.square(squares))))
        return np.asarray(total * np.sqrt(np.minimum(bound, by_norms)))

    def _under_cover(self, jamming: Sequence[Array], signal: Array) -> Callable[[Array], tuple[Array, Array]]:
        """With Y the faded jamming and S the faded signal, a single warden has

        E[D] / N = integral over ln t of exp(-t) E[exp(-t Y)] E[1 - (1 + t S) exp(-t S)].
        """
        (m, alpha, beta), weights, nodes = self.model.fading.shape, [], []
        for at_wardens in jamming:
            power = at_wardens.reshape(len(at_wardens), 1, signal[0, 0].size) / self.least_noise
            step = np.log(5000 * (1 + power.sum(axis=(0, 1))))[:, None] / (_NODES - 1)
            t = 15 * np.exp(-step * np.arange(_NODES))
            trapezoid = step * (1 + 100 * np.exp(-(np.pi**2) / step))  # With a bound on that rule's error.
            weights.append(trapezoid * np.exp(self.model.log_laplace_jamming(t + 0j, power).real - t))
            nodes.append(t)
        weight, t = (np.reshape(parts, (*signal[:, 0].shape, _NODES)) for parts in (weights, nodes))
        by_flow = [t * (own[..., None] / self.least_noise) for own in signal.swapaxes(0, 1)]

        def divergence(scale: Array) -> tuple[Array, Array]:
            log_mean, first, second, mean, squares = np.zeros((5, *t.shape))
            for own in by_flow:
                x = own * scale[:, None]
                r = 1 / (1 + alpha * x)
                u, v = alpha * x * r, beta * x * r
                log_mean, first = log_mean - m * np.log1p(alpha * x) - v, first + m * u + v * r
                second, mean, squares = second + u * (m * u + 2 * v * r), mean + x, squares + x * x
            small = (mean * mean + (self.moments[0] - 1) * squares) / 2  # The exact form cancels to nothing there.
            value = np.where(mean < 1e-4, small, -np.expm1(log_mean + np.log1p(first)))
            slope = np.exp(log_mean) * (first * first + second)
            each, rising = (weight * value).sum(axis=3), (weight * slope).sum(axis=3)
            if alpha:  # Which warden is best then depends on the fading, and the best is at most all together.
                return each.sum(axis=(0, 1)), rising.sum(axis=(0, 1))
            best = each.argmax(axis=1)[:, None]
            return each.max(axis=1).sum(axis=0), np.take_along_axis(rising, best, 1).sum(axis=(0, 1))

        return divergence


def _divergence(x: Array) -> Array:
    """ln(1 + x) - x / (1 + x)"""
    return np.asarray(np.where(x < 1e-4, x * x / 2, np.log1p(x) - x / (1 + x)))


def _rise_to(allowed: float, divergence: Callable[[Array], tuple[Array, Array]], scale: Array) -> Array:
    """Newton's method on the logarithms. `divergence` gives its value and its derivative by ln(scale)."""
    moving = np.ones(len(scale), bool)
    for _ in range(_MOST_STEPS):
        value, rising = (np.maximum(part, 1e-300) for part in divergence(scale))
        step = (np.log(allowed / value) / np.maximum(rising / value, 0.05)).clip(-8, 8) * moving
        scale, moving = np.asarray(scale * np.exp(step)), np.abs(step) > 0.01
        if not moving.any():
            return scale
    raise ArithmeticError("the covert budget did not converge")
