"""Jammers that draw their power afresh in each hop, evenly in dB over a range below the plan's."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netsim.arrays import Array
from netsim.numerics.units import from_db


@dataclass(frozen=True)
class Redraw:
    """The law of the factor on a jammer's power. With a range of 0 the factor is 1.

    In a list of all who give cover, the first `steady_rows` are interferers, which never redraw.
    """

    range_db: float = 0.0
    steady_rows: int = 0

    def scaled(self, jamming: Array, factor: float, steady_factor: float = 1.0) -> Array:
        """Powers with a row for each who gives cover, times a factor where they redraw and another where they do not."""
        if factor == steady_factor == 1:
            return jamming
        factors = np.where(np.arange(len(jamming)) < self.steady_rows, steady_factor, factor)
        return np.asarray(jamming * factors.reshape(-1, *[1] * (jamming.ndim - 1)))

    def factor(self, uniform: Array) -> Array:
        return from_db(-self.range_db * uniform)

    @property
    def least(self) -> float:
        return float(10 ** (-self.range_db / 10))

    @property
    def mean(self) -> float:
        return self._moment(1)

    @property
    def relative_variance(self) -> float:
        """Variance over the squared mean."""
        return self._moment(2) / self.mean**2 - 1

    @cached_property
    def quadrature(self) -> tuple[Array, Array]:
        """Factors and weights that average a transform over the draw."""
        nodes, weights = np.polynomial.legendre.leggauss(3 + math.ceil(self.range_db / 2.5) if self.range_db else 1)
        return self.factor((nodes + 1) / 2), weights / 2

    def _moment(self, order: int) -> float:
        span = order * self.range_db * math.log(10) / 10
        return -math.expm1(-span) / span if span else 1.0
