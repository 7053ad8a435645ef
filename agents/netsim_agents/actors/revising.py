"""What an actor is told in a later round: how the span would fare at each of a few powers of its own.

The others' jamming is known by then, so a rough model of the budget gives a first answer. The network corrects it.
"""

from typing import NamedTuple

import numpy as np

from netsim.arrays import Array, in_order_sum
from netsim.channel.radiometer import energy_variance
from netsim.network.plan import steady_jamming
from netsim.network.public import PublicView
from netsim.numerics.kernel import inlined, kernel
from netsim.numerics.units import from_db, to_db
from netsim.policies.views import JamView
from netsim_agents.actors.actions import action_for
from netsim_agents.actors.features import CONSTANTS, SITUATION, Span, encoded

# Its own interference, over the noise and the others' interference together.
_TRIED_DB = np.array([-30, -18, -13, -9, -6, -3, 0, 4, 10], np.float32)
_CURVES = tuple(f"{norm}_loss_at_{level_db:.0f}_db" for norm in ("soft", "hard") for level_db in _TRIED_DB)
_STATE = ("first_answer", "announced", "sinr", "interference", "interference_balance", "cost_balance", "turn")
REVISE_FEATURES = (*_CURVES, *_STATE, *CONSTANTS, *SITUATION)


class Revision(NamedTuple):
    features: Array  # (len(REVISE_FEATURES), lanes)
    first_answer: Array  # (lanes,) an action before squashing.


def revision(view: JamView, span: Span) -> Revision:
    assert view._announced is not None
    announced = view._announced
    helper = view.number
    prospect = span.prospect
    hop = span.hops[0]
    terrain, network = prospect.terrain, view.public.network

    def caused(other: int, power_mw: Array) -> Array:
        """At the two receivers; at each warden; and that squared."""
        own_mw = power_mw[hop].astype(np.float32)
        at_wardens = np.minimum(own_mw * terrain.to_wardens[other], np.float32(1e9))
        return np.concatenate([own_mw * span.cost[:, other], at_wardens, at_wardens * at_wardens])

    others = announced.of_others(helper, span.hops, caused)
    cost = span.cost[:, helper].copy()
    if network.steady_mw:
        others[2:] += view.public.once_a_slot(_steady_at_wardens)
    floor = 1 + others[:2]
    weighted = prospect.hop_shares * cost / floor
    unit_mw, fading = 1 / weighted.sum(0), network.energy_model.fading.cumulants[0]
    tried_mw = np.minimum(from_db(_TRIED_DB).astype(np.float32)[:, None] * unit_mw, np.float32(terrain.jam_cap_mw))
    capped = 1 / (prospect.signal * np.float32(network.sender_cap_mw))
    losses, sinr = _losses(
        tried_mw, terrain.to_wardens[helper], cost, others, prospect.need, capped, fading, terrain.noise_spread**2
    )
    liking = np.square(np.square(1 / np.minimum(losses[0] * losses[1], 1e4)))
    answer_db = in_order_sum(liking * _TRIED_DB[:, None]) / in_order_sum(liking)
    answer_mw = np.minimum(from_db(answer_db) * unit_mw, terrain.jam_cap_mw)
    ratios: dict[str, Array | float] = {
        **terrain.constants,
        **dict(zip(_CURVES, losses.reshape(len(_CURVES), -1), strict=True)),
        "single_hop": 20 if span.hops[0] == span.hops[1] else 1,
        "first_answer": answer_mw / unit_mw * 10,
        "announced": announced.power_mw[hop, helper] / unit_mw * 10 + 1e-2,
        "sinr": sinr,
        "interference": (prospect.hop_shares * floor).sum(0) / 10,
        "interference_balance": floor[0] * prospect.hop_shares[0] / (floor[1] * prospect.hop_shares[1]),
        "cost_balance": weighted[0] / weighted[1],
        "turn": 20.0 ** ((helper + 0.5) / network.helpers) if view.round == network.scenario.control.rounds else 1,
    }
    action = action_for(to_db(answer_mw / span.unit_mw[helper]))
    return Revision(encoded(REVISE_FEATURES, ratios, view.lanes), np.arctanh(action.clip(-0.95, 0.95)))


def _steady_at_wardens(public: PublicView) -> Array:
    steady = steady_jamming(public.network, public._available)
    assert steady is not None
    power = steady.at_wardens(public._layout.to_wardens).clip(max=1e9)
    return np.concatenate([in_order_sum(power), in_order_sum(power * power)])


_energy_variance = inlined(energy_variance)


@kernel
def _losses(
    tried_mw: Array,
    to_wardens: Array,
    cost: Array,
    others: Array,
    need: Array,
    capped: Array,
    fading: float,
    grain: float,
) -> tuple[Array, Array]:
    """(2, tried, lanes) the best SINR over that at each power, to the 8th, since a few percent matter; and the best.

    The SINR is the least over wardens and links, taken softly for the first and exactly for the second.

    A second jammer at a warden helps almost as if powers added up, since it covers the fades of the first.
    """
    (tried, lanes), wardens = tried_mw.shape, len(to_wardens)
    losses, sinr = np.empty((2, tried, lanes), np.float32), np.empty(lanes, np.float32)
    soft, hard = np.empty((tried, lanes)), np.empty((tried, lanes))  # The SINR to the powers -4 and -2.
    for at in range(tried):
        power, total, worst = tried_mw[at], soft[at], hard[at]
        for i in range(lanes):
            worst[i] = (
                max(
                    (1 + others[0, i] + power[i] * cost[0, i]) * capped[0, i],
                    (1 + others[1, i] + power[i] * cost[1, i]) * capped[1, i],
                )
                ** 2
            )
            total[i] = worst[i] * worst[i]
        for warden in range(wardens):
            gain, first, squares = to_wardens[warden], others[2 + warden], others[2 + wardens + warden]
            for i in range(lanes):
                own = np.float64(power[i] * gain[i])
                heard = first[i] + own
                variance = _energy_variance(
                    heard, fading * (0.075 * (squares[i] + own * own) + 0.225 * heard * heard), grain
                )
                one = (need[0, warden, i] * (1.0 + others[0, i] + power[i] * cost[0, i])) ** 2 / variance
                two = (need[1, warden, i] * (1.0 + others[1, i] + power[i] * cost[1, i])) ** 2 / variance
                total[i], worst[i] = total[i] + one * one + two * two, max(worst[i], max(one, two))
    for i in range(lanes):
        least_soft, least_hard = soft[:, i].min(), hard[:, i].min()
        sinr[i] = least_hard**-0.5
        for at in range(tried):
            losses[0, at, i] = min(soft[at, i] / least_soft, 10) ** 2
            losses[1, at, i] = min(hard[at, i] / least_hard, 3.16) ** 4
    return losses, sinr
