"""Runs a trained network without torch."""

from collections.abc import Sequence

import numpy as np

from netsim.arrays import Array
from netsim.numerics.kernel import inlined, kernel

Layers = Sequence[tuple[Array, Array]]  # Each layer's (in, out) weights and (out,) biases.
_LANES = 1024  # At a time. Shorter loops spend too much on starting.
_ZERO = np.float32(0)


class Perceptron:
    """Two ReLU layers and a linear one: one network for all helpers, or one for each. It reads its first inputs only.

    Args:
        own: how many of the first inputs differ between helpers. The rest are then multiplied once for all.
    """

    def __init__(self, copies: Sequence[Layers], own: int | None = None) -> None:
        self._inputs, self._outputs = len(copies[0][0][0]), len(copies[0][-1][1])
        self._own = own or self._inputs
        self._arrays = [
            tuple(_padded(values.T) for values in (first[: self._own], first[self._own :], biases, *second, *last))
            for (first, biases), second, last in copies
        ]

    def __call__(self, features: Array) -> Array:
        """From (helpers, features, lanes) to (helpers, outputs, lanes), before squashing."""
        sizes = self._own, self._inputs, self._outputs
        if len(self._arrays) == 1:
            return _forward(features, sizes, *self._arrays[0])
        return np.concatenate(
            [_forward(own[None], sizes, *arrays) for own, arrays in zip(features, self._arrays, strict=True)]
        )


def _padded(values: Array) -> Array:
    """With zeros, to multiples of 4."""
    return np.ascontiguousarray(np.pad(values, [(0, -size % 4) for size in values.shape]), np.float32)


@inlined
def _add_product(weights: Array, inputs: Array, outputs: Array, columns: int) -> None:
    """outputs += weights @ inputs, in tiles of 4 by 4 weights that stay in registers.

    A matrix library is no faster at this size, and rounds a column by its place, so results would depend on the lane count.
    """
    for row in range(0, len(weights), 4):
        p, q, r, s = outputs[row], outputs[row + 1], outputs[row + 2], outputs[row + 3]
        for k in range(0, weights.shape[1], 4):
            x0, x1, x2, x3 = inputs[k], inputs[k + 1], inputs[k + 2], inputs[k + 3]
            (p0, p1, p2, p3), (q0, q1, q2, q3) = _four(weights, row, k), _four(weights, row + 1, k)
            (r0, r1, r2, r3), (s0, s1, s2, s3) = _four(weights, row + 2, k), _four(weights, row + 3, k)
            for i in range(columns):
                a, b, c, d = x0[i], x1[i], x2[i], x3[i]
                p[i] = p[i] + p0 * a + p1 * b + p2 * c + p3 * d
                q[i] = q[i] + q0 * a + q1 * b + q2 * c + q3 * d
                r[i] = r[i] + r0 * a + r1 * b + r2 * c + r3 * d
                s[i] = s[i] + s0 * a + s1 * b + s2 * c + s3 * d


@inlined
def _four(weights: Array, row: int, k: int) -> tuple[float, float, float, float]:
    return weights[row, k], weights[row, k + 1], weights[row, k + 2], weights[row, k + 3]


@inlined
def _copy(source: Array, first_row: int, rows: int, start: int, target: Array, columns: int) -> None:
    for row in range(rows):
        given, taken = source[first_row + row, start:], target[row]
        for i in range(columns):
            taken[i] = given[i]


@kernel
def _forward(
    features: Array,
    sizes: tuple[int, int, int],
    own: Array,
    shared: Array,
    b1: Array,
    w2: Array,
    b2: Array,
    w3: Array,
    b3: Array,
) -> Array:
    (helpers, _, lanes), (own_inputs, all_inputs, outputs) = features.shape, sizes
    out, width = np.empty((helpers, outputs, lanes), np.float32), min(_LANES, lanes)
    inputs, common = (
        np.zeros((own.shape[1] + shared.shape[1], width), np.float32),
        np.empty((len(b1), width), np.float32),
    )
    first, second = np.empty((len(b1), width), np.float32), np.empty((len(b2), width), np.float32)
    for start in range(0, lanes, width):
        columns = min(width, lanes - start)
        for row in range(len(b1)):
            common[row] = b1[row]
        _copy(features[0], own_inputs, all_inputs - own_inputs, start, inputs, columns)
        _add_product(shared, inputs, common, columns)
        for helper in range(helpers):
            _copy(features[helper], 0, own_inputs, start, inputs, columns)
            _copy(common, 0, len(b1), 0, first, columns)
            _add_product(own, inputs, first, columns)
            flat = first.ravel()
            for i in range(len(flat)):
                flat[i] = max(flat[i], _ZERO)
            for row in range(len(b2)):
                second[row] = b2[row]
            _add_product(w2, first, second, columns)
            for output in range(outputs):
                last = out[helper, output, start : start + columns]
                last[:] = b3[output]
                for row in range(len(second)):
                    weight, hidden = w3[output, row], second[row]
                    for i in range(columns):
                        last[i] += weight * max(hidden[i], _ZERO)
    return out
