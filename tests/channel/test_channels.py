import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import (
    NOISE_MW,
    best_group_error,
    gain_over_noise,
    groups_of,
    iq_energy,
    powers_at_wardens,
    random_lanes,
    records_of,
    reference,
    sampled_error,
)
from scipy import stats

import netsim
from netsim.channel.correlated import CorrelatedStream
from netsim.channel.fading import Nakagami, Rayleigh, Rician
from netsim.channel.impulses import Impulses
from netsim.channel.radiometer import Radiometer
from netsim.detection.budget import ExactBudget, choose_budget
from netsim.detection.energy_sum import EnergyModel
from netsim.detection.exact import detection_error
from netsim.detection.groups import list_groups
from netsim.numerics.keyed import Draws
from netsim.numerics.units import to_db

LANES = np.arange(60_000, dtype=np.uint32)
DRAWS = Draws(0, LANES, LANES % 1000)


@pytest.mark.parametrize("correlation", [0, 0.9])
@pytest.mark.parametrize(
    ("fading", "amplitude"),
    [
        (Rayleigh(), stats.rayleigh(scale=0.5**0.5)),
        (Rician(10), stats.rice(20**0.5, scale=22**-0.5)),
        (Nakagami(0.5), stats.nakagami(0.5)),
        (Nakagami(3.3), stats.nakagami(3.3)),
    ],
)
def test_fading_follows_scipys_law(fading, amplitude, correlation):
    gain = fading.sample(CorrelatedStream(DRAWS, "f", 1, 2, correlation) if correlation else DRAWS.stream("f"))
    assert stats.kstest(np.sqrt(gain), amplitude.cdf).pvalue > 1e-3
    assert (stats.kstat(gain, 2), stats.kstat(gain, 3)) == pytest.approx(fading.cumulants, rel=0.12)


@pytest.mark.parametrize("fading", [{"kind": "nakagami", "m": 1}, {"kind": "rician", "k_factor_db": -np.inf}])
def test_the_limits_are_rayleigh(paper, fading):
    plain, limit = (
        netsim.run(scenario, policy="greedy", slots=10)
        for scenario in (paper, paper.with_changes({"channel.fading": fading}))
    )
    assert limit.transmit_power_dbm.hop1 == pytest.approx(plain.transmit_power_dbm.hop1, abs=0.001)
    assert limit.rate.mean == pytest.approx(plain.rate.mean, rel=1e-4)


@pytest.mark.parametrize("correlation", [0.3, 0.9, 0.999])
@pytest.mark.parametrize("lag", [1, 5, 64])
def test_the_correlation_is_the_one_asked_for(correlation, lag):
    now, before = (
        CorrelatedStream(draws, "f", 1, 2, correlation).normal_pair() for draws in (DRAWS, DRAWS.earlier(lag))
    )
    expected = correlation**lag
    assert np.corrcoef(now[0], before[0])[0, 1] == pytest.approx(
        expected, abs=4 * (1 - expected**2) / len(LANES) ** 0.5 + 1e-3
    )
    assert abs(np.corrcoef(now[0], before[1])[0, 1]) < 4 / len(LANES) ** 0.5


def test_shadowing_is_normal_in_db_and_fixed_for_a_replication():
    first, second = records_of(reference("no-jammer", {"channel.shadowing_db": 6}), 2, replications=5000)
    assert np.array_equal(first.power_mw, second.power_mw)
    assert stats.kstest(to_db(first.power_mw[:, 0]), stats.norm(-24.17, 6).cdf).pvalue > 1e-3


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize(("samples", "share"), [(1, 0.3), (20, 0.05), (2000, 0.4)])
def test_impulsive_readings_match_samples(samples, share, gaussian):
    rng, trials = np.random.default_rng(0), 3000
    noise = (rng.normal(size=(trials, samples, 2)) @ [1, 1j]) * np.sqrt(
        np.where(rng.random((trials, samples)) < share, 30, 1) / 2
    )
    signal = rng.normal(size=(trials, samples, 2)) @ [1, 1j] * 2**0.5 if gaussian else 2.0
    drawn = Radiometer(samples, gaussian, Impulses(share, 30, samples)).draw(DRAWS.stream("n")).energy(np.array(4.0))
    assert stats.ks_2samp(drawn, (np.abs(signal + noise) ** 2).mean(axis=1)).pvalue > 1e-3


