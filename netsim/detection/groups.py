"""The groups of wardens that may pool their energies."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from netsim.arrays import Array
from netsim.errors import InputError
from netsim.numerics.kernel import kernel
from netsim.scenario import limits


def list_groups(wardens: int, colluding: int, coalitions: Iterable[Sequence[int]] | None = None) -> Array:
    """Every group of at most `colluding` wardens within a coalition, smallest first, singles included.

    Returns:
        (groups, colluding) warden numbers, padded with -1. Row w is warden w alone.
    """
    found: set[tuple[int, ...]] = {(warden,) for warden in range(wardens)}
    for coalition in [range(wardens)] if coalitions is None else coalitions:
        for size in range(2, colluding + 1):
            for group in combinations(sorted(set(coalition)), size):
                found.add(group)
                if len(found) > limits.GROUPS:
                    raise InputError(
                        f"wardens.colluding = {colluding}: {wardens} wardens form more than {limits.GROUPS} "
                        "groups. Lower it, or list who may collude, in small sets, in wardens.coalitions."
                    )
    table = np.full((len(found), colluding), -1, np.int32)
    for row, group in enumerate(sorted(found, key=lambda group: (len(group), group))):
        table[row, : len(group)] = group
    return table


def larger_groups(groups: Array, wardens: int) -> Array:
    """(groups, wardens): the row of each group with one more warden, or -1 if they may not pool."""
    rows = {frozenset(group) - {-1}: row for row, group in enumerate(groups.tolist())}
    table = np.full((len(groups), wardens), -1, np.int32)
    for group, row in rows.items():
        for warden in group if len(group) > 1 else ():
            table[rows[group - {warden}], warden] = row
    return table


def group_sums(groups: Array, values: Array) -> Array:
    """(groups, ...) sums of the (wardens, ...) values over each group."""
    padded = np.concatenate([values, np.zeros_like(values[:1])])
    return np.asarray(sum(padded[column] for column in groups.T))


@kernel
def best_groups(groups: Array, merit: Array) -> Array:
    """(lanes,) the row of the group with the largest sum of the (wardens, lanes) merit. The first wins a tie."""
    lanes = merit.shape[1]
    best, highest, total = np.zeros(lanes, np.int64), np.full(lanes, -np.inf), np.empty(lanes)
    for row in range(len(groups)):
        total.fill(0.0)
        for warden in groups[row]:
            own = merit[warden]
            for lane in range(lanes if warden >= 0 else 0):
                total[lane] += own[lane]
        for lane in range(lanes):
            best[lane] = row if total[lane] > highest[lane] else best[lane]
            highest[lane] = max(total[lane], highest[lane])
    return best
