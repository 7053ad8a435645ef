"""Gaussian signals at wardens that collude. All hear the same symbols, so their energies are correlated.

Given the fading, the wardens' N samples have the covariance C = noise + sum over transmitters of a a*, with a the
complex amplitudes at the wardens. Their sample covariance is then complex Wishart: L T T* L* / N, where C = L L*, and T is
triangular with gamma variates squared on its diagonal and normals below (Bartlett's decomposition). It is drawn for all
wardens together, so that each has one reading whichever group it listens in.
"""

from collections.abc import Callable

import numpy as np

from netsim.arrays import Array
from netsim.caching import cached_property
from netsim.channel.links import Links, identity
from netsim.channel.nodes import Node
from netsim.numerics.gamma import gamma_from_normal
from netsim.numerics.kernel import kernel
from netsim.numerics.keyed import Stream
from netsim.scenario import Scenario

_SAMPLES_AT_ONCE = 2**18


def why_no_samples(scenario: Scenario) -> str:
    """Empty if the wardens' samples are Gaussian, as their covariance is drawn here."""
    if scenario.waveform != "gaussian":
        return 'need Gaussian signals. Set radio.waveform = "gaussian"'
    return "need Gaussian noise. Set channel.impulse_share = 0" if scenario.channel.impulse_share else ""


