"""Each function is registered under `netsim.scenarios`; its first line is what `netsim list` shows."""

import math

from netsim import Scenario


def paper() -> Scenario:
    """Eight random relays between S and D, and four wardens that collude in pairs."""
    return Scenario(name="paper")


def hardened() -> Scenario:
    """The paper's network with redrawn jamming, covert against every energy detector that does not know the fading."""
    wardens = [
        "learned",
        "hop-difference",
        "likelihood",
        "accumulating",
        "adaptive",
        "vote",
        "weighted",
        "selection",
        "egc",
    ]
    return paper().with_changes(
        {
            "name": "hardened",
            "jamming.redraw_range_db": 10,
            "covertness.design_against": wardens,
            "policy.weights": "hardened",
        }
    )


def indoor() -> Scenario:
    """A sensor floor of 40 by 30 m: weak radios, lossy walls, and two wardens outside the building."""
    return paper().with_changes(
        {
            "name": "indoor",
            "channel.path_loss_exponent": 3.5,
            "radio.max_power_dbm": 0,
            "radio.noise_figure_db": 10,
            "topology.source": [4, 15, 1],
            "topology.destination": [36, 15, 1],
            "topology.relays": [[x, y, 2.5] for x in (5, 15, 25, 35) for y in (4, 15, 26)],
            "topology.wardens": [[8, -12, 1.5], [32, 42, 1.5]],
        }
    )


def field() -> Scenario:
    """Open ground where six wardens stand among sixteen relays, all placed at random."""
    area = [[-50, 350], [-150, 150]]
    return paper().with_changes(
        {
            "name": "field",
            "channel.path_loss_exponent": 2.5,
            "topology.destination": [300, 0],
            "topology.relays": 16,
            "topology.relay_area": area,
            "topology.wardens": 6,
            "topology.warden_area": area,
        }
    )


def large() -> Scenario:
    """Ten times the paper's size: 80 random relays inside a ring of 40 wardens that collude in pairs."""
    angles = [2 * math.pi * number / 40 for number in range(40)]
    ring = [[round(50 + 145 * math.cos(angle), 1), round(145 * math.sin(angle), 1)] for angle in angles]
    return paper().with_changes({"name": "large", "topology.relays": 80, "topology.wardens": ring})


def flying_relay() -> Scenario:
    """A drone at 100 m flies to and fro over a town, and relays between ends that cannot see each other."""
    return paper().with_changes(
        {
            "name": "flying-relay",
            "channel.path_loss": {"kind": "air-to-ground", "environment": "urban"},
            "channel.links": [
                {"between": ["R1", end], "fading": {"kind": "rician", "k_factor_db": 10}}
                for end in ("source", "destination")
            ],
            "radio.slot_interval_s": 0.2,
            "topology.destination": [200, 0],
            "topology.relays": [[50, 0, 100]],
            "topology.wardens": [[100, 400]],
            "motion.R1": {"kind": "path", "waypoints": [[150, 0, 100]], "speed_m_s": 10, "loop": True},
            "policy": "fixed",
        }
    )


def two_flows() -> Scenario:
    """Two pairs, 80 m apart, that send at once and share the paper's relays and its covert budget."""
    flows = [{"source": [0, y], "destination": [100, y]} for y in (40, -40)]
    return paper().with_changes({"name": "two-flows", "flows": flows})


def queued() -> Scenario:
    """The paper's network, with messages of 100 bits that arrive at random, 500 a second, and wait in a queue."""
    traffic = {"kind": "poisson", "rate_hz": 500, "message_bits": 100}
    return paper().with_changes({"name": "queued", "source.traffic": traffic, "covertness.window_slots": 1})
