"""Each lane picks its own nodes. These loops do what `np.take_along_axis` does, several times faster."""

import numpy as np
from numpy.typing import ArrayLike

from netsim.arrays import Array
from netsim.numerics.kernel import kernel


def pick_rows(table: Array, rows: Array) -> Array:
    """out[r, c, lane] = table[rows[r, lane], c, lane]"""
    pick_rows_into(out := np.empty((len(rows), *table.shape[1:]), table.dtype), table, rows)
    return out


@kernel
def pick_rows_into(out: Array, table: Array, rows: Array) -> None:
    _, columns, lanes = table.shape
    for r in range(len(rows)):
        for c in range(columns):
            for lane in range(lanes):
                out[r, c, lane] = table[np.uint32(rows[r, lane]), c, lane]


@kernel
def pick_columns(table: Array, columns: Array) -> Array:
    """out[r, c, lane] = table[r, columns[c, lane], lane]"""
    rows, _, lanes = table.shape
    out = np.empty((rows, len(columns), lanes), table.dtype)
    for r in range(rows):
        for c in range(len(columns)):
            for lane in range(lanes):
                out[r, c, lane] = table[r, np.uint32(columns[c, lane]), lane]
    return out


@kernel
def pick_pairs(table: Array, rows: Array, columns: Array, lanes: Array) -> Array:
    """out[r, c, i] = table[rows[r, i], columns[c, i], lanes[i]]"""
    out = np.empty((len(rows), len(columns), len(lanes)), table.dtype)
    flat, start = table.ravel(), np.empty(len(lanes), np.uint64)
    _, width, depth = table.shape
    for r in range(len(rows)):
        row = rows[r]
        for i in range(len(lanes)):
            start[i] = row[i] * width * depth + lanes[i]
        for c in range(len(columns)):
            column, picked = columns[c], out[r, c]
            for i in range(len(lanes)):
                picked[i] = flat[start[i] + np.uint64(column[i] * depth)]
    return out


def look_up(values: Array, numbers: Array) -> Array:
    """values[numbers], for numbers that are known to lie within them."""
    return _look_up(values, numbers.ravel()).reshape(numbers.shape)


@kernel
def _look_up(values: Array, numbers: Array) -> Array:
    out = np.empty(len(numbers), values.dtype)
    for i in range(len(numbers)):
        out[i] = values[np.uint32(numbers[i])]
    return out


def pick(table: Array, rows: Array) -> Array:
    """out[..., lane] = table[rows[..., lane], lane]"""
    if rows.shape[-1] != table.shape[-1]:  # The loops check no bounds.
        rows = np.broadcast_to(rows, (*rows.shape[:-1], table.shape[-1])).copy()
    return pick_columns(table[None], rows.reshape(-1, table.shape[-1])).reshape(rows.shape)


def as_rows(a: ArrayLike, b: ArrayLike, lanes: int) -> tuple[Array, Array, tuple[int, ...]]:
    """Two arrays of numbers that broadcast against each other and the lanes, as rows; and the shape that they make.

    A row has an entry for each lane, or just one if all lanes have the same.
    """
    first, second = np.asarray(a), np.asarray(b)
    leading = np.broadcast(first, second).shape[:-1]
    return _rows(first, leading), _rows(second, leading), (*leading, lanes)


def _rows(numbers: Array, leading: tuple[int, ...]) -> Array:
    width = numbers.shape[-1] if numbers.ndim else 1
    if numbers.dtype == np.uint32 and numbers.shape[:-1] == leading and numbers.flags.carray:
        return numbers.reshape(-1, width)
    rows = np.empty((*leading, width), np.uint32)
    rows[...] = numbers
    return rows.reshape(-1, width)
