"""How far below the calculated budget the senders stay, for a warden that no calculation covers."""

import math
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
from pydantic import BaseModel, ConfigDict

from netsim.arrays import Array
from netsim.network.traits import Traits
from netsim.numerics.kernel import kernel
from netsim.numerics.units import from_db

_DB_FOR_A_STRANGE_PLAN = 2.0  # For each dB by which its features lie beyond those that were probed.


class Backoff(BaseModel):
    """A function of a plan's traits: a plane, plus a bump around each of some typical plans, plus one shift for all.

    It never goes beyond the level that is safe against every test, and a plan unlike any that was probed falls to it.

    Attributes:
        matched: whether every hop is first lowered to the SINR of the weakest.
        centres_db, radius_db: the features of the typical plans, and how far from them any probed plan lay.
        coefficients: of the columns of `basis`.
        least_db: 0; or below it where the calculated budget is only a start.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    matched: bool
    centres_db: tuple[tuple[float, ...], ...]
    radius_db: float
    coefficients: tuple[float, ...]
    least_db: float
    window_slots: int
    shift_db: float = 0.0

    def power_mw(self, traits: Traits, cap_mw: float) -> Array:
        """(hops, lanes)"""
        return np.asarray(np.minimum(traits.base_mw * from_db(-self.db(traits)), cap_mw))

    def db(self, traits: Traits) -> Array:
        basis, distance_db = self.basis(traits.features_db)
        strange_db = _DB_FOR_A_STRANGE_PLAN * np.maximum(distance_db - self.radius_db, 0)
        fitted_db = _combined(np.array(self.coefficients), basis) + strange_db + self.shift_db
        return np.asarray(np.maximum(np.minimum(fitted_db, safe_db(traits, self.window_slots)), self.least_db))

    def basis(self, features_db: Array) -> tuple[Array, Array]:
        """(columns, lanes): 1, the features, and bumps that sum to 1. And the least distance to a centre."""
        return _basis(np.ascontiguousarray(features_db), np.array(self.centres_db))


def backed_off_mw(backoffs: Sequence[Backoff], traits: Callable[[bool], Traits], cap_mw: float) -> Array:
    """(hops, lanes) the lowest power that any of them allows, given the traits with the hops matched or not."""
    known = {matched: traits(matched) for matched in {backoff.matched for backoff in backoffs}}
    return reduce(np.minimum, (backoff.power_mw(known[backoff.matched], cap_mw) for backoff in backoffs))


def safe_db(traits: Traits, window_slots: int) -> Array:
    """Relative entropy adds up over a window, and grows as the square of the power."""
    return traits.safe_db + 5 * math.log10(window_slots)


@kernel
def _basis(features: Array, centres: Array) -> tuple[Array, Array]:
    count, lanes = features.shape
    basis, nearest, total = np.zeros((1 + count + len(centres), lanes)), np.full(lanes, np.inf), np.zeros(lanes)
    basis[0] = 1
    for feature in range(count):
        basis[1 + feature] = features[feature] - centres[0, feature]
    for centre in range(len(centres)):
        bump = basis[1 + count + centre]
        for feature in range(count):
            own, middle = features[feature], centres[centre, feature]
            for lane in range(lanes):
                bump[lane] += (own[lane] - middle) * (own[lane] - middle)
        for lane in range(lanes):
            nearest[lane] = min(nearest[lane], bump[lane])
            inverse = 1 / (bump[lane] + 0.25)
            bump[lane] = inverse * inverse * inverse
            total[lane] += bump[lane]
    for centre in range(len(centres)):
        basis[1 + count + centre] /= total
    return basis, np.sqrt(nearest)


@kernel
def _combined(coefficients: Array, basis: Array) -> Array:
    """A matrix product would round differently for different lane counts."""
    total = np.zeros(basis.shape[1])
    for row in range(len(basis)):
        own, coefficient = basis[row], coefficients[row]
        for lane in range(len(total)):
            total[lane] += coefficient * own[lane]
    return total
