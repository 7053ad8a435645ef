"""What an actor is told when it bids, and when it first announces its jamming.

Each feature is the clipped logarithm of a ratio, and none grows with the number of relays, wardens, hops or flows, so one
actor serves any network. All helpers' features are computed together, but each one's come from its own view alone.
`feature_kernels` defines need and cover, and `spans` the two links.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from netsim.arrays import Array
from netsim.network.network import Network
from netsim.network.public import PublicView
from netsim.numerics.units import from_db
from netsim.policies.views import BidView, JamView, Sensing
from netsim_agents.actors.feature_kernels import POOLED, SERVED, mean_cover, own_rows, rough_split
from netsim_agents.actors.spans import Link, SlotLinks, single, spans_of

CONSTANTS = ("epsilon", "samples", "colluding", "helpers", "wardens", "fading_variance", "csi_staleness", "csi_error")
SITUATION = ("single_hop", "flows", "redraw_variance")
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
OWN_FEATURES = (
    *POOLED,
    *SERVED,
    "earlier_fade_to_forwarder",
    "earlier_fade_to_destination",
    "rough_share",
    "fade_to_forwarder",
    "fade_to_destination",
    "cost_balance",
    "cost_at_cap",
)
# New features go last, so that a network which was trained on fewer reads the first of them.
JAM_FEATURES = (*OWN_FEATURES, *_PROSPECT, "quiet_sinr", "capped_snr", *CONSTANTS, *SITUATION)
_BID_ROW = {name: row for row, name in enumerate(BID_FEATURES)}
OWN_BID_FEATURES = _BID_ROW["sinr_threshold"]  # So many differ between helpers.
_REACH, _TYPICAL_SNR = 1e5, 1e3


def constants(network: Network) -> dict[str, float]:
    """The scenario's constants as ratios to those of `paper`. Caps and noise enter through the SNRs."""
    scenario = network.scenario
    return {
        "epsilon": (scenario.covertness.epsilon / 0.1) ** 2,
        "samples": (network.radiometer.samples / 100) ** 0.5,
        "colluding": (network.colluding / 2) ** 2,
        "helpers": (network.helpers / 8) ** 2,
        "wardens": (network.wardens / 4) ** 2,
        "fading_variance": network.energy_model.fading.cumulants[0],
        "csi_staleness": np.exp(3 * (1 - scenario.channel.correlation ** (2 * scenario.csi.delay_slots))),
        "csi_error": np.exp(scenario.csi.error_db / 3),
        "sinr_threshold": network.sinr_threshold * 10,
        "flows": len(network.sources) ** 2,
        "redraw_variance": (1 + network.redraw.relative_variance) ** 3,
    }


def joined(own: Array, shared: Array | None) -> Array:
    """(helpers, features, lanes) from each helper's own features, and (features, lanes) that all share."""
    return own if shared is None else np.concatenate([own, np.broadcast_to(shared, (len(own), *shared.shape))], axis=1)


def encode(ratios: Array) -> Array:
    np.log(ratios.clip(1 / _REACH, _REACH, out=ratios), out=ratios)
    ratios *= np.float32(1 / 3)
    return ratios


def encoded(names: tuple[str, ...], ratios: Mapping[str, Array | float], lanes: int) -> Array:
    """(len(names), lanes)"""
    rows = np.empty((len(names), lanes), np.float32)
    for row, name in zip(rows, names, strict=True):
        row[:] = ratios[name]
    return encode(rows)


class Terrain:
    """What follows from the layout alone."""

    def __init__(self, public: PublicView) -> None:
        network = self.network = public.network
        scenario = network.scenario
        self.to_wardens = single(public.mean_gain_to_wardens.transpose(1, 2, 0) / network.warden_noise_mw)
        caps_dbm = (scenario.jammer_cap_dbm, scenario.jamming.total_power_dbm, scenario.jamming.power_dbm)
        self.jam_cap_mw = max(float(from_db(min(cap for cap in caps_dbm if cap is not None))), 1e-9)
        self.noise_spread = network.radiometer.samples**-0.5
        epsilon = scenario.covertness.epsilon
        self.signal_per_spread, self.constants = 2 * epsilon / (1 - epsilon), constants(network)


