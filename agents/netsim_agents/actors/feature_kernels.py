"""The loops behind the actors' features. Gains are over the receiver's noise; lanes are the last axis.

A warden's *need* on a hop is the spread of jamming that it must hear for that hop to reach an SINR of 1.
A helper's *cover* of a warden is the SINR that the slot could reach, as far as that warden goes, if only
this helper jammed: what it sends to the warden, over what that costs at the two receivers.
"""

import numpy as np

from netsim.arrays import Array
from netsim.numerics.kernel import inlined, kernel

SERVED_WARDENS = 2
POOLED = ("expected_use", "use", "use_squared", "use_at_worst", "use_saturated", "cover_at_worst", "reliance")
SERVED = tuple(f"warden{n + 1}_{name}" for n in range(SERVED_WARDENS) for name in ("advantage", "cover", "hop_balance"))
_POOLED_ROWS = len(POOLED)
_ONE, _TINY = np.float32(1), np.float32(1e-12)


@inlined
def _cover(gain: float, cost1: float, cost2: float, need1: float, need2: float, idle_cost: np.float32) -> np.float32:
    return np.float32(gain / ((cost1 + idle_cost) * need1 + (cost2 + idle_cost) * need2) + _TINY)


@kernel
def mean_cover(
    to_wardens: Array, cost: Array, may_jam: Array, need: Array, cap_mw: float, noise_spread: float
) -> tuple[Array, Array, Array]:
    """Each helper's cover of each warden at mean gains, and for each warden the best and the second best.

    Args:
        to_wardens: (helpers, wardens, lanes).
        cost: (2, helpers, lanes) gains to the two receivers.
        need: (2, wardens, lanes).
    """
    _, wardens, lanes = need.shape
    cover = np.empty_like(to_wardens)
    best, second = np.empty((wardens, lanes), np.float32), np.empty((wardens, lanes), np.float32)
    idle_cost, floor = np.float32(1 / cap_mw), np.float32(noise_spread)
    for warden in range(wardens):
        need1, need2, top, runner_up = need[0, warden], need[1, warden], best[warden], second[warden]
        for i in range(lanes):
            top[i] = runner_up[i] = floor / (need1[i] + need2[i])
        for helper in range(len(may_jam)):
            gain, free, own = to_wardens[helper, warden], may_jam[helper], cover[helper, warden]
            cost1, cost2 = cost[0, helper], cost[1, helper]
            for i in range(lanes):
                own[i] = _cover(gain[i] * free[i], cost1[i], cost2[i], need1[i], need2[i], idle_cost)
            for i in range(lanes):
                runner_up[i] = max(runner_up[i], min(top[i], own[i]))
                top[i] = max(top[i], own[i])
    return cover, best, second


@kernel
def rough_split(cover: Array, best: Array) -> tuple[Array, Array]:
    """Each helper's share of the interference, by how well it covers hard wardens; and their cover then."""
    helpers, wardens, lanes = cover.shape
    share, total = np.zeros((helpers, lanes), np.float32), np.full(lanes, _TINY * _TINY)
    hardness, covered = _ONE / best, np.full((wardens, lanes), _TINY)
    for helper in range(helpers):
        own = share[helper]
        for warden in range(wardens):
            given, hard = cover[helper, warden], hardness[warden]
            for i in range(lanes):
                own[i] += (given[i] * hard[i]) * (given[i] * hard[i]) * hard[i]
        total += own
    for helper in range(helpers):
        own = share[helper]
        for i in range(lanes):
            own[i] = max(own[i] / total[i], _TINY)
        for warden in range(wardens):
            given, reached = cover[helper, warden], covered[warden]
            for i in range(lanes):
                reached[i] += own[i] * given[i]
    return share, covered


@inlined
def _one_helpers_rows(
    to_wardens: Array,
    cost1: Array,
    cost2: Array,
    expected: Array,
    share: Array,
    public: Array,
    level: Array,
    cap_mw: float,
    out: Array,
) -> None:
    """Fill `out` with the `POOLED` rows, then the `SERVED` ones, on the wardens that this helper serves most.

    Args:
        to_wardens, expected: (wardens, lanes) this helper's gains, and its cover at mean gains.
        cost1, cost2: (lanes,) its faded gains to the two receivers.
        public: (6, wardens, lanes) need on each hop; best and second cover; rough cover and its price.
    """
    wardens, lanes = to_wardens.shape
    idle_cost = np.float32(1 / cap_mw)
    keys, entry = np.zeros((SERVED_WARDENS, lanes), np.float32), np.empty((5, lanes), np.float32)
    key, advantage, cover, balance, ratio = entry[0], entry[1], entry[2], entry[3], entry[4]
    out[: _POOLED_ROWS + 3 * SERVED_WARDENS] = 0
    expected_use, use, squared, inverse, saturated, worst, reliance = (
        out[0],
        out[1],
        out[2],
        out[3],
        out[4],
        out[5],
        out[6],
    )
    worst[:] = np.inf
    for warden in range(wardens):
        gain, mean, need1, need2 = to_wardens[warden], expected[warden], public[0, warden], public[1, warden]
        top, runner_up, covered, price = (public[2, warden], public[3, warden], public[4, warden], public[5, warden])
        for i in range(lanes):
            cover[i] = _cover(gain[i], cost1[i], cost2[i], need1[i], need2[i], idle_cost)
        for i in range(lanes):
            advantage[i] = cover[i] / (runner_up[i] if mean[i] == top[i] else top[i])
        for i in range(lanes):
            key[i] = min(advantage[i], np.float32(4)) * np.sqrt(level[i] / top[i])
        for i in range(lanes):
            ratio[i], balance[i] = min(cover[i] / covered[i], np.float32(1e9)), need1[i] / need2[i]
        for i in range(lanes):
            expected_use[i] += price[i] * mean[i] / covered[i]
            reliance[i] += price[i] / (np.float32(1.001) - mean[i] * share[i] / covered[i])
        for i in range(lanes):
            use[i] += price[i] * ratio[i]
            squared[i] += price[i] * ratio[i] * ratio[i]
            inverse[i] += price[i] / ratio[i]
            saturated[i] += price[i] * ratio[i] / (_ONE + ratio[i])
        for i in range(lanes):
            cover[i] /= level[i]
            worst[i] = min(worst[i], cover[i])
        # An insertion sort, one place at a time for all lanes.
        for place in range(SERVED_WARDENS):
            kept_key = keys[place]
            for row in range(3):
                kept, new = out[_POOLED_ROWS + 3 * place + row], entry[1 + row]
                for i in range(lanes):
                    a, b = kept[i], new[i]
                    swap = key[i] > kept_key[i]
                    kept[i], new[i] = (b if swap else a), (a if swap else b)
            for i in range(lanes):
                kept_key[i], key[i] = max(key[i], kept_key[i]), min(key[i], kept_key[i])


@kernel
def own_rows(
    to_wardens: Array,
    cost: Array,
    expected: Array,
    share: Array,
    public: Array,
    level: Array,
    cap_mw: float,
    out: Array,
) -> None:
    """The same for every helper, whose number is the first axis of its arrays; for `cost` the second."""
    for j in range(len(out)):
        _one_helpers_rows(to_wardens[j], cost[0, j], cost[1, j], expected[j], share[j], public, level, cap_mw, out[j])
