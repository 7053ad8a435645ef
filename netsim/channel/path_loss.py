"""Path loss: a link's mean gain, from where its ends are."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from netsim.arrays import Array, checked
from netsim.errors import PartError
from netsim.numerics.kernel import BLOCK, inlined, kernel
from netsim.numerics.picking import as_rows
from netsim.numerics.units import from_db, to_db
from netsim.scenario.sections import Channel
from netsim.scenario.values import lower_case

_LIGHT_M_S = 299_792_458.0
# a and b of the chance of a line of sight, and the mean excess loss in dB with one and without.
_ENVIRONMENTS = {
    "suburban": (4.88, 0.43, 0.1, 21.0),
    "urban": (9.61, 0.16, 1.0, 20.0),
    "dense-urban": (12.08, 0.11, 1.6, 23.0),
    "high-rise": (27.23, 0.08, 2.3, 34.0),
}


class Ends(NamedTuple):
    """Links among (nodes, 3, lanes) positions. `a` and `b` are node numbers as `as_rows` gives them."""

    positions: Array
    a: Array
    b: Array
    further_m: float = 0.0  # By how much b is taken to be further from a, or nearer.


class PathLoss(ABC):
    """The mean loss of a link, the same both ways. A plain function of the two positions serves as well."""

    is_radial: bool = False
    """Set to True if, at given heights, the loss depends on the distance alone and rises with it: no wall, no beam."""

    @abstractmethod
    def loss_db(self, a_m: Array, b_m: Array) -> Array:
        """(links,) from the (links, 3) positions of the two ends."""

    def under(self, channel: Channel) -> "PathLoss":
        """With any constants that it takes from the scenario's `[channel]`."""
        return self

    def gain(self, ends: Ends) -> Array:
        """(rows, lanes), linear."""
        lanes = np.arange(ends.positions.shape[-1])
        a_m, b_m = (ends.positions[node, :, lanes] for node in np.broadcast_arrays(ends.a, ends.b, lanes)[:2])
        if ends.further_m:
            level_m = b_m[..., :2] - a_m[..., :2]
            level_m[..., 0] += 1e-9 * ~level_m.any(axis=-1)
            stretch = np.maximum(1 + ends.further_m / np.linalg.norm(level_m, axis=-1, keepdims=True), 0)
            b_m[..., :2] = a_m[..., :2] + level_m * stretch
        shape, apart = a_m.shape[:-1], (a_m != b_m).any(axis=-1)
        b_m[..., 2] += ~apart  # A node's link to itself is never used, but its loss must be a number.
        loss_db = checked(self.loss_db(a_m.reshape(-1, 3), b_m.reshape(-1, 3)), (apart.size,), self, "loss_db")
        if loss_db.min(initial=0) < -100:
            raise PartError(
                f"{type(self).__name__}.loss_db returned {loss_db.min():.3g}. Return a loss in dB, which is positive."
            )
        return from_db(-np.minimum(loss_db, 400).reshape(shape))


@dataclass(frozen=True)
class LogDistance(PathLoss):
    """reference_loss_db + 10 exponent log10(max(distance, 1 m)).

    Args:
        exponent, reference_loss_db: Default: channel.path_loss_exponent and channel.reference_loss_db.
    """

    exponent: Annotated[float, Field(ge=0, le=10, strict=True)] | None = None
    reference_loss_db: Annotated[float, Field(ge=0, le=200, strict=True)] | None = None
    is_radial = True

    def under(self, channel: Channel) -> "LogDistance":
        exponent = channel.path_loss_exponent if self.exponent is None else self.exponent
        return LogDistance(
            exponent, channel.reference_loss_db if self.reference_loss_db is None else self.reference_loss_db
        )

    def loss_db(self, a_m: Array, b_m: Array) -> Array:
        return -to_db(self.gain(Ends(np.array([a_m.T, b_m.T], float), *as_rows(0, 1, len(a_m))[:2]))[0])

    def gain(self, ends: Ends) -> Array:
        assert self.exponent is not None and self.reference_loss_db is not None
        at_1_m = float(from_db(-self.reference_loss_db))
        if self.exponent in (2, 3, 4):  # The usual ones need no logarithm.
            return _power_law(*ends, int(self.exponent), at_1_m)
        gain = _power_law(*ends, 2, 1.0)
        np.log(gain, out=gain)
        gain *= self.exponent / 2
        np.exp(gain, out=gain)
        gain *= at_1_m
        return gain


