"""Runs a trained network without torch."""

from collections.abc import Sequence

import numpy as np

from netsim.arrays import Array
from netsim.numerics.kernel import inlined, kernel

Layers = Sequence[tuple[Array, Array]]  # Each layer's (in, out) weights and (out,) biases.
_LANES = 512  # At a time. Shorter loops spend too much on starting.
_UNITS, _INPUTS = 8, 4  # A tile of weights that stays in registers.
_ZERO = np.float32(0)
_Four = tuple[float, float, float, float]


class Perceptron:
    """Two ReLU layers and a linear one: one network for all helpers, or one for each. It reads its first inputs only.

    Args:
        own: how many of the first inputs differ between helpers. The rest are then multiplied once for all.
    """

    def __init__(self, copies: Sequence[Layers], own: int | None = None) -> None:
        self._inputs, self._outputs = len(copies[0][0][0]), len(copies[0][-1][1])
        self._own = own or self._inputs
        self._arrays = [
            (
                _padded(w1[: self._own].T, _INPUTS),
                _padded(w1[self._own :].T, _INPUTS),
                *(_padded(values.T) for values in (b1, *second, *last)),
            )
            for (w1, b1), second, last in copies
        ]

    def __call__(self, own: Array, shared: Array | None = None) -> Array:
        """From (helpers, own, lanes) and (rest, lanes) to (helpers, outputs, lanes), before squashing.

        With no `shared`, each helper's rows go on with them.
        """
        if shared is None:
            own, shared = np.ascontiguousarray(own[:, : self._own]), np.ascontiguousarray(own[0, self._own :])
        shared = shared[: self._inputs - self._own]
        if own.shape[1] != self._own or len(shared) != self._inputs - self._own:  # The loops check no bounds.
            raise ValueError(f"expected {self._own} own features of {self._inputs}, not {own.shape} and {shared.shape}")
        if len(self._arrays) == 1:
            return _forward(own, shared, self._outputs, *self._arrays[0])
        each = zip(own, self._arrays, strict=True)
        return np.concatenate([_forward(rows[None], shared, self._outputs, *arrays) for rows, arrays in each])


def _padded(values: Array, inputs_a_tile: int = _UNITS) -> Array:
    """(units,) or (units, inputs), filled up with zeros to whole tiles."""
    lacking = [(0, -size % tile) for size, tile in zip(values.shape, (_UNITS, inputs_a_tile), strict=False)]
    return np.ascontiguousarray(np.pad(values, lacking), np.float32)


@inlined
def _add_product(weights: Array, inputs: Array, units: Array, columns: int) -> None:
    """units += weights @ inputs, for the first 8 rows of `weights` and `units`.

    A matrix library is slower at this size, and rounds a column by its place, so results would depend on the lane count.
    """
    u0, u1, u2, u3, u4, u5, u6, u7 = units[0], units[1], units[2], units[3], units[4], units[5], units[6], units[7]
    for k in range(0, weights.shape[1], _INPUTS):
        x0, x1, x2, x3 = inputs[k], inputs[k + 1], inputs[k + 2], inputs[k + 3]
        w0, w1, w2, w3 = _four(weights, 0, k), _four(weights, 1, k), _four(weights, 2, k), _four(weights, 3, k)
        w4, w5, w6, w7 = _four(weights, 4, k), _four(weights, 5, k), _four(weights, 6, k), _four(weights, 7, k)
        for i in range(columns):
            x = x0[i], x1[i], x2[i], x3[i]
            u0[i], u1[i] = _plus_dot(u0[i], w0, x), _plus_dot(u1[i], w1, x)
            u2[i], u3[i] = _plus_dot(u2[i], w2, x), _plus_dot(u3[i], w3, x)
            u4[i], u5[i] = _plus_dot(u4[i], w4, x), _plus_dot(u5[i], w5, x)
            u6[i], u7[i] = _plus_dot(u6[i], w6, x), _plus_dot(u7[i], w7, x)


@inlined
def _four(weights: Array, row: int, k: int) -> _Four:
    return weights[row, k], weights[row, k + 1], weights[row, k + 2], weights[row, k + 3]


@inlined
def _plus_dot(total: float, w: _Four, x: _Four) -> float:
    return total + w[0] * x[0] + w[1] * x[1] + w[2] * x[2] + w[3] * x[3]


@inlined
def _scratch(rows: int, width: int) -> Array:
    """Zeros that start on a cache line. numba's own arrays may start halfway, which splits every wide load in two."""
    values = np.zeros(rows * width + 16, np.float32)
    first = -np.int64(values.ctypes.data) % 64 // 4
    return values[first : first + rows * width].reshape(rows, width)


@inlined
def _copy(source: Array, first_row: int, rows: int, start: int, target: Array, columns: int) -> None:
    for row in range(rows):
        given, taken = source[first_row + row, start:], target[row]
        for i in range(columns):
            taken[i] = given[i]


@kernel
def _forward(
    own: Array,
    shared: Array,
    outputs: int,
    own_w1: Array,
    shared_w1: Array,
    b1: Array,
    w2: Array,
    b2: Array,
    w3: Array,
    b3: Array,
) -> Array:
    """Units are worked out 8 at a time, and used while they are still in the first-level cache."""
    helpers, own_inputs, lanes = own.shape
    out, width = np.empty((helpers, outputs, lanes), np.float32), min(_LANES, lanes)
    inputs, common = _scratch(own_w1.shape[1] + shared_w1.shape[1], width), _scratch(len(b1), width)
    first, second = _scratch(len(b1), width), _scratch(_UNITS, width)
    for start in range(0, lanes, width):
        columns = min(width, lanes - start)
        _copy(shared, 0, len(shared), start, inputs, columns)
        for unit in range(len(b1)):
            common[unit] = b1[unit]
        for unit in range(0, len(b1), _UNITS):
            _add_product(shared_w1[unit:], inputs, common[unit:], columns)
        for helper in range(helpers):
            _copy(own[helper], 0, own_inputs, start, inputs, columns)
            for unit in range(0, len(b1), _UNITS):
                _copy(common, unit, _UNITS, 0, first[unit:], columns)
                _add_product(own_w1[unit:], inputs, first[unit:], columns)
                flat = first[unit : unit + _UNITS].ravel()
                for i in range(len(flat)):
                    flat[i] = max(flat[i], _ZERO)
            for output in range(outputs):
                out[helper, output, start : start + columns] = b3[output]
            for unit in range(0, len(b2), _UNITS):
                for row in range(_UNITS):
                    second[row] = b2[unit + row]
                _add_product(w2[unit:], first, second, columns)
                for output in range(outputs):
                    last = out[helper, output, start : start + columns]
                    for row in range(_UNITS):
                        weight, hidden = w3[output, unit + row], second[row]
                        for i in range(columns):
                            last[i] += weight * max(hidden[i], _ZERO)
    return out
