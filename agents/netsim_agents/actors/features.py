"""What an actor is told, computed from its view alone.

Each feature is the clipped logarithm of a ratio, and none grows with the number of relays or wardens, so
one actor serves any network. `feature_kernels` defines need and cover.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netsim.arrays import Array
from netsim.network.network import Network
from netsim.network.public import PublicView
from netsim.numerics.picking import pick_rows
from netsim.numerics.units import from_db
from netsim.policies.views import BidView, JamView
from netsim_agents.actors.feature_kernels import POOLED, SERVED_WARDENS, mean_cover, own_rows, rough_split

CONSTANTS = ("epsilon", "samples", "colluding", "helpers", "wardens", "fading_variance", "csi_staleness", "csi_error")
_PROSPECT = (
    "level",
    "hardest_warden_share",
    "hop_balance",
    "rough_worst_cover",
    "rough_mean_cover",
    "rough_concentration",
    "best_single_jammer",
    "total_cover_at_worst",
)
BID_FEATURES = (
    *(f"{name}_hop{hop}" for name in ("fade", "quiet_sinr", "capped_snr") for hop in (1, 2)),
    *(f"mean_{name}" for name in _PROSPECT),
    "earlier_fade_hop1",
    "earlier_fade_hop2",
    "sinr_threshold",
    *CONSTANTS,
)
_OWN = (
    *POOLED,
    *(f"warden{n + 1}_{name}" for n in range(SERVED_WARDENS) for name in ("advantage", "cover", "hop_balance")),
    "earlier_fade_to_forwarder",
    "earlier_fade_to_destination",
    "rough_share",
    "fade_to_forwarder",
    "fade_to_destination",
    "cost_balance",
    "cost_at_cap",
)
JAM_FEATURES = (*_OWN, *_PROSPECT, "quiet_sinr", "capped_snr", *CONSTANTS)
_EARLIER = slice(BID_FEATURES.index("earlier_fade_hop1"), BID_FEATURES.index("earlier_fade_hop2") + 1)
_REACH, _TYPICAL_SNR = 1e5, 1e3


def single(values: Array) -> Array:
    """Single precision, in a range whose products and ratios neither overflow nor vanish."""
    return np.asarray(values.clip(1e-9, 1e9).astype(np.float32, order="C"))


def constants(network: Network) -> Array:
    """The scenario's constants as ratios to those of `paper`. Caps and noise enter through the SNRs."""
    scenario = network.scenario
    epsilon, samples = scenario.covertness.epsilon, network.radiometer.samples
    return np.array(
        [
            (epsilon / 0.1) ** 2,
            (samples / 100) ** 0.5,
            (network.colluding / 2) ** 2,
            (network.helpers / 8) ** 2,
            (network.wardens / 4) ** 2,
            network.energy_model.fading.cumulants[0],
            np.exp(3 * (1 - scenario.channel.correlation ** (2 * scenario.csi.delay_slots))),
            np.exp(scenario.csi.error_db / 3),
        ]
    )


def encode(ratios: Array) -> Array:
    np.log(ratios.clip(1 / _REACH, _REACH, out=ratios), out=ratios)
    ratios *= np.float32(1 / 3)
    return ratios


class Terrain:
    """What follows from the layout alone."""

    def __init__(self, public: PublicView) -> None:
        network = self.network = public.network
        scenario = network.scenario
        self.to_wardens = single(public.mean_gain_to_wardens.transpose(1, 2, 0) / network.warden_noise_mw)
        self.source_to_wardens = single(public.mean_gain_source_to_wardens.T / network.warden_noise_mw)
        self.from_source = single(public.mean_gain_from_source.T / network.relay_noise_mw)
        self.to_destination = single(public.mean_gain_to_destination.T / network.destination_noise_mw)
        self.available = public.available.T.copy()
        caps_dbm = (scenario.jammer_cap_dbm, scenario.jamming.total_power_dbm, scenario.jamming.power_dbm)
        self.jam_cap_mw = max(float(from_db(min(cap for cap in caps_dbm if cap is not None))), 1e-9)
        self.noise_spread = network.radiometer.samples**-0.5
        epsilon = scenario.covertness.epsilon
        self.signal_per_spread = 2 * epsilon / (1 - epsilon)