class Prospect:
    """What all helpers can work out alike about two links.

    Args:
        senders, signal, mean_cost: the gains to the wardens, along each link, and from each helper to its receiver.
    """

    def __init__(self, terrain: Terrain, senders: Array, signal: Array, mean_cost: Array, may_jam: Array) -> None:
        self.terrain = terrain
        self.senders = senders
        self.signal = signal
        self.mean_cost = mean_cost
        self.need = single(senders / (terrain.signal_per_spread * signal[:, None]))
        self.may_jam = may_jam & terrain.network.scenario.jamming.enabled
        self.cover, best, second = mean_cover(
            terrain.to_wardens, mean_cost, self.may_jam, self.need, terrain.jam_cap_mw, terrain.noise_spread
        )
        self.share, covered = rough_split(self.cover, best)
        hardness = 1 / best
        self.level: Array = 1 / hardness.sum(0)  # The SINR if each warden took a jammer of its own.
        self.hop_shares: Array = (self.need * (hardness / self.need.sum(0))).sum(1) * self.level
        price = np.square(covered.min(0) / covered)
        price /= price.sum(0)
        self.by_warden = np.stack([*self.need, best, second, covered, price])
        self.summary = {
            "level": self.level,
            "hardest_warden_share": hardness.max(0) * self.level,
            "hop_balance": self.hop_shares[0] / self.hop_shares[1],
            "rough_worst_cover": covered.min(0) / self.level,
            "rough_mean_cover": (price * covered).sum(0) / self.level,
            "rough_concentration": np.square(self.share).sum(0),
            "best_single_jammer": self.cover.min(1).max(0) / self.level,
            "total_cover_at_worst": self.cover.sum(0).min(0) / self.level,
        }
        self.quiet_sinr: Array = terrain.noise_spread / self.need.max(1)
        self.capped_snr: Array = signal * (terrain.network.sender_cap_mw / _TYPICAL_SNR)


def bid_features(view: BidView, extra_mw: Array | None = None) -> tuple[Array, Array]:
    """`BID_FEATURES` for the view's flow, as `joined` takes them. `extra_mw` is as in `SlotLinks`."""
    public, sensing = view.public, view._sensing
    rows = public.once_a_layout(_unfaded_bids).copy() if extra_mw is None else _unfaded_bids(public, extra_mw)
    for hop, fade in enumerate(_fades(sensing), start=1):
        for name in ("fade", "quiet_sinr", "capped_snr"):
            rows[:, _BID_ROW[f"{name}_hop{hop}"]] += fade
    for hop, fade in enumerate(_fades(sensing.earlier(1)) if _past_helps(public.network) else (), start=1):
        rows[:, _BID_ROW[f"earlier_fade_hop{hop}"]] = fade
    return rows, public.once_a_layout(_shared_bids)


def _shared_bids(public: PublicView) -> Array:
    return encoded(BID_FEATURES[OWN_BID_FEATURES:], public.once_a_layout(Terrain).constants, public.lanes)


def _fades(sensing: Sensing) -> list[Array]:
    public, network = sensing.public, sensing.public.network
    ends = (network.source, public.mean_gain_from_source), (network.destination, public.mean_gain_to_destination)
    return [encode((sensing.helpers_to(end) / mean.T).astype(np.float32)) for end, mean in ends]


def _unfaded_bids(public: PublicView, extra_mw: Array | None = None) -> Array:
    """Each helper's features as the forwarder, if its two links did not fade."""
    terrain, network, rows = public.once_a_layout(Terrain), public.network, []
    extra_mw = np.zeros((len(network.names), 1)) if extra_mw is None else extra_mw
    from_source = public.mean_gain_from_source.T
    source_to_wardens = single(public.mean_gain_source_to_wardens.T / network.warden_noise_mw)
    to_destination = single(
        public.mean_gain_to_destination.T / (network.destination_noise_mw + extra_mw[network.destination])
    )
    for helper in range(network.helpers):
        noise_mw = network.relay_noise_mw + extra_mw[helper]
        prospect = Prospect(
            terrain,
            np.stack([source_to_wardens, terrain.to_wardens[helper]]),
            np.stack([single(from_source[helper] / noise_mw), to_destination[helper]]),
            np.stack([single(public.mean_gain_to_relay(np.full(public.lanes, helper)).T / noise_mw), to_destination]),
            public.available.T & (network.every_helper != helper),
        )
        ratios: dict[str, Array | float] = {f"mean_{name}": value for name, value in prospect.summary.items()}
        for hop, (quiet, capped) in enumerate(zip(prospect.quiet_sinr, prospect.capped_snr, strict=True), start=1):
            ratios |= {
                f"fade_hop{hop}": 1,
                f"earlier_fade_hop{hop}": 1,
                f"quiet_sinr_hop{hop}": quiet,
                f"capped_snr_hop{hop}": capped,
            }
        rows.append(encoded(BID_FEATURES[:OWN_BID_FEATURES], ratios, public.lanes))
    return np.stack(rows)


