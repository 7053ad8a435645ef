"""Variants of a scenario, for actors that are to serve many."""

import math

import numpy as np

from netsim.scenario import Scenario
from netsim.scenario.sections import Insiders

_VARIANTS = 240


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
        options += [(0.4, {"control.rounds": int(rng.choice([2, 2, 2, 3]))}), (0.4, _other_slot(base, rng))]
        changes = {key: value for chance, option in options if rng.random() < chance for key, value in option.items()}
        changes = {key: value for key, value in changes.items() if not key.startswith(_settled_keys(base))}
        variants.append(base.with_changes({"source.power_dbm": None, "jamming.power_dbm": None, **changes}))
    return variants


def _other_slot(base: Scenario, rng: np.random.Generator) -> dict[str, object]:
    """Another route, or more flows, where the scenario leaves both open."""
    if (
        base.routing
        or base.flows
        or base.topology.from_outside
        or base.channel.links
        or base.processes
        or base.motion
        or base.insiders != Insiders()
    ):
        return {}
    (_, _), (low, high), *_ = base.topology.relay_area
    ends = base.topology.source, base.topology.destination
    flows = [
        {
            end: [place[0], rng.uniform(low, high), *place[2:]]
            for end, place in zip(("source", "destination"), ends, strict=True)
        }
        for _ in range(rng.choice([2, 2, 3, 4]))
    ]
    choices: list[dict[str, object]] = [
        {"routing": "direct"},
        {"routing": "direct", "jamming.full_duplex": True, "radio.self_interference_db": rng.uniform(-125, -90)},
        {"routing": {"kind": "shortest-path", "hops": int(rng.integers(2, 5))}},
        {"flows": flows},
        {"flows": flows, "routing": str(rng.choice(["direct", "relay"]))},
    ]
    return choices[rng.integers(len(choices))]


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