@settings(max_examples=40)
@given(
    fading=st.one_of(st.floats(-10, 40).map(Rician), st.floats(1, 100).map(Nakagami)),
    seed=st.integers(0, 2**32),
    jammers=st.integers(0, 8),
    colluding=st.integers(1, 3),
    epsilon=st.floats(0.01, 0.5),
    log_samples=st.floats(1, 5),
)
def test_the_fast_budget_is_just_below_the_exact_one_on_other_fading(
    fading, seed, jammers, colluding, epsilon, log_samples
):
    problem = EnergyModel(Radiometer(round(10**log_samples)), fading), list_groups(3, colluding), epsilon
    lanes = random_lanes(np.random.default_rng(seed), jammers, 3, 16, spread_db=80)
    below_db = to_db(ExactBudget(*problem).limits(*lanes).power_mw / choose_budget(*problem).limits(*lanes).power_mw)
    assert -0.005 <= below_db.min() <= below_db.max() <= 0.8


def amplitudes(rng, law):
    return lambda shape: law.rvs(shape, random_state=rng) * np.exp(2j * np.pi * rng.random(shape))


class Steady(netsim.Fading):
    def sample(self, random):
        return 0.5 + random.uniform()


STEADY = type(
    "Law", (), {"rvs": staticmethod(lambda shape, random_state: np.sqrt(random_state.uniform(0.5, 1.5, shape)))}
)
RAYLEIGH = stats.rayleigh(scale=0.5**0.5)
CHANNELS = {
    "rician": ({"channel.fading": {"kind": "rician", "k_factor_db": 10}}, stats.rice(20**0.5, scale=22**-0.5)),
    "nakagami": ({"channel.fading": {"kind": "nakagami", "m": 0.5}}, stats.nakagami(0.5)),
    "own": ({"channel.fading": Steady()}, STEADY),
    "shadowing": ({"channel.shadowing_db": 8}, RAYLEIGH),
    "impulses": ({"channel.impulse_share": 0.05}, RAYLEIGH),
    "unsure": ({"wardens.noise_uncertainty_db": 2}, RAYLEIGH),
    "hidden": ({"wardens.position_error_m": 20}, RAYLEIGH),
    "correlated": ({"channel.correlation": 0.9, "csi.delay_slots": 2}, RAYLEIGH),
}


@pytest.mark.parametrize("policy", ["rrs", "rlrs"])
@pytest.mark.parametrize("channel", CHANNELS)
def test_the_promise_holds_on_iq_samples(paper, channel, policy, few_plans):
    """The best group and threshold are found on one half of the samples, and measured on the other."""
    (changes, law), samples, trials, plans = CHANNELS[channel], 20, 12_000, 6
    scenario, rng = (paper.with_changes({"radio.hop_duration_s": samples * 1e-6, **changes}), np.random.default_rng(0))
    (record,) = records_of(scenario, policy=policy, replications=plans)
    gaps, fade = [], amplitudes(rng, law)
    for lane in range(plans):
        jamming, (signal, _) = powers_at_wardens(record, lane)
        if channel == "shadowing":
            jamming, signal = (
                part[..., lane]
                for part in (
                    record._conduct.cover.jamming[0],
                    record._conduct.cover.sender_gain[0] * record.power_mw[:, 0],
                )
            )
        shape = (trials, 4, samples)
        power = np.where(rng.random(shape) < scenario.channel.impulse_share, 100, 1)
        power = power * 10 ** (rng.uniform(-1, 1, (trials, 4, 1)) * scenario.wardens.noise_uncertainty_db / 10)

        def wave(powers, fade=fade):
            return np.sqrt(powers)[:, None] * fade((trials, 4, 1)) * 1j ** rng.integers(4, size=(trials, 1, samples))

        silent = (rng.normal(size=(*shape, 2)) @ [1, 1j]) * np.sqrt(power / 2) + sum(map(wave, jamming))
        energies = np.stack([(np.abs(received) ** 2).mean(axis=2) for received in (silent, silent + wave(signal))])
        tests = []
        for group in groups_of(4, 2):
            quiet, loud = energies[..., group].sum(axis=2)
            cuts = np.quantile(quiet, np.linspace(0.005, 0.995, 100))
            told = (loud[:, None] > cuts).astype(int) - (quiet[:, None] > cuts)
            tests += zip(told[::2].mean(axis=0), told[1::2].mean(axis=0), strict=True)
        gaps.append(max(tests)[1])
    error = np.sqrt(0.15 / (trials / 2))
    assert max(gaps) <= 0.1 + 3.5 * error and np.mean(gaps) <= 0.1 + 3 * error / plans**0.5
    assert max(gaps) > (0.02 if channel == "hidden" else 0.06)  # Nor is the budget needlessly low.


