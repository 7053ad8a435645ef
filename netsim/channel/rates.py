"""What a hop carries at a given SINR."""

import math
from abc import ABC, abstractmethod
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy import special

from netsim.arrays import Array


class RateModel(ABC):
    """The rate must not fall as the SINR rises. SINRs are linear, and N is the samples in a hop."""

    @abstractmethod
    def rate(self, sinr: Array, samples: int) -> Array:
        """bit/s/Hz of a hop that decodes."""

    def least_sinr(self, samples: int) -> float:
        """Below this a hop fails, even if it is above `radio.sinr_threshold_db`."""
        return 0.0


class Shannon(RateModel):
    """log2(1 + SINR), as in the paper."""

    def rate(self, sinr: Array, samples: int) -> Array:
        return np.asarray(np.log2(1 + sinr))


class FiniteBlocklength(RateModel):
    """The normal approximation at N samples and a block error rate.

    log2(1 + SINR) - sqrt((1 - (1 + SINR)^-2) / N) Q^-1(block_error_rate) / ln 2
    """

    def __init__(self, block_error_rate: Annotated[float, Field(ge=1e-15, lt=0.5)] = 1e-3) -> None:
        self._penalty = -float(special.ndtri(block_error_rate)) / math.log(2)

    def rate(self, sinr: Array, samples: int) -> Array:
        dispersion = -np.expm1(-2 * np.log1p(sinr))
        return np.asarray(np.maximum(np.log1p(sinr) / math.log(2) - np.sqrt(dispersion / samples) * self._penalty, 0))

    def least_sinr(self, samples: int) -> float:
        """Where the rate leaves 0, to a hundredth of a dB."""
        sinr = 10 ** (np.arange(-20_000, 5_000) / 1000)
        return float(sinr[np.flatnonzero(self.rate(sinr, samples) == 0).max(initial=-1) + 1])


class FixedRate(RateModel):
    """Every packet has one rate, and a hop fails if its capacity is lower."""

    def __init__(self, rate_bps_hz: Annotated[float, Field(gt=0, le=60)] = 0.5) -> None:
        self.rate_bps_hz = rate_bps_hz

    def rate(self, sinr: Array, samples: int) -> Array:
        return np.full(np.shape(sinr), self.rate_bps_hz)

    def least_sinr(self, samples: int) -> float:
        return float(2**self.rate_bps_hz - 1)
