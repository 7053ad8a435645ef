"""Runs the engine with exploring actors, and turns its slots into transitions."""

from collections.abc import Sequence

import numpy as np
import torch

from netsim.arrays import Array
from netsim.engine.engine import Engine
from netsim.engine.lanes import Lanes
from netsim.engine.record import SlotRecord
from netsim.engine.setup import Setup
from netsim.numerics.units import from_db
from netsim.policies.views import BidView, JamView
from netsim.wardens.base import WardenStrategy
from netsim_agents.actors.actions import absolute_jam_dbm, relative_jam_dbm
from netsim_agents.actors.deciding import Mind, Net
from netsim_agents.actors.features import bid_features, jam_inputs, single, slot_prospect
from netsim_agents.actors.modules import Batch
from netsim_agents.training.maddpg import NEXT
from netsim_agents.training.opponent import reward_against
from netsim_agents.training.presets import Preset

Fields = dict[str, Array]  # The lane is the last axis.
_RANDOM_FORWARDER_SHARE = 0.05
_ABSENT_WARDEN = 60.0  # A log power that never binds.


def collect(
    setup: Setup,
    opponent: WardenStrategy | None,
    mind: Mind,
    preset: Preset,
    replications: range,
    seed: int,
    padded_to: tuple[int, int],
) -> Batch:
    """One transition from each replication, padded to (helpers, wardens) so that networks can share a replay."""
    engine = Engine(setup, Lanes.of(replications), seed)
    fields = _explore(engine, mind, preset, padded_to)
    record = engine.record
    fields["reward"] = reward_against(opponent, record) if opponent else record.offered_rate * ~record.exposed
    if preset.discount:
        following = _explore(engine, mind, preset, padded_to)
        fields |= {NEXT + name: values for name, values in following.items() if name != "action"}
    engine.close()
    return {name: torch.from_numpy(values.astype(np.float32)).movedim(-1, 0) for name, values in fields.items()}


def _explore(engine: Engine, mind: Mind, preset: Preset, padded_to: tuple[int, int]) -> Fields:
    (views,) = engine.open_slot()
    network = views[0].public.network
    features = np.stack([bid_features(view) for view in views])
    outputs = _outputs(mind.bid_net, features)
    if mind.jam_net is None:
        noise = np.stack([preset.bid_noise * _noise(views, "bid"), preset.jam_noise * _noise(views, "jam")], axis=1)
        action = (np.tanh(outputs) + noise).clip(-1, 1)
        engine.send_bids(action[None, : network.relays, 0])
        jam_dbm = absolute_jam_dbm(action[:, 1], network.scenario)
        fields = {"bid_features": features, "action": action}
    else:
        # Now and then any relay wins, so that poor ones learn to bid low too.
        anyone = views[0].public.random("explore").uniform() < _RANDOM_FORWARDER_SHARE
        bids = outputs[:, 0] * ~anyone + preset.bid_noise * _noise(views, "bid")
        jam_views = engine.send_bids(bids[None, : network.relays])
        jam_dbm, fields = _jam(jam_views, mind.jam_net, preset, padded_to)
        fields["state_features"] = features[: network.relays].max(axis=0)
        fields["forwarder_features"] = features[jam_views[0].forwarder, :, np.arange(views[0].lanes)].T
    record = engine.send_jamming(jam_dbm.T)
    return fields if mind.jam_net is None else fields | _true_gains(record, padded_to[0])


def _jam(views: Sequence[JamView], net: Net, preset: Preset, padded_to: tuple[int, int]) -> tuple[Array, Fields]:
    inputs, prospect = [jam_inputs(view) for view in views], slot_prospect(views[0])
    terrain, network = prospect.terrain, prospect.terrain.network
    features, unit_mw = np.stack([own.features for own in inputs]), np.stack([own.unit_mw for own in inputs])
    action = (np.tanh(_outputs(net, features)) + preset.jam_noise * _noise(views, "jam")[:, None]).clip(-1, 1)
    total_dbm = network.scenario.jamming.total_power_dbm
    caps_mw = [network.sender_cap_mw, terrain.jam_cap_mw, 1e30 if total_dbm is None else float(from_db(total_dbm))]
    helpers, wardens = padded_to
    every_lane = np.ones(views[0].lanes)
    fields = {
        "jam_features": _padded(features, (helpers,)),
        "action": _padded(action, (helpers,)),
        "unit_mw": _padded(unit_mw * prospect.may_jam, (helpers,)),
        "to_wardens": _padded(terrain.to_wardens.swapaxes(0, 1), (wardens, helpers)),
        "log_power_per_spread": _padded(
            np.log(terrain.signal_per_spread / prospect.senders), (2, wardens), _ABSENT_WARDEN
        ),
        "caps_mw": np.outer(caps_mw, every_lane),
        "fading_variance": every_lane[None] * network.energy_model.fading.cumulants[0],
        "grain": every_lane[None] / network.radiometer.samples,
    }
    return relative_jam_dbm(action[:, 0], unit_mw, network.scenario), fields


def _true_gains(record: SlotRecord, helpers: int) -> Fields:
    """The critic gets these even when the actors' are late or noisy, so that it can teach them to doubt."""
    network, links, forwarder = record.network, record._conduct.slot.links, record.forwarder.clip(0)
    everyone, noise_mw = (
        np.arange(network.helpers)[:, None],
        np.array([[network.relay_noise_mw], [network.destination_noise_mw]]),
    )
    cost = np.stack([links.gain(everyone, forwarder), links.gain(everyone, network.destination)]) / noise_mw[..., None]
    signal = np.stack([links.gain(forwarder, network.source), links.gain(forwarder, network.destination)]) / noise_mw
    return {"cost": _padded(single(cost), (2, helpers)), "log_signal": np.log(single(signal))}


def _outputs(net: Net, features: Array) -> Array:
    return np.stack([net(own, number) for number, own in enumerate(features)])


def _noise(views: Sequence[BidView], name: str) -> Array:
    return np.stack([view.random(f"explore/{name}").normal() for view in views])


def _padded(values: Array, leading: tuple[int, ...], fill: float = 0.0) -> Array:
    padded = np.full(leading + values.shape[len(leading) :], fill, np.float32)
    padded[tuple(map(slice, values.shape))] = values
    return padded