@pytest.mark.parametrize(("fading", "law"), [(Rician(10), CHANNELS["rician"][1]), (Nakagami(0.5), stats.nakagami(0.5))])
def test_the_exact_transform_matches_iq_samples(fading, law):
    rng = np.random.default_rng(1)
    silent, sending = (iq_energy(rng, powers, 20, 80_000, amplitudes(rng, law)) for powers in ([[0, 0]], [[0.4, 0.2]]))
    sampled = (silent > 2.3).mean() + (sending <= 2.3).mean()
    assert detection_error([], [0.4, 0.2], 20, threshold=2.3, fading=fading) == pytest.approx(sampled, abs=0.009)


@pytest.mark.parametrize("channel", ["rician", "own", "impulses", "unsure"])
def test_egc_is_not_blind_on_other_channels(channel):
    result = netsim.run(reference("no-jammer", CHANNELS[channel][0]), slots=100)
    assert result.covert and 0.893 <= result.detection_error.hop1 <= 0.925


def test_unsure_wardens_raise_the_budget():
    sure, unsure = (netsim.run(reference("no-jammer", {"wardens.noise_uncertainty_db": db})) for db in (0, 2))
    assert unsure.covert and unsure.transmit_power_dbm.hop1 > sure.transmit_power_dbm.hop1 + 4


def test_fading_without_a_mean_of_one_is_refused(paper):
    loud = type("Loud", (netsim.Fading,), {"sample": lambda self, random: 2 * random.exponential()})
    with pytest.raises(netsim.PartError, match="mean 1"):
        netsim.run(paper.with_changes({"channel.fading": loud()}))


def test_the_budget_covers_the_whole_error_disc():
    scenario = reference("blinded-sum", {"wardens.position_error_m": 20})
    (record,) = records_of(scenario, replications=2000)
    off_m = np.linalg.norm(record.positions_m[:, -2:, :2] - scenario.topology.wardens, axis=2)
    assert stats.kstest((off_m.ravel() / 20) ** 2, "uniform").pvalue > 1e-3
    assert np.ptp(record.power_mw, axis=0).max() == 0 and not record.exposed.any()
    for angle in np.linspace(0, 2 * np.pi, 12, endpoint=False):
        wardens = np.add(scenario.topology.wardens, 20 * np.array([np.cos(angle), np.sin(angle)]))
        jamming, signal = (
            10 * gain_over_noise([-25, 110], wardens)[None],
            record.power_mw[0, 0] * gain_over_noise([0, 0], wardens),
        )
        assert best_group_error(jamming, signal, 100, 2) >= 0.9


def test_rate_models(paper):
    def record(model):
        return records_of(paper.with_changes({"radio.rate_model": model}), policy="greedy", replications=500)[0]

    sinr = record("shannon").sinr.min(axis=1)
    short = np.log2(1 + sinr) - np.sqrt((1 - (1 + sinr) ** -2) / 100) * stats.norm.isf(1e-5) * np.log2(np.e)
    packets = record({"kind": "finite-blocklength", "block_error_rate": 1e-5})
    assert packets.offered_rate == pytest.approx(np.maximum(short, 0), abs=1e-3)
    assert np.array_equal(packets.outage, packets.active & (packets.offered_rate == 0))
    assert np.array_equal(record({"kind": "fixed-rate", "rate_bps_hz": 1}).offered_rate, sinr >= 1)


def test_actors_see_late_and_noisy_gains_but_the_air_does_not(paper):
    def seen(changes):
        records = records_of(
            paper.with_changes({"channel.correlation": 0.8, **changes}), 4, policy="fixed", replications=3000
        )
        return [record._conduct.slot.sensing for record in records], records[3].sinr

    (now, sinr), (late, late_sinr), (noisy, _) = (seen({}), seen({"csi.delay_slots": 2}), seen({"csi.error_db": 3}))
    assert np.array_equal(late[3].helpers_to(8), now[1].helpers_to(8)) and np.array_equal(sinr, late_sinr)
    assert np.array_equal(noisy[3].earlier(1).helpers_to(8), noisy[2].helpers_to(8))
    assert (
        stats.kstest(to_db(noisy[0].helpers_to(8) / now[0].helpers_to(8)).ravel(), stats.norm(0, 3).cdf).pvalue > 1e-3
    )
    assert now[3].helpers_to(8)[0] * records_of(paper, policy="fixed", replications=3000)[0].power_mw[
        :, 0
    ] / NOISE_MW == pytest.approx(sinr[:, 0])


EVERYTHING = {
    "channel": {"fading": "rician", "correlation": 0.9, "shadowing_db": 4},
    "csi": {"delay_slots": 1, "error_db": 1},
    "wardens.position_error_m": 5,
    "radio.slot_interval_s": 5,
    "motion.relays": {"kind": "random-waypoint", "area": [[0, 100], [-50, 50]], "speed_m_s": 9},
    "motion.W1": {"kind": "path", "waypoints": [[0, 50]], "speed_m_s": 3},
    "insiders": {"drop": ["R1"], "lie": ["R1"], "silent": ["R2"], "chance": 0.5},
}