@dataclass(frozen=True)
class AirToGround(PathLoss):
    """Free space, plus an excess loss that falls as a line of sight becomes likelier with the elevation angle.

    With the angle t in degrees, that chance is p = 1 / (1 + a exp(-b (t - a))), and the excess is p times that of a line
    of sight plus 1 - p times that of none, in dB (Al-Hourani, Kandeepan and Lardner, 2014).
    """

    environment: Annotated[Literal["suburban", "urban", "dense-urban", "high-rise"], BeforeValidator(lower_case)] = (
        "urban"
    )
    frequency_hz: Annotated[float, Field(ge=1e7, le=1e12, strict=True)] = 2e9
    is_radial = True

    def loss_db(self, a_m: Array, b_m: Array) -> Array:
        a, b, in_sight_db, out_of_sight_db = _ENVIRONMENTS[self.environment]
        step_m = np.abs(a_m - b_m)
        level_m = np.hypot(step_m[:, 0], step_m[:, 1])
        in_sight = 1 / (1 + a * np.exp(-b * (np.degrees(np.arctan2(step_m[:, 2], level_m)) - a)))
        distance_m = np.maximum(np.hypot(level_m, step_m[:, 2]), 1)
        free_db = 20 * np.log10(4 * np.pi * self.frequency_hz / _LIGHT_M_S * distance_m)
        return np.asarray(free_db + out_of_sight_db + in_sight * (in_sight_db - out_of_sight_db))


def from_function(function: Callable[[Array, Array], Array]) -> PathLoss:
    """Under the function's own name, which errors then give."""
    name = getattr(function, "__name__", type(function).__name__)
    law: PathLoss = type(name, (PathLoss,), {"loss_db": staticmethod(function), "__module__": "__main__"})()
    return law


def check_path_loss(law: PathLoss) -> None:
    """On links from metres to kilometres long: that it is the same both ways, and radial if it says so."""
    rng, name = np.random.default_rng(0), type(law).__name__
    positions = rng.uniform([[-1], [-1], [0]], [[1.0], [1.0], [0.3]], (2, 3, 4096)) * np.geomspace(3, 1e4, 4096)
    first, second = np.zeros((1, 1), np.uint32), np.ones((1, 1), np.uint32)
    if len(inspect.signature(law.loss_db).parameters) < 2:
        raise PartError(f"{name} must take two arrays: the positions of the links' two ends.")
    gain = law.gain(Ends(positions, first, second))
    if not np.allclose(gain, law.gain(Ends(positions, second, first)), 1e-6, 0):
        raise PartError(f"{name} gives another loss when the two ends are swapped. A link is the same both ways.")
    if np.ptp(gain) and 0.7 < gain.min() <= gain.max() <= 1:
        raise PartError(f"{name} gives next to no loss at any distance. Return a loss in dB, not a linear gain.")
    moved = positions.copy()
    moved[0, :2] = 0
    moved[1, 0] = np.hypot(*(positions[1, :2] - positions[0, :2]))
    moved[1, 1] = 0
    rises = (law.gain(Ends(positions, first, second, 1.0)) <= gain * (1 + 1e-9)).all()
    if law.is_radial and not (rises and np.allclose(gain, law.gain(Ends(moved, first, second)), 1e-6, 0)):
        raise PartError(
            f"{name} says is_radial = True, but its loss does not simply rise with the distance. Remove that line."
        )


@kernel
def _power_law(positions: Array, a: Array, b: Array, further_m: float, exponent: int, at_1_m: float) -> Array:
    """(rows, lanes) at_1_m / max(distance, 1 m)^exponent, for the fields of `Ends` and an exponent of 2, 3 or 4."""
    lanes = positions.shape[-1]
    out, squared = np.empty((len(a), lanes)), np.empty(BLOCK)
    for start in range(0, lanes, BLOCK):
        width = min(BLOCK, lanes - start)
        for row in range(len(a)):
            _distances_squared(squared[:width], positions, a[row], b[row], start)
            for i in range(width if further_m else 0):
                squared[i] = max(np.sqrt(squared[i]) + further_m, 0.0) ** 2
            gain = out[row, start:]
            for i in range(width):
                far = max(squared[i], 1.0)
                gain[i] = at_1_m / (far * (np.sqrt(far) if exponent == 3 else far if exponent == 4 else 1.0))
    return out


@inlined
def _distances_squared(out: Array, positions: Array, a: Array, b: Array, start: int) -> None:
    if len(a) == len(b) == 1:  # The same two nodes in every lane, so the loop runs as vectors.
        x0, y0, z0 = positions[a[0], 0, start:], positions[a[0], 1, start:], positions[a[0], 2, start:]
        x1, y1, z1 = positions[b[0], 0, start:], positions[b[0], 1, start:], positions[b[0], 2, start:]
        for i in range(len(out)):
            out[i] = _length_squared(x0[i] - x1[i], y0[i] - y1[i], z0[i] - z1[i])
    else:
        for i in range(len(out)):
            lane = np.uint32(start + i)
            here, there = positions[a[lane * (len(a) > 1)]], positions[b[lane * (len(b) > 1)]]
            x, y, z = here[0, lane] - there[0, lane], here[1, lane] - there[1, lane], here[2, lane] - there[2, lane]
            out[i] = _length_squared(x, y, z)


@inlined
def _length_squared(x: float, y: float, z: float) -> float:
    return x * x + y * y + z * z
