"""Each lane picks its own nodes. These loops do what `np.take_along_axis` does, several times faster."""

import numpy as np

from netsim.arrays import Array
from netsim.numerics.kernel import kernel


@kernel
def pick_rows(table: Array, rows: Array) -> Array:
    """out[r, c, lane] = table[rows[r, lane], c, lane]"""
    _, columns, lanes = table.shape
    out = np.empty((len(rows), columns, lanes), table.dtype)
    for r in range(len(rows)):
        for c in range(columns):
            for lane in range(lanes):
                out[r, c, lane] = table[np.uint32(rows[r, lane]), c, lane]
    return out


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
    for r in range(len(rows)):
        for c in range(len(columns)):
            for i in range(len(lanes)):
                out[r, c, i] = table[np.uint32(rows[r, i]), np.uint32(columns[c, i]), np.uint32(lanes[i])]
    return out


def pick(table: Array, rows: Array) -> Array:
    """out[..., lane] = table[rows[..., lane], lane]"""
    if rows.shape[-1] != table.shape[-1]:  # The loops check no bounds.
        rows = np.broadcast_to(rows, (*rows.shape[:-1], table.shape[-1])).copy()
    return pick_columns(table[None], rows.reshape(-1, rows.shape[-1])).reshape(rows.shape)