@pytest.mark.parametrize("trust", [False, True])
def test_all_together_lanes_change_nothing_and_a_slot_replays(paper, tmp_path, trust):
    scenario = paper.with_changes({**EVERYTHING, "trust.enabled": trust})
    options = {"policy": "greedy", "replications": 3, "slots": 30}
    assert (
        netsim.run(scenario, trace=tmp_path, **options).to_dict() == netsim.run(scenario, lanes=2, **options).to_dict()
    )
    assert (
        netsim.replay(scenario, 2, 29, policy="greedy").to_dict() == netsim.read_trace(tmp_path).slot(2, 29).to_dict()
    )


def test_all_of_it_survives_toml(paper, cli):
    from pathlib import Path

    from netsim.scenario.toml import to_toml

    scenario = paper.with_changes(EVERYTHING)
    Path("s.toml").write_text(to_toml(scenario))
    assert cli("show", "s.toml", "--json").json == scenario.to_dict()


@pytest.mark.parametrize(
    "changes",
    [{"motion.W1": {"kind": "path", "waypoints": [[-10, 70]], "speed_m_s": 100}}, {"wardens.position_error_m": 40}],
)
def test_calibration_leaves_no_rare_plan_in_plain_view(changes):
    """A warden that passes by once, or stands at the near edge of its disc, is too rare for the probe to see."""
    start = [-10, 10_070] if "motion.W1" in changes else [-30, 120]
    unsure = {
        "wardens.noise_uncertainty_db": 3,
        "radio.slot_interval_s": 1,
        "topology.wardens": [start],
        "radio.max_power_dbm": 40,
    }
    scenario = reference("one-jammer", {**unsure, **changes})
    records = records_of(scenario, 101, replications=200, expected_slots=200)
    errors = [
        detection_error(jamming, signal[0], 100)
        for jamming, signal in (powers_at_wardens(records[100], lane) for lane in range(200))
    ]
    assert min(errors) >= 0.89


def test_a_pair_is_held_to_the_promise_under_unsure_noise():
    scenario = reference(
        "no-jammer",
        {"topology.wardens": [[0, 100], [0, -137]], "wardens.colluding": 2, "wardens.noise_uncertainty_db": 3},
    )
    pair = type("Pair", (netsim.WardenStrategy,), {"score": lambda self, heard: heard.energy.sum(axis=1)})
    assert netsim.run(scenario, warden=pair(), design_against="egc", slots=100).detection_error.hop1 >= 0.893


def test_unsure_noise_changes_which_group_is_best(few_plans):
    """The far pair binds the calculated budget. Unsure noise blinds it, but not the near pair, which is jammed."""
    wardens, jammers = [[-250, 0], [-250, 10], [0, 30], [0, -30]], [[0, 35], [0, -35]]
    changes = {"topology": {"relays": 0, "wardens": wardens, "jammers": jammers}, "wardens.noise_uncertainty_db": 3}
    scenario = netsim.load("paper").with_changes(
        {**changes, "policy": {"kind": "fixed", "jammers": {"J1": -30, "J2": -30}}}
    )
    result, rng, near = netsim.run(scenario), np.random.default_rng(0), np.array(wardens[2:])
    jamming = (1e-3 * gain_over_noise(np.array(jammers)[:, None], near) * rng.exponential(size=(100_000, 2, 2))).sum(
        axis=1
    )
    signal = (
        10 ** (result.transmit_power_dbm.hop1 / 10) * gain_over_noise([0, 0], near) * rng.exponential(size=(100_000, 2))
    )
    noise = 10 ** rng.uniform(-0.3, 0.3, (100_000, 2))
    error, slack = sampled_error(
        *((noise * rng.noncentral_chisquare(200, 200 * p / noise)).sum(axis=1) for p in (jamming, jamming + signal))
    )
    assert result.covert and 0.9 - 3 * slack <= error <= 0.92
    assert result.detection_error.hop1 == pytest.approx(error, abs=0.015)


def test_a_probe_does_not_vouch_for_where_nodes_move_later(few_plans):
    """Far away, a warden hears no jamming, and subtracting hops gains it nothing. Next to the jammer it does."""
    walk = {"kind": "path", "waypoints": [[-30, 120]], "speed_m_s": 500}
    changes = {"topology.wardens": [[-30, 5120]], "motion.W1": walk, "radio.slot_interval_s": 1}
    scenario = reference("one-jammer", {**changes, "source.max_power_dbm": 0})
    simulation = netsim.Simulation(scenario, warden="hop-difference", expected_slots=5)
    assert simulation.run(5).covert and not simulation.run(15).covert
