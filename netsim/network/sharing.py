"""How flows share a hop's budget: in the proportions of the budgets that each would have alone.

This only sets the proportions. The budget is then calculated for all senders together, so the promise never rests on it.
"""

from dataclasses import replace

import numpy as np

from netsim.arrays import Array
from netsim.channel.links import Links
from netsim.network.cover import Cover
from netsim.network.pilots import Pilots, matched
from netsim.network.plan import Plan
from netsim.network.route import counted_hops
from netsim.numerics.kernel import kernel

_APART = 0.01  # Of a flow's signal at its binding wardens.


def share_out(plan: Plan, cover: Cover, links: Links, rough: bool = False) -> tuple[Plan, Cover]:
    """The plan and its cover, with each flow's share. `rough` is as in `Budget.rough_limits`."""
    if len(plan.routes.flows) == 1:
        return plan, cover
    network, used = cover.network, plan.routes.used_by_flow
    counts = used | ~plan.routes.used[:, None]  # A hop that no flow uses still needs numbers.
    power_mw = counts * 1.0
    if network.wardens and network.scenario.source.power_dbm is None:
        power_mw = (
            power_mw * _alone_under_kl_mw(plan, cover, links)
            if network.bounds_relative_entropy
            else _clustered_mw(cover, counts, rough)
        )
    shares = power_mw / power_mw.max(axis=1, keepdims=True)
    return replace(plan, shares=shares), cover.shared(shares)


def _alone_under_kl_mw(plan: Plan, cover: Cover, links: Links) -> Array:
    network, used, alone_mw = cover.network, plan.routes.used_by_flow, []
    shares = matched(Pilots.of(plan, network, links).signal, used)
    for flow in range(used.shape[1]):
        signal = cover.sender_gains[:, flow] * (shares[:, flow] * counted_hops(used[:, flow]))[:, None]
        scale = network.relative_entropy.highest_scale(cover.jamming, signal[:, None], network.scenario.window_slots)
        alone_mw.append(shares[:, flow] * np.minimum(scale, network.sender_cap_mw))
    return np.stack(alone_mw, axis=1)


def _clustered_mw(cover: Cover, counts: Array, rough: bool) -> Array:
    """Each flow's own budget; where flows fall into clusters, times each cluster's own highest scale."""
    network, by_hop = cover.network, []
    limits = network.budget.rough_limits if rough else network.budget.limits
    for jamming, gains, sends in zip(cover.jamming, cover.sender_gains, counts, strict=True):
        alone = limits(jamming, gains[:, None])
        power_mw = np.minimum(alone.power_mw, network.sender_cap_mw) * sends
        signal = gains * power_mw[:, None]
        crowd, is_split = _crowds(signal, alone.group, network.groups, sends)
        for number in range(crowd[:, is_split].max(initial=-1) + 1):
            lanes = np.flatnonzero(is_split & (crowd == number).any(axis=0))
            members = crowd[:, lanes] == number
            together = limits(jamming.take(lanes, axis=-1), (signal.take(lanes, axis=-1) * members[:, None])[None])
            power_mw[:, lanes] *= np.where(members, np.minimum(together.power_mw, 1), 1)
        by_hop.append(power_mw)
    return np.stack(by_hop)


@kernel
def _crowds(signal: Array, binding: Array, groups: Array, sends: Array) -> tuple[Array, Array]:
    """(flows, lanes) numbers of the clusters of two or more flows, or -1; and (lanes,) whether there are several clusters.

    Two flows are in one cluster if either adds 1% or more to the other's signal at the wardens that bind the other.
    """
    flows, _, lanes = signal.shape
    crowd, is_split = np.full((flows, lanes), -1), np.zeros(lanes, np.bool_)
    heard, first = np.empty(flows), np.empty(flows, np.int64)
    for lane in range(lanes):
        for flow in range(flows):
            first[flow] = flow
        for flow in range(flows):
            heard[:] = 0
            for warden in groups[binding[flow, lane]]:
                for other in range(flows if warden >= 0 and sends[flow, lane] else 0):
                    heard[other] += signal[other, warden, lane]
            for other in range(flows):
                if first[other] != first[flow] and heard[other] > _APART * heard[flow]:
                    kept, merged = min(first[flow], first[other]), max(first[flow], first[other])
                    for each in range(flows):
                        first[each] = kept if first[each] == merged else first[each]
        clusters = crowds = 0
        for flow in range(flows):
            clusters += sends[flow, lane] and first[flow] == flow
            if first[flow] != flow:
                if crowd[first[flow], lane] < 0:
                    crowd[first[flow], lane], crowds = crowds, crowds + 1
                crowd[flow, lane] = crowd[first[flow], lane]
        is_split[lane] = clusters > 1
    return crowd, is_split
