"""The exact answers in reference/expected.json, and where the policies stand on `paper`."""

import json

import numpy as np
import pytest
from oracles import REFERENCE, best_group_error, gain_over_noise, powers_at_wardens, records_of, reference, within

import netsim
from netsim.detection import closed_forms

EXPECTED = json.loads((REFERENCE / "expected.json").read_text())


def exact_answers(scenario, power_dbm):
    topology, exponent = scenario.topology, scenario.channel.path_loss_exponent
    jammers = scenario.policy.options["jammers"]
    jam_mw = 10 ** (np.array(list(jammers.values()))[:, None] / 10)
    jammer_at = np.array([topology.relays[int(name[1:]) - 1] for name in jammers]).reshape(-1, 1, 2)
    senders, receivers = [topology.source, topology.relays[0]], [topology.relays[0], topology.destination]
    power_mw = 10 ** (np.array(power_dbm) / 10)
    signals = power_mw * gain_over_noise(senders, receivers, exponent)
    interference = (jam_mw * gain_over_noise(jammer_at, receivers, exponent)).T
    jamming = jam_mw * gain_over_noise(jammer_at, topology.wardens, exponent)
    first, second = (
        best_group_error(
            jamming, mw * gain_over_noise(at, topology.wardens, exponent), scenario.radio.samples, scenario.colluding
        )
        for mw, at in zip(power_mw, senders, strict=True)
    )
    return {
        "outage": closed_forms.outage(0.1, signals, interference),
        "rate": closed_forms.mean_rate(0.1, signals, interference),
        "detection_error_hop1": first,
        "detection_error_hop2": 1 - (1 - second) * closed_forms.hop_success(0.1, signals[0], interference[0]),
    }


@pytest.mark.parametrize("name", EXPECTED)
def test_reference_scenario(name):
    scenario, expected = reference(name), dict(EXPECTED[name])
    expected_dbm = expected.pop("power_hop1_dbm"), expected.pop("power_hop2_dbm")
    assert exact_answers(scenario, expected_dbm) == pytest.approx(expected, abs=2e-3)

    result = netsim.run(scenario, replications=400, slots=1000)
    used_dbm = result.transmit_power_dbm.hop1, result.transmit_power_dbm.hop2
    for used, exact in zip(used_dbm, expected_dbm, strict=True):
        assert exact - 0.5 <= used <= exact + 0.005
    measured = result.outage, result.rate, *result.detection_error.hops
    for estimate, truth in zip(measured, exact_answers(scenario, used_dbm).values(), strict=True):
        assert within(estimate, truth)
    assert result.covert is (name != "one-jammer-fixed-power")


def test_a_fixed_power_above_the_budget_is_not_covert_however_short_the_run():
    for seed in range(5):
        result = netsim.run(reference("one-jammer-fixed-power"), replications=1, slots=10, seed=seed)
        assert (result.covert, result.exposed_slots, result.covert_rate.mean) == (False, 10, 0)
    assert netsim.run(reference("one-jammer-fixed-power", {"source.power_dbm": 5}), replications=1, slots=10).covert


@pytest.mark.parametrize(
    ("policy", "changes", "rate", "outage"),
    [
        ("rrs", {"jamming.enabled": False}, 0.0176, 0.928),
        ("rrs", {}, 0.0408, 0.902),
        ("max-min", {}, 0.115, 0.559),
        ("greedy", {}, 0.596, 0.124),
    ],
)
def test_baselines_land_where_the_model_says(paper, policy, changes, rate, outage):
    result = netsim.run(paper.with_changes(changes), policy=policy, replications=20_000, slots=10)
    assert 0.9 * rate <= result.covert_rate.mean <= 1.03 * rate
    assert result.outage.mean == pytest.approx(outage, abs=0.02)


def test_search_is_a_strong_yardstick(paper):
    result = netsim.run(paper.with_changes({"source.activity": 1}), policy="search", replications=12_000, slots=1)
    assert result.covert and result.covert_rate.ci95[0] >= 1.08


@pytest.mark.parametrize(
    ("name", "changes", "gain"),
    [
        ("paper", {}, 1.7),
        ("paper", {"jamming.power_dbm": 0}, 1.2),
        ("paper", {"routing": "direct"}, 1.15),
        ("two-flows", {}, 1.3),
    ],
)
def test_search_keeps_greedys_plan_where_it_finds_no_better(name, changes, gain):
    scenario = netsim.load(name).with_changes(changes)
    greedy, search = (
        netsim.Simulation(scenario, policy=policy, replications=300).step() for policy in ("greedy", "search")
    )
    merits = [sum(np.log1p(flow.weakest_sinr) for flow in record.flows) for record in (greedy, search)]
    assert (merits[1] >= merits[0] - 1e-9).all()
    assert search.offered_rate.mean() > gain * greedy.offered_rate.mean()


@pytest.mark.parametrize("jam_dbm", [-10, np.zeros((2, 3)), np.full((2, 8), np.nan)])
def test_a_candidate_refuses_bad_powers(jam_dbm):
    class Careless(netsim.Planner):
        def plan(self, view):
            view.candidate(np.zeros(view.lanes, int)).rate(jam_dbm)

    with pytest.raises(netsim.PartError, match=r"shape \(2, 8\)"):
        netsim.Simulation("paper", policy=Careless(), replications=2).step()


def test_a_jammer_at_its_unit_power_doubles_the_noise_on_average(paper):
    class AtUnitPower(netsim.Planner):
        def plan(self, view):
            forwarder, jam_dbm = np.zeros(view.lanes, int), np.full((view.lanes, 2), -np.inf)
            jam_dbm[:, 1] = view.candidate(forwarder).unit_dbm[:, 1]
            return forwarder, jam_dbm

    changes = {"topology.relays": [[50, 0], [60, 10]], "jamming.max_power_dbm": 60}
    hops = netsim.replay(paper.with_changes(changes), 0, 0, policy=AtUnitPower())["hops"]
    assert (10 ** ((hops.interference_dbm - hops.noise_dbm) / 10)).mean() == pytest.approx(1)


@pytest.mark.parametrize("policy", ["rrs", "rlrs"])
def test_egc_reaches_the_exact_optimum(paper, policy):
    (record,) = records_of(paper, policy=policy, replications=60, seed=1)
    problems = (powers_at_wardens(record, lane) for lane in range(60))
    optimum = np.mean([best_group_error(jamming, signal[0], 100, 2, points=2**13) for jamming, signal in problems])
    measured = netsim.run(paper, policy=policy, replications=4000, slots=100).detection_error.hop1
    assert optimum < 0.92  # So a warden that guesses, with an error of 1, fails.
    assert measured == pytest.approx(optimum, abs=0.01)