class Prospect:
    """What all relays can work out alike about a slot with a given forwarder and its two gains."""

    def __init__(self, terrain: Terrain, forwarder: Array, to_forwarder: Array, signal: Array) -> None:
        self.terrain, self.to_forwarder, self.signal = terrain, to_forwarder, signal
        self.senders = np.stack([terrain.source_to_wardens, pick_rows(terrain.to_wardens, forwarder[None])[0]])
        self.need = single(self.senders / (terrain.signal_per_spread * signal[:, None]))
        jamming = terrain.network.scenario.jamming.enabled
        self.may_jam = terrain.available & (np.arange(len(to_forwarder))[:, None] != forwarder) & jamming
        cost = np.stack([to_forwarder, terrain.to_destination])
        self.cover, best, second = mean_cover(
            terrain.to_wardens, cost, self.may_jam, self.need, terrain.jam_cap_mw, terrain.noise_spread
        )
        self.share, covered = rough_split(self.cover, best)
        hardness = 1 / best
        self.level: Array = 1 / hardness.sum(0)  # The SINR if each warden took a jammer of its own.
        self.hop_shares: Array = (self.need * (hardness / self.need.sum(0))).sum(1) * self.level
        price = np.square(covered.min(0) / covered)
        price /= price.sum(0)
        self.by_warden = np.stack([*self.need, best, second, covered, price])
        self.summary = (  # As `_PROSPECT` names them.
            self.level,
            hardness.max(0) * self.level,
            self.hop_shares[0] / self.hop_shares[1],
            covered.min(0) / self.level,
            (price * covered).sum(0) / self.level,
            np.square(self.share).sum(0),
            self.cover.min(1).max(0) / self.level,
            self.cover.sum(0).min(0) / self.level,
        )
        self.quiet_sinr: Array = terrain.noise_spread / self.need.max(1)
        self.capped_snr: Array = signal * (terrain.network.sender_cap_mw / _TYPICAL_SNR)

    @cached_property
    def shared_rows(self) -> Array:
        rows = np.empty((len(JAM_FEATURES) - len(_OWN), len(self.level)), np.float32)
        rows[: -len(CONSTANTS)] = *self.summary, self.quiet_sinr.min(0), self.capped_snr.min(0)
        rows[-len(CONSTANTS) :] = constants(self.terrain.network)[:, None]
        return encode(rows)


def slot_prospect(view: JamView) -> Prospect:
    return view.public.once_a_slot(_slot_prospect, view)


def _slot_prospect(public: PublicView, view: JamView) -> Prospect:
    network, forwarder = public.network, view.forwarder.copy()
    signal = (
        view.forwarder_gain_from_source / network.relay_noise_mw,
        view.forwarder_gain_to_destination / network.destination_noise_mw,
    )
    to_forwarder = single(public.mean_gain_to_relay(forwarder).T / network.relay_noise_mw)
    return Prospect(public.once_a_layout(Terrain), forwarder, to_forwarder, single(np.stack(signal)))


def _unfaded_bid_features(public: PublicView) -> Array:
    """(helpers, features, lanes) each helper's encoded bid features if its two links did not fade."""
    terrain, network = public.once_a_layout(Terrain), public.network
    rows = np.empty((network.helpers, len(BID_FEATURES), public.lanes), np.float32)
    rows[:, :2] = rows[:, _EARLIER] = 1
    rows[:, BID_FEATURES.index("sinr_threshold")] = network.sinr_threshold * 10
    rows[:, -len(CONSTANTS) :] = constants(network)[:, None]
    for helper in range(network.helpers):
        forwarder = np.full(public.lanes, helper)
        to_forwarder = single(public.mean_gain_to_relay(forwarder).T / network.relay_noise_mw)
        signal = np.stack([terrain.from_source[helper], terrain.to_destination[helper]])
        prospect = Prospect(terrain, forwarder, to_forwarder, signal)
        rows[helper, 2 : 6 + len(_PROSPECT)] = *prospect.quiet_sinr, *prospect.capped_snr, *prospect.summary
    return encode(rows)


def _past_helps(view: BidView) -> bool:
    csi = view.scenario.csi
    return bool(view.scenario.channel.correlation and (csi.delay_slots or csi.error_db))


def bid_features(view: BidView) -> Array:
    """(len(BID_FEATURES), lanes)"""
    public, number = view.public, view.number
    rows = public.once_a_layout(_unfaded_bid_features)[number].copy()
    for seen, place in [(view, slice(2)), *([(view.earlier(), _EARLIER)] if _past_helps(view) else [])]:
        rows[place][0] = seen.gain_from_source / public.mean_gain_from_source[:, number]
        rows[place][1] = seen.gain_to_destination / public.mean_gain_to_destination[:, number]
        encode(rows[place])
    rows[2:6].reshape(2, 2, -1)[...] += rows[:2]
    return np.asarray(rows)


@dataclass(frozen=True)
class JamInputs:
    features: Array  # (len(JAM_FEATURES), lanes)
    unit_mw: Array  # (lanes,) the power whose interference, weighted over the hops, equals the noise.


def _cost(view: JamView) -> Array:
    network = view.public.network
    return single(
        np.stack(
            [view.gain_to_forwarder / network.relay_noise_mw, view.gain_to_destination / network.destination_noise_mw]
        )
    )


def jam_inputs(view: JamView) -> JamInputs:
    prospect, number = slot_prospect(view), view.number
    terrain = prospect.terrain
    cost = _cost(view)
    rows, share = np.empty((len(JAM_FEATURES), view.lanes), np.float32), prospect.share[number]
    gains, expected = terrain.to_wardens[number], prospect.cover[number]
    own_rows(gains, cost, expected, share, prospect.by_warden, prospect.level, terrain.jam_cap_mw, rows)
    weighted = cost * prospect.hop_shares
    unit_mw = 1 / weighted.sum(0)
    own = rows[: len(_OWN)]
    own[-7:-5] = 1
    if _past_helps(view):
        own[-7:-5] = _cost(view.earlier()) / [prospect.to_forwarder[number], terrain.to_destination[number]]
    own[-5] = share
    own[-4] = cost[0] / prospect.to_forwarder[number]
    own[-3] = cost[1] / terrain.to_destination[number]
    own[-2] = weighted[0] / weighted[1]
    own[-1] = (terrain.jam_cap_mw / _TYPICAL_SNR) / unit_mw
    encode(own)
    rows[len(_OWN) :] = prospect.shared_rows
    return JamInputs(rows, unit_mw)
