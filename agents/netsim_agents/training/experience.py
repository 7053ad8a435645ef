"""Runs the engine with exploring actors, and turns its slots into transitions."""

from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from netsim.arrays import Array, in_order_sum
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes
from netsim.engine.record import SlotRecord
from netsim.engine.setup import Setup
from netsim.numerics.units import from_db
from netsim.policies.views import JamView, Sensing, every_hop
from netsim_agents.actors.features import BID_FEATURES, Span, encoded
from netsim_agents.actors.policy import MindActor
from netsim_agents.actors.revising import REVISE_FEATURES
from netsim_agents.actors.spans import single
from netsim_agents.training.exploring import Explorer, Seen
from netsim_agents.training.maddpg import NEXT
from netsim_agents.training.modules import Batch

Fields = dict[str, Array]  # The lane is the last axis.
_ABSENT_WARDEN = 60.0  # A log power that never binds.


class Room(NamedTuple):
    """What every transition is padded to, so that networks can share a replay."""

    helpers: int
    wardens: int
    revisions: bool
    joins_hops: bool  # Whether the two hops of a slot make one transition, in which each helper acts twice.


class _AlwaysJamming(MindActor):
    """Where jamming is switched off, a transition still needs its features."""

    def jam(self, view: JamView) -> Array:
        return self._mind.jam_dbm(view)


def exploring(setup: Setup, explorer: Explorer) -> Setup:
    return replace(setup, policy=_AlwaysJamming(replace(explorer, seen=Seen())))


def collect(setup: Setup, explorer: Explorer, replications: range, seed: int, room: Room, boost: float | None) -> Batch:
    """One transition from each replication. Of a slot with several spans, each replication gives another.

    Args:
        boost: None to reward the rate. Where most slots are in outage, the rate has no slope. The reward is then
            log2(1 + boost * SINR).
    """
    explorer, slots = replace(explorer, seen=Seen()), []
    with closing(Engine(replace(setup, policy=_AlwaysJamming(explorer)), Lanes.of(replications), seed)) as engine:
        for _ in range(1 + bool(explorer.preset.discount)):
            engine.run(1)
            slots.append(_fields(engine.record, explorer.seen, room, boost))
    fields, *following = slots
    fields |= {
        NEXT + name: values
        for slot in following
        for name, values in slot.items()
        if name not in ("action", "reward", "flow_reward")
    }
    return {name: torch.from_numpy(values.astype(np.float32)).movedim(-1, 0) for name, values in fields.items()}


def _fields(record: SlotRecord, seen: Seen, room: Room, boost: float | None) -> Fields:
    if not seen.spans:
        assert seen.bid_features is not None and seen.bid_actions is not None
        return {"bid_features": seen.bid_features, "action": seen.bid_actions, "reward": _reward(record, None, boost)}
    lanes = np.arange(len(record.slot))
    by_span = [_span_fields(record, seen, span, room, boost) for span in seen.spans.values()]
    if len(by_span) == 1:
        return by_span[0]
    if room.joins_hops:
        return _joined(*by_span) | {"reward": by_span[0]["flow_reward"].clip(0)}
    return {
        name: np.moveaxis(np.stack([each[name] for each in by_span])[lanes % len(by_span), ..., lanes], 0, -1)
        for name in by_span[0]
    }


def _joined(first: Fields, second: Fields) -> Fields:
    """A warden that compares the hops ties them together, so the critic must see both."""
    of_helpers = "jam_features", "action", "unit_mw", "first_answer", "revise_features"
    of_links = "log_power_per_spread", "cost", "log_signal"
    joined = {name: np.concatenate([first[name], second[name]]) for name in of_helpers if name in first}
    return first | joined | {name: np.stack([first[name][0], second[name][0]]) for name in of_links}


