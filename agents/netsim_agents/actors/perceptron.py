"""Runs a trained network without torch."""

from collections.abc import Sequence

import numpy as np

from netsim.arrays import Array
from netsim.numerics.kernel import kernel

Layers = Sequence[tuple[Array, Array]]  # Each layer's (in, out) weights and (out,) biases.
_COLUMNS = 64


class Perceptron:
    """Two ReLU layers and a linear one: one network for all helpers, or one for each. It reads its first inputs only."""

    def __init__(self, copies: Sequence[Layers]) -> None:
        self.copies = copies
        self._arrays = [
            tuple(np.array(values.T, np.float32, order="C") for layer in layers for values in layer)
            for layers in copies
        ]

    def __call__(self, features: Array) -> Array:
        """From (helpers, features, lanes) to (helpers, outputs, lanes), before squashing."""
        if len(self._arrays) == 1:
            return _forward(features, *self._arrays[0])
        return np.concatenate(
            [_forward(own[None], *arrays) for own, arrays in zip(features, self._arrays, strict=True)]
        )


@kernel
def _forward(features: Array, w1: Array, b1: Array, w2: Array, b2: Array, w3: Array, b3: Array) -> Array:
    """Every matrix product has the same shape, so a lane gets the same bits whatever the number of lanes."""
    helpers, _, lanes = features.shape
    out, inputs = np.empty((helpers, len(w3), lanes), np.float32), np.zeros((w1.shape[1], _COLUMNS), np.float32)
    first, second = np.empty((len(w1), _COLUMNS), np.float32), np.empty((len(w2), _COLUMNS), np.float32)
    last, zero = np.empty(_COLUMNS, np.float32), np.float32(0)
    for start in range(0, helpers * lanes, _COLUMNS):
        stop, at = min(start + _COLUMNS, helpers * lanes), start
        while at < stop:
            helper, lane = divmod(at, lanes)
            run = min(lanes - lane, stop - at)
            for row in range(len(inputs)):
                given, taken = features[helper, row, lane:], inputs[row, at - start :]
                for i in range(run):
                    taken[i] = given[i]
            at += run
        np.dot(w1, inputs, first)
        for row in range(len(first)):
            for i in range(_COLUMNS):
                first[row, i] = max(first[row, i] + b1[row], zero)
        np.dot(w2, first, second)
        for output in range(len(w3)):
            last[:] = b3[output]
            for row in range(len(second)):
                weight, bias = w3[output, row], b2[row]
                for i in range(_COLUMNS):
                    last[i] += weight * max(second[row, i] + bias, zero)
            helper, lane = divmod(start, lanes)
            for i in range(stop - start):
                out[helper, output, lane] = last[i]
                helper, lane = (helper + 1, 0) if lane + 1 == lanes else (helper, lane + 1)
    return out