def samples_with(covariance: Array, count: int, random: Callable[[Array, slice], Stream]) -> Array:
    """(lanes, listeners, count) Gaussian samples, given that they have this (lanes, listeners, listeners) covariance.

    They are its root times orthonormal rows, all directions of which are equally likely.

    Args:
        random: the draws for some lanes, with a row for each of the given numbers.
    """
    lanes, listeners, _ = covariance.shape
    samples, rank = np.empty((lanes, listeners, count), complex), min(listeners, count)
    for start in range(0, lanes, step := max(_SAMPLES_AT_ONCE // (rank * count), 1)):
        part = slice(start, start + step)
        real, imaginary = random(np.arange(rank * count)[:, None], part).normal_pair()
        basis, triangle = np.linalg.qr((real + 1j * imaginary).T.reshape(-1, count, rank))
        basis *= np.sign(np.diagonal(triangle, axis1=1, axis2=2).real)[:, None]
        power, direction = np.linalg.eigh(covariance[part])
        root = direction[..., -rank:] * np.sqrt(count * np.maximum(power[:, None, -rank:], 0))
        samples[part] = root @ basis.swapaxes(1, 2)
    return samples


class SharedSymbols:
    """One slot at every warden."""

    def __init__(self, links: Links) -> None:
        channel = links.channel
        self._links = links
        self._wardens = np.arange(channel.wardens)[:, None].repeat(links.layout.lanes, axis=1)
        self._nodes = np.arange(channel.first_warden, len(channel.names))[:, None]
        self._amplitudes: dict[int, tuple[Array, Node]] = {}
        self._triangles: dict[int, tuple[Array, Array, Array]] = {}

    def amplitude(self, node: Node) -> Array:
        """(2, rows, wardens, lanes) in-phase and quadrature gains, over the noise, from a transmission's nodes."""
        if (key := identity(node)) not in self._amplitudes:
            links = self._links
            rows = node if isinstance(node, int) else node.reshape(-1, node.shape[-1])
            each = rows if isinstance(rows, int) else rows[:, None]
            size = np.sqrt(links.layout.mean_gain_to_wardens(rows, self._wardens) * links.fade(each, self._nodes))
            angle = links.phase(each, self._nodes)
            self._amplitudes[key] = np.stack([size * np.cos(angle), size * np.sin(angle)]), node
        return self._amplitudes[key][0]

    def energy(self, hop: int, amplitudes: Array) -> Array:
        """(wardens, lanes) from the (2, transmitters, wardens, lanes) amplitudes of all that is on the air."""
        samples = self._links.channel.radiometer.samples
        return _energies(amplitudes, self._noise, *self._triangle(hop), samples, np.empty((0, 0, 0), complex))

    def covariance(self, hop: int, amplitudes: Array, warden: Array) -> Array:
        """(lanes, listeners, listeners) the sample covariance of the (listeners, lanes) wardens."""
        root = np.zeros((len(self._wardens), *self._wardens.shape), complex)
        samples = self._links.channel.radiometer.samples
        _energies(amplitudes, self._noise, *self._triangle(hop), samples, root)
        return _gram(root, warden, samples)

    @cached_property
    def _noise(self) -> Array:
        return np.broadcast_to(self._links.warden_noise(self._nodes), self._wardens.shape).astype(float, order="C")

    def _triangle(self, hop: int) -> tuple[Array, Array, Array]:
        if hop not in self._triangles:
            channel, draws = self._links.channel, self._links.draws
            keys, (row, column) = channel.keys_of(self._nodes), np.tril_indices(channel.wardens, -1)
            shapes = channel.radiometer.samples - np.arange(channel.wardens)
            normals = draws.stream(f"noise/{hop}", keys).normal()
            diagonal = [
                gamma_from_normal(own, float(shape)) if shape > 0 else 0 * own
                for own, shape in zip(normals, shapes, strict=True)
            ]
            self._triangles[hop] = (
                np.sqrt(diagonal),
                *draws.stream(f"symbols/{hop}", keys[row], keys[column]).normal_pair(),
            )
        return self._triangles[hop]


@kernel
def _energies(
    amplitudes: Array, noise: Array, diagonal: Array, below_re: Array, below_im: Array, samples: int, root: Array
) -> Array:
    """If `root` is not empty, it gets the (wardens, wardens, lanes) product L T."""
    _, transmitters, wardens, lanes = amplitudes.shape
    energy, block = np.zeros((wardens, lanes)), 64
    factor, new, turn = np.empty((2, wardens, wardens, block)), np.empty((2, wardens, block)), np.empty((3, block))
    for start in range(0, lanes, block):
        width = min(block, lanes - start)
        factor[:] = 0
        for k in range(wardens):
            factor[0, k, k, :width] = np.sqrt(noise[k, start : start + width])
        # L takes in one transmitter at a time, by rotations. Forming C first would round the noise away.
        for transmitter in range(transmitters):
            new[:, :, :width] = amplitudes[:, transmitter, :, start : start + width]
            for k in range(wardens):
                own, x, y, keep, real, imaginary = factor[0, k, k], new[0, k], new[1, k], turn[0], turn[1], turn[2]
                for i in range(width):
                    length = np.sqrt(own[i] * own[i] + x[i] * x[i] + y[i] * y[i])
                    keep[i], real[i], imaginary[i], own[i] = own[i] / length, x[i] / length, y[i] / length, length
                for w in range(k + 1, wardens):
                    a, b, x, y = factor[0, w, k], factor[1, w, k], new[0, w], new[1, w]
                    for i in range(width):
                        c, p, q, a0, b0, x0, y0 = keep[i], real[i], imaginary[i], a[i], b[i], x[i], y[i]
                        a[i], b[i] = c * a0 + p * x0 + q * y0, c * b0 + p * y0 - q * x0
                        x[i], y[i] = c * x0 - p * a0 + q * b0, c * y0 - p * b0 - q * a0
        for w in range(wardens):
            total, x, y = energy[w, start:], turn[0], turn[1]
            for column in range(min(w + 1, samples)):
                a, b, size = factor[0, w, column], factor[1, w, column], diagonal[column, start:]
                for i in range(width):
                    x[i], y[i] = a[i] * size[i], b[i] * size[i]
                for k in range(column + 1, w + 1):
                    entry = k * (k - 1) // 2 + column
                    a, b, p, q = factor[0, w, k], factor[1, w, k], below_re[entry, start:], below_im[entry, start:]
                    for i in range(width):
                        x[i] += (a[i] * p[i] - b[i] * q[i]) * 0.5**0.5
                        y[i] += (a[i] * q[i] + b[i] * p[i]) * 0.5**0.5
                for i in range(width):
                    total[i] += (x[i] * x[i] + y[i] * y[i]) / samples
                for i in range(width if len(root) else 0):
                    root[w, column, start + i] = complex(x[i], y[i])
    return energy


@kernel
def _gram(root: Array, warden: Array, samples: int) -> Array:
    listeners, lanes = warden.shape
    covariance = np.empty((lanes, listeners, listeners), np.complex128)
    for lane in range(lanes):
        for a in range(listeners):
            for b in range(a + 1):
                first, second, total = warden[a, lane], warden[b, lane], 0j
                for column in range(min(first, second) + 1):
                    total += root[first, column, lane] * root[second, column, lane].conjugate()
                covariance[lane, a, b], covariance[lane, b, a] = total / samples, total.conjugate() / samples
            covariance[lane, a, a] = covariance[lane, a, a].real
    return covariance
