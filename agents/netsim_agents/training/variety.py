"""The scenarios that a policy is trained on, and whether a later one lies among them."""

import math
from collections.abc import Sequence

import numpy as np

from netsim.network.network import Network
from netsim.scenario import Scenario

_VARIANTS = 240
Coverage = dict[str, tuple[float, float] | list[str]]


def variants_of(base: Scenario, rng: np.random.Generator) -> list[Scenario]:
    """The scenario with other numbers of nodes, warden layouts and constants."""

    def log_uniform(low: float, high: float) -> float:
        return round(math.exp(around(0, math.log(low), math.log(high))), 6)

    def around(value: float, low: float, high: float) -> float:
        # A little wider and then clipped, so that the ends of the range are among the draws.
        return value + float(np.interp(rng.uniform(-0.08, 1.08), [0, 1], [low, high]))

    radio, variants = base.radio, []
    for _ in range(_VARIANTS):
        wardens = int(rng.integers(1, 9))
        layout = {
            "topology.wardens": wardens,
            "wardens.coalitions": None,
            "wardens.colluding": min(int(rng.choice([1, 2, 2, 2, 3, 4])), wardens),
        }
        figures = {
            f"radio.{kind}_noise_figure_db": max(around(base.noise_figure_db(kind), -6, 20), 0)
            for kind in ("relay", "destination", "warden")
        }
        if radio.noise_dbm is not None:
            figures = {
                "radio.noise_dbm": radio.noise_dbm + figures["radio.relay_noise_figure_db"] - radio.noise_figure_db
            }
        options: list[tuple[float, dict[str, object]]] = [
            (0.8, {"topology.relays": int(rng.choice([2, 3, 4, 4, 6, 8, 12, 16, 16])), "topology.jammers": 0}),
            (0.5, dict(layout)),
            (0.6, {"covertness.epsilon": log_uniform(0.01, 0.5)}),
            (0.25, {"radio.hop_duration_s": log_uniform(10, 1e4) / radio.bandwidth_hz}),
            (0.25, {"source.max_power_dbm": around(base.sender_cap_dbm, -40, 10)}),
            (0.25, {"jamming.max_power_dbm": around(base.jammer_cap_dbm, -40, 10)}),
            (0.1, {"jamming.total_power_dbm": around(base.jammer_cap_dbm, -30, 0)}),
            (0.05, {"jamming.enabled": False}),
            (0.06, {"channel.fading": {"kind": "nakagami", "m": log_uniform(1, 8)}}),
            (0.1, {"channel.fading": {"kind": "rician", "k_factor_db": around(0, 0, 15)}}),
            (0.1, {"channel.shadowing_db": around(0, 0, 10)}),
            (
                0.15,
                {
                    "channel.correlation": 1 - log_uniform(0.01, 0.5),
                    "csi.delay_slots": int(rng.integers(0, 4)),
                    "csi.error_db": max(around(0, -4, 6), 0),
                },
            ),
            (0.25, dict(figures)),
            (0.25, {"channel.path_loss_exponent": around(base.channel.path_loss_exponent, -1, 1)}),
            (0.15, {"channel.reference_loss_db": max(around(base.channel.reference_loss_db, -30, 10), 0)}),
            (0.15, {"radio.sinr_threshold_db": around(radio.sinr_threshold_db, -10, 10)}),
        ]
        changes = {key: value for chance, option in options if rng.random() < chance for key, value in option.items()}
        changes = {key: value for key, value in changes.items() if not key.startswith(_settled_keys(base))}
        variants.append(base.with_changes({"source.power_dbm": None, "jamming.power_dbm": None, **changes}))
    return variants


def _settled_keys(base: Scenario) -> tuple[str, ...]:
    """Beginnings of the keys that a channel of the user's own leaves no room to vary."""
    channel = base.channel
    fadings = channel.fading, *(link.fading for link in channel.links)
    settled = {
        ("channel.path_loss_exponent", "channel.reference_loss_db"): channel.path_loss.kind.lower() != "log-distance",
        ("channel.correlation",): any(fading and fading.kind.lower() == "recorded" for fading in fadings),
        ("topology.", "wardens."): bool(channel.links),  # They may name nodes.
    }
    return tuple(key for keys, applies in settled.items() if applies for key in keys)


def _traits(network: Network) -> dict[str, float | str]:
    scenario = network.scenario
    ends = [
        (*network.graph.nodes[network.names[node]]["position"], 0)[:3] for node in (network.source, network.destination)
    ]
    loss_db = scenario.channel.reference_loss_db + 10 * scenario.channel.path_loss_exponent * math.log10(
        max(math.dist(*ends), 1)
    )
    return {
        "relays and jammers": network.helpers,
        "wardens": network.wardens,
        "wardens.colluding": network.colluding,
        "covertness.epsilon": scenario.covertness.epsilon,
        "samples a hop": network.radiometer.samples,
        "source.max_power_dbm": scenario.sender_cap_dbm,
        "jamming.max_power_dbm": scenario.jammer_cap_dbm,
        "radio.sinr_threshold_db": scenario.radio.sinr_threshold_db,
        "channel.path_loss_exponent": scenario.channel.path_loss_exponent,
        "path loss from S to D in dB": loss_db,
        "relay noise in dBm": 10 * math.log10(network.relay_noise_mw),
        "destination noise in dBm": 10 * math.log10(network.destination_noise_mw),
        "warden noise in dBm": 10 * math.log10(network.warden_noise_mw),
        "csi.error_db": scenario.csi.error_db,
        "csi.delay_slots": scenario.csi.delay_slots,
        "channel.fading": scenario.channel.fading.kind.lower(),
        "radio.rate_model": scenario.radio.rate_model.kind.lower(),
        "radio.waveform": scenario.waveform,
        "source power": "the budget" if scenario.source.power_dbm is None else "fixed",
        "jamming power": "chosen" if scenario.jamming.power_dbm is None else "fixed",
    }


def coverage_of(networks: Sequence[Network]) -> Coverage:
    """For each trait, the range of its numbers or the list of its words."""
    traits = [_traits(network) for network in networks]
    coverage: Coverage = {}
    for name, first in traits[0].items():
        if isinstance(first, str):
            coverage[name] = sorted({str(own[name]) for own in traits})
        else:
            values = [float(own[name]) for own in traits]
            coverage[name] = (min(values), max(values))
    return coverage


def outside(coverage: Coverage, network: Network) -> list[str]:
    """The ways in which a network lies outside a coverage."""
    found = []
    for name, value in _traits(network).items():
        known = coverage.get(name)
        if isinstance(known, list) and value not in known:
            found.append(f"{name} {value} (trained on {', '.join(known)})")
        elif isinstance(known, tuple) and not isinstance(value, str):
            low, high = known
            if not low - 1e-9 <= value <= high + 1e-9:
                span = f"{low:.3g}" if low == high else f"{low:.3g} to {high:.3g}"
                found.append(f"{name} {value:.3g} (trained on {span})")
    return found
