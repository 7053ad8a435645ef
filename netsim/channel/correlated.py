"""Draws that are correlated from slot to slot, and still a function of their key alone.

The two normals are first-order Gauss-Markov processes. Independent anchors stand so far apart that their
correlation is negligible, and a slot between them is reached by drawing midpoints, each given its two
neighbours. So no state is kept, and slots can be folded, replayed and read late like any others.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from netsim.arrays import Array
from netsim.numerics.kernel import kernel
from netsim.numerics.keyed import Stream

_NEGLIGIBLE = 2e-3


def memory_slots(correlation: float) -> int:
    """The smallest power of two after which the correlation is negligible."""
    if correlation <= _NEGLIGIBLE:
        return 1
    return int(2 ** math.ceil(math.log2(math.log(_NEGLIGIBLE) / math.log(correlation))))


@dataclass(frozen=True)
class CorrelatedStream(Stream):
    correlation: float

    def named(self, name: str) -> "CorrelatedStream":
        return replace(self, name=f"{self.name}/{name}")

    def normal_pair(self) -> tuple[Array, Array]:
        slot, span = self.draws.slot, memory_slots(self.correlation)
        start = slot & ~np.uint32(span - 1)
        left, right = self._independent(start), self._independent(start + np.uint32(span))
        while span > 1:
            span //= 2
            near = self.correlation**span
            middle = (slot & ~np.uint32(2 * span - 1)) | np.uint32(span)
            weights = near / (1 + near**2), math.sqrt((1 - near**2) / (1 + near**2))
            for ends in zip(left, right, self._independent(middle), strict=True):
                low, high, fresh = (values.reshape(-1, len(slot)) for values in ends)
                _halve(low, high, fresh, slot >= middle, *weights)
        return left

    def uniform(self) -> Array:
        first: Array = self.uniform_pair()[0]
        return first

    def uniform_pair(self) -> Array:
        """The Box-Muller transform backwards, so that every sampler follows the same complex amplitude."""
        x, y = self.normal_pair()
        return np.stack([np.exp(-(x * x + y * y) / 2), np.arctan2(y, x) / (2 * np.pi) % 1]).clip(2.0**-33, 1 - 2.0**-33)

    def exponential(self) -> Array:
        x, y = self.normal_pair()
        return np.asarray((x * x + y * y) / 2)

    def _independent(self, slot: Array) -> tuple[Array, Array]:
        return self.draws.at_slot(slot).stream(self.name, self.node, self.other).normal_pair()


@kernel
def _halve(left: Array, right: Array, fresh: Array, upper: Array, mean_weight: float, spread: float) -> None:
    """Draw the midpoint, and keep the half in which each lane's slot lies."""
    for row in range(len(left)):
        low, high, noise = left[row], right[row], fresh[row]
        for lane in range(len(upper)):
            a, b = low[lane], high[lane]
            middle = mean_weight * (a + b) + spread * noise[lane]
            low[lane], high[lane] = (middle if upper[lane] else a), (b if upper[lane] else middle)
