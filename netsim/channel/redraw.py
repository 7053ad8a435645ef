"""Jammers that draw their power afresh in each hop: evenly in dB over a range below the plan's, or evenly in mW."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from netsim.arrays import Array
from netsim.numerics.units import from_db

_gauss_legendre = cache(np.polynomial.legendre.leggauss)


@dataclass(frozen=True)
class Redraw:
    """The law of the factor on a jammer's power. With no range, and not uniform, the factor is 1.

    In a list of all who give cover, the first `steady_rows` are interferers, which never redraw.
    """

    range_db: float = 0.0
    uniform: bool = False
    steady_rows: int = 0

    def __bool__(self) -> bool:
        return self.uniform or self.range_db > 0

    def factor(self, uniform: Array) -> Array:
        return uniform if self.uniform else from_db(-self.range_db * uniform)

    def scaled(self, jamming: Array, factor: float, steady_factor: float = 1.0) -> Array:
        """Powers with a row for each who gives cover, times a factor where they redraw and another where they do not."""
        if factor == steady_factor == 1:
            return jamming
        factors = np.where(np.arange(len(jamming)) < self.steady_rows, steady_factor, factor)
        return np.asarray(jamming * factors.reshape(-1, *[1] * (jamming.ndim - 1)))

    @property
    def least(self) -> float:
        return 0.0 if self.uniform else float(10 ** (-self.range_db / 10))

    @property
    def mean(self) -> float:
        return self._moment(1)

    @property
    def relative_variance(self) -> float:
        """Variance over the squared mean."""
        return self._moment(2) / self.mean**2 - 1

    def quadrature(self, nodes_a_neper: float, negligible: float) -> tuple[Array, Array]:
        """Rising factors and weights that average a function which is smooth in the factor's logarithm.

        A uniform factor is taken never to lie below `negligible`.
        """
        if not self:
            return np.ones(1), np.ones(1)
        depth = -math.log(negligible) if self.uniform else self.range_db * math.log(10) / 10
        nodes, weights = _gauss_legendre(math.ceil(1 + nodes_a_neper * (depth + 1)))
        below = (1 - nodes) / 2
        if self.uniform:  # Most of the weight lies near 1, so most of the nodes do.
            weights, below = weights * below * np.exp(-depth * below**2), below**2
        return np.exp(-depth * below), weights / weights.sum()

    def _moment(self, order: int) -> float:
        if self.uniform:
            return 1 / (1 + order)
        span = order * self.range_db * math.log(10) / 10
        return -math.expm1(-span) / span if span else 1.0
