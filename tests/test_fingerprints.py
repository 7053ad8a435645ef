"""Seeded results, pinned. If a change moves them on purpose, say so in the changelog and pin the new ones."""

import pytest

import netsim

RUNS = {
    "rrs": ("paper", {"policy": "rrs"}),
    "greedy indoors": ("indoor", {"policy": "greedy"}),
    "search": ("paper", {"policy": "search"}),
    "rlrs in a field": ("field", {}),
    "likelihood": ("paper", {"policy": "max-min", "wardens.strategy": "likelihood"}),
    "redraw": ("paper", {"policy": "rrs", "jamming.redraw_range_db": 6}),
    "uniform redraw": ("paper", {"policy": "rrs", "jamming.redraw": "uniform"}),
    "kl": ("paper", {"policy": "max-min", "covertness.measure": "kl"}),
    "strict": ("paper", {"policy": "max-min", "covertness.epsilon": 0.005}),
    "deep fades": ("paper", {"policy": "rrs", "channel.fading": {"kind": "nakagami", "m": 0.5}}),
    "beyond the paper": (
        "paper",
        {
            "policy": "greedy",
            "channel": {"fading": "rician", "correlation": 0.9, "shadowing_db": 4},
            "csi.delay_slots": 1,
            "insiders.drop": ["R1"],
            "trust.enabled": True,
        },
    ),
}
# Rate, outage, hop 1 power and hop 2 detection error.
PINNED = {
    "rrs": (0.0177736, 0.959732, 5.82688, 1.03013),
    "greedy indoors": (0.632865, 0.0469799, -12.4444, 0.923285),
    "search": (1.17861, 0, 11.1127, 1.01027),
    "rlrs in a field": (0.609583, 0.147651, -3.22999, 1.02467),
    "likelihood": (0.128217, 0.516779, -29.7932, 0.993955),
    "redraw": (0.0177597, 0.946309, 2.24473, 0.983333),
    "uniform redraw": (0.0167268, 0.959732, 0.580536, 1.03605),
    "kl": (0.0140031, 0.932886, -34.1938, 1.02725),
    "strict": (0, 1, -38.9694, 1.02689),
    "deep fades": (0.0320938, 0.926174, 3.25202, 0.996222),
    "beyond the paper": (0.487866, 0.295302, -3.0438, 0.900262),
}


def fingerprint(name):
    scenario, changes = RUNS[name]
    result = netsim.run(netsim.load(scenario).with_changes(changes), replications=30, slots=10, seed=7)
    return result.rate.mean, result.outage.mean, result.transmit_power_dbm.hop1, result.detection_error.hop2


@pytest.mark.parametrize("name", RUNS)
def test_a_seeded_run_is_unchanged(name):
    assert fingerprint(name) == pytest.approx(PINNED[name], rel=1e-4)