def _past_helps(network: Network) -> bool:
    csi = network.scenario.csi
    return bool(network.scenario.channel.correlation and (csi.delay_slots or csi.error_db))


class Span(NamedTuple):
    """What the helpers decide one power on."""

    hops: tuple[int, int]
    links: tuple[Link, Link]
    prospect: Prospect
    cost: Array  # (2, helpers, lanes) faded gains to the two receivers.
    unit_mw: Array  # (helpers, lanes) the power whose interference, weighted over the links, equals the noise.
    own_features: Array  # (helpers, len(OWN_FEATURES), lanes)
    shared_features: Array  # (features, lanes) the rest of `JAM_FEATURES`, which are the same for all.

    @property
    def features(self) -> Array:
        """(helpers, len(JAM_FEATURES), lanes)"""
        return joined(self.own_features, self.shared_features)


def jam_spans(view: JamView, extra_mw: Array | None = None, by_hop: bool = False) -> list[Span]:
    network = view.public.network
    terrain = view.public.once_a_layout(Terrain)
    links = SlotLinks(view, extra_mw).by_hop
    earlier = SlotLinks(view, extra_mw, view._sensing.earlier(1)).by_hop if _past_helps(network) else None
    return [_span(terrain, hops, links, earlier) for hops in spans_of(network, by_hop)]


def _span(terrain: Terrain, hops: tuple[int, int], by_hop: list[Link], earlier: list[Link] | None) -> Span:
    links = by_hop[hops[0]], by_hop[hops[1]]
    senders = single(np.stack([link.to_wardens for link in links]))
    signal = single(np.stack([link.signal for link in links]))
    mean_cost, cost = (
        single(np.stack([link.pooled(name) for link in links]))
        for name in ("mean_gain_to_receiver", "gain_to_receiver")
    )
    prospect = Prospect(terrain, senders, signal, mean_cost, links[0].hops[0].may_jam.T & links[1].hops[0].may_jam.T)
    rows = np.empty((len(terrain.to_wardens), len(OWN_FEATURES), signal.shape[1]), np.float32)
    own_rows(
        terrain.to_wardens,
        cost,
        prospect.cover,
        prospect.share,
        prospect.by_warden,
        prospect.level,
        terrain.jam_cap_mw,
        rows,
    )
    weighted, fades = cost * prospect.hop_shares[:, None], cost / mean_cost
    unit_mw, earlier_fades = 1 / weighted.sum(0), np.ones(2)
    if earlier:
        before = [link.pooled("gain_to_receiver", earlier[hop].hops) for link, hop in zip(links, hops, strict=True)]
        earlier_fades = np.stack(before) / mean_cost
    own = {
        "earlier_fade_to_forwarder": earlier_fades[0],
        "earlier_fade_to_destination": earlier_fades[1],
        "rough_share": prospect.share,
        "fade_to_forwarder": fades[0],
        "fade_to_destination": fades[1],
        "cost_balance": weighted[0] / weighted[1],
        "cost_at_cap": (terrain.jam_cap_mw / _TYPICAL_SNR) / unit_mw,
    }
    for name, ratio in own.items():
        rows[:, OWN_FEATURES.index(name)] = ratio
    for helpers_rows in rows:  # One at a time stays in the cache.
        encode(helpers_rows)
    shared: dict[str, Array | float] = {
        **terrain.constants,
        **prospect.summary,
        "single_hop": 20 if hops[0] == hops[1] else 1,
        "quiet_sinr": prospect.quiet_sinr.min(0),
        "capped_snr": prospect.capped_snr.min(0),
    }
    shared_rows = encoded(JAM_FEATURES[len(OWN_FEATURES) :], shared, rows.shape[2])
    return Span(hops, links, prospect, cost, unit_mw, rows, shared_rows)