def _reward(record: SlotRecord, span: Span | None, boost: float | None) -> Array:
    if span is None or span.hops[0] != span.hops[1]:
        reward = record.offered_rate if boost is None else np.log2(1 + boost * record.weakest_sinr)
    else:  # The weakest hop sets the rate, so each is raised for its own sake.
        powers = record._conduct.agreement
        sinr = powers.pilots.sinr(powers.sent_mw)[span.hops[0]]
        reward = in_order_sum(span.links[0].weights * np.log2(1 + (boost or 1) * sinr))
    return np.asarray(reward * ~record.exposed)


def _span_fields(record: SlotRecord, seen: Seen, span: Span, room: Room, boost: float | None) -> Fields:
    prospect, network, lanes = span.prospect, record.network, len(record.slot)
    terrain = prospect.terrain
    total_dbm = network.scenario.jamming.total_power_dbm
    helpers, wardens, *_ = room
    caps_mw = [network.sender_cap_mw, terrain.jam_cap_mw, 1e30 if total_dbm is None else float(from_db(total_dbm))]
    forwarder = state = encoded(BID_FEATURES, dict.fromkeys(BID_FEATURES, 1.0) | terrain.constants, lanes)
    flow, flow_reward = record.flows[-1], np.full(lanes, -1.0)  # The last to be bid for.
    if seen.bid_features is not None:
        forwarder = seen.bid_features[flow.relays[:, 0].clip(0), :, np.arange(lanes)].T
        state = seen.bid_features[: network.relays].max(axis=0)
        flow_reward = np.where(flow.used[:, 0], _reward(flow, None, boost), -1)
    fields = {
        "jam_features": _padded(span.features, (helpers,)),
        "action": _padded(seen.actions[span.hops][:, None], (helpers,)),
        "unit_mw": _padded(span.unit_mw * prospect.may_jam, (helpers,)),
        "to_wardens": _padded(terrain.to_wardens.swapaxes(0, 1), (wardens, helpers)),
        "log_power_per_spread": _padded(
            np.log(terrain.signal_per_spread / prospect.senders), (2, wardens), _ABSENT_WARDEN
        ),
        "caps_mw": np.outer(caps_mw, np.ones(lanes)),
        "fading_variance": np.full((1, lanes), network.energy_model.fading.cumulants[0]),
        "grain": np.full((1, lanes), 1 / network.radiometer.samples),
        "reward": _reward(record, span, boost),
        "flow_reward": flow_reward,
        "state_features": state,
        "forwarder_features": forwarder,
        **_true_gains(record, span, helpers),
    }
    if room.revisions:
        told = list(seen.revisions.get(span.hops, {}).values())
        fields["revised"] = np.full(lanes, bool(told))
        fields["first_answer"] = _padded(np.reshape([each.first_answer for each in told], (-1, lanes)), (helpers,))
        fields["revise_features"] = _padded(
            np.reshape([each.features for each in told], (-1, len(REVISE_FEATURES), lanes)), (helpers,)
        )
    return fields


def _true_gains(record: SlotRecord, span: Span, helpers: int) -> Fields:
    """The critic gets these even when the actors' are late or noisy, so that it can teach them to doubt."""
    slot, hops = record._conduct.slot, record.network.hops
    true = every_hop(Sensing(slot.links, slot.sensing.public), record._routes, slice(None))
    cost, signal = [], []
    for link, hop in zip(span.links, span.hops, strict=True):
        cost.append(link.pooled("gain_to_receiver", [*true[hop::hops]]))
        signal.append(link.signal * link.pooled("gain", [*true[hop::hops]]) / link.pooled("gain"))
    return {"cost": _padded(single(np.stack(cost)), (2, helpers)), "log_signal": np.log(single(np.stack(signal)))}


def _padded(values: Array, leading: tuple[int, ...], fill: float = 0.0) -> Array:
    padded = np.full(leading + values.shape[len(leading) :], fill, np.float32)
    padded[tuple(map(slice, values.shape))] = values
    return padded
