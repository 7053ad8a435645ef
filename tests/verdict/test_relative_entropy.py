"""`covertness.measure = "kl"` against the definition, averaged over sampled fading and phases."""

import numpy as np
import pytest
from oracles import gain_over_noise, groups_of, records_of, reference
from scipy import optimize

import netsim
from netsim.registry.entry_points import registered

KL = {"covertness.measure": "kl", "source.max_power_dbm": 60}


def below_exact_db(record, lane, fading, draws=40_000):
    """By how much all hops' powers could rise before D reaches 2 epsilon^2."""
    network, rng, positions = record.network, np.random.default_rng(lane), record.positions_m[lane]
    scenario, gain = network.scenario, gain_over_noise(positions[:, None], positions[network.first_warden :])
    senders, snr = [network.source, *record.relays[lane]], []

    def amplitudes(power):
        shape = draws, *power.shape
        return np.sqrt(power * (rng.exponential(size=shape) if fading else 1)) * np.exp(2j * np.pi * rng.random(shape))

    for hop in np.flatnonzero(record.used[lane]):
        jam_mw = record.jam_mw_by_hop[lane, hop]
        cover = amplitudes((jam_mw[:, None] * gain[: network.helpers])[jam_mw > 0])
        if scenario.jamming.redraw == "uniform":
            cover *= np.sqrt(rng.random((*cover.shape[:2], 1)))
        signal, best = amplitudes(record.power_mw[lane, hop] * gain[senders[hop]]), 0
        for group in groups_of(network.wardens, network.colluding):
            g, h = cover[..., group], signal[:, group]
            whitened = np.linalg.solve(np.eye(len(group)) + g.swapaxes(1, 2) @ g.conj(), h[..., None])[..., 0]
            best = np.maximum(best, (h.conj() * whitened).sum(axis=1).real)
        snr.append(best)

    def excess(db):
        x = np.array(snr) * 10 ** (db / 10)
        total = scenario.window_slots * scenario.radio.samples * (np.log1p(x) - x / (1 + x)).mean(axis=1).sum()
        return np.log(total / (2 * scenario.covertness.epsilon**2))

    return optimize.brentq(excess, -10, 60)


ONE_WARDEN = {"topology.wardens": [[-30, 120]], "wardens.colluding": 1}


@pytest.mark.parametrize(
    ("name", "changes", "most_db"),
    [
        ("one-jammer", {**ONE_WARDEN, "channel.fading": "none"}, 0.05),
        ("no-jammer-all-collude", {"channel.fading": "none", "covertness.window_slots": 30}, 0.05),
        ("no-jammer", ONE_WARDEN, 0.5),
        ("one-jammer", {**ONE_WARDEN, "jamming.power_dbm": -20}, 0.5),
        ("four-jammers-pairs", {**ONE_WARDEN, "jamming.power_dbm": -20, "jamming.redraw": "uniform"}, 0.5),
        ("paper", {"jamming.enabled": False, "policy": "rrs"}, 3),
        ("paper", {"policy": "max-min", "routing": {"kind": "fixed", "path": ["S", "R1", "R2", "D"]}}, 3),
        ("paper", {"policy": "rrs", "routing": "direct"}, 60),
    ],
)
def test_the_budget_is_within_its_bounds_of_the_definition(name, changes, most_db):
    scenario = (netsim.load(name) if name == "paper" else reference(name)).with_changes({**KL, **changes})
    (record,) = records_of(scenario, replications=2)
    fading = changes.get("channel.fading") != "none"
    for lane in range(2):
        slack_db = 0.15 * fading  # Three standard errors of the sampled mean.
        assert -slack_db <= below_exact_db(record, lane, fading) <= most_db + slack_db
    assert "jamming.redraw" in changes or record.sinr == pytest.approx(
        record.sinr[:, :1].repeat(record.network.hops, axis=1)
    )


def test_without_cover_the_power_falls_5_db_for_a_tenfold_window():
    windows = ({**KL, "covertness.window_slots": 10**decades} for decades in range(7))
    powers_dbm = [10 * np.log10(records_of(reference("no-jammer", each))[0].power_mw[0, 0]) for each in windows]
    assert np.diff(powers_dbm) == pytest.approx(-5, abs=0.1)


@pytest.mark.parametrize(
    "changes",
    [
        {"policy": "max-min"},
        {"policy": "rrs", "routing": "direct", "jamming.redraw": "uniform", "wardens.colluding": 1},
        {
            "policy": "greedy",
            "routing": {"kind": "fixed", "path": ["S", "R1", "R2", "D"]},
            "jamming.redraw_range_db": 10,
        },
        {"policy": "max-min", "routing": "shortest-path", "source.message_slots": 5},
    ],
    ids=["relay", "direct", "fixed", "shortest-path"],
)
def test_no_built_in_warden_breaks_the_promise(paper, changes, quick_probes):
    scenario = paper.with_changes({**KL, **changes})
    for warden in registered("wardens"):
        result = netsim.run(scenario, warden=warden, replications=200, slots=25)
        assert result.covert and not result.design.findings and "any test" in result.scope
        assert all(
            hop.mean is None or hop.ci95[1] + np.ptp(hop.ci95) / 2 >= 0.9 for hop in result.detection_error.hops
        ), warden


def test_a_constant_envelope_is_refused_and_a_fixed_power_is_judged(paper):
    with pytest.raises(netsim.InputError, match="Gaussian"):
        paper.with_changes({**KL, "radio.waveform": "constant-envelope"})
    (record,) = records_of(reference("no-jammer", {**KL, "source.power_dbm": -50}))
    budget_dbm = 10 * np.log10(record.budget_mw[0, 0])
    verdicts = [
        netsim.run(reference("no-jammer", {**KL, "source.power_dbm": budget_dbm + db}), replications=2).covert
        for db in (-0.01, 0.01)
    ]
    assert verdicts == [True, False]
