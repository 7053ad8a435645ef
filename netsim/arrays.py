"""Lane arrays.

Inside the simulator the lane is the last axis, so that loops over lanes run on contiguous memory.
Users' parts get transposed views, with one row a lane.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from netsim.errors import PartError

Array: TypeAlias = NDArray[Any]


def frozen(array: Array) -> Array:
    """A view that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def lanes_first(array: Array) -> Array:
    """A read-only view with the lane axis moved to the front."""
    return frozen(array.transpose(-1, *range(array.ndim - 1)))


def checked(value: object, shape: tuple[int, ...], part: object, method: str) -> Array:
    """What a part's method returned, as floats; refused unless it has this shape and no NaN."""
    return checked_as_given(value, shape, part, method).astype(np.float64, copy=False)


def checked_as_given(value: object, shape: tuple[int, ...], part: object, method: str) -> Array:
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        got = f"{type(value).__name__} that does not hold real numbers"
    elif array.shape != shape:
        got = f"shape {array.shape}"
    elif array.dtype.kind == "f" and array.size and math.isnan(array.min()):
        got = "NaN"
    else:
        return array
    raise PartError(f"{type(part).__name__}.{method} returned {got}; expected an array of shape {shape} with no NaN.")


def keep_freed_memory() -> None:
    """Stop glibc from handing each step's scratch arrays back to the system, only to fault them in again.

    It raises its thresholds for that to the size of the largest block freed so far, up to 32 MiB.
    """
    np.empty(31 * 2**20, np.uint8)


def in_order_sum(rows: Array) -> Array:
    """The sum over the first axis, row by row, so that neither rows of zeros nor the lane count change a bit."""
    total = rows[0].copy() if len(rows) else np.zeros(rows.shape[1:])
    for row in rows[1:]:
        total += row
    return np.asarray(total)


def constant(array: Array) -> Array:
    """A copy that can never change."""
    copied = np.array(array)
    copied.flags.writeable = False
    return copied
