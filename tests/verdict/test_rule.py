"""The rule about bits, checked by a simulation of the wardens that shares no code with the product."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import gain_over_noise, reference, sampled_error
from scipy.special import logsumexp

import netsim
from netsim.engine.design import Finding, Probed
from netsim.engine.setup import Setup
from netsim.running.job import Extent
from netsim.running.split import measure
from netsim.running.workers import Workers
from netsim.verdict.gaps import best_cut, gap_at, window_sums
from netsim.verdict.search import smallest_passing
from netsim.wardens.egc import EqualGain

RELAY, JAMMER, WARDENS = [50, 0], [50, 150], np.array([[-30.0, 120], [130, 120]])
ONE_JAMMER_FOR_TWO = {"topology.relays": [RELAY, JAMMER], "topology.wardens": WARDENS.tolist()}
SAMPLES, DRAWS, LOUD_MW = 100, 20_000, 1.0


class Hostile(netsim.Actor):
    """Jams in a share of the slots at random, or in one slot of 25."""

    remembers = False

    def __init__(self, share=None):
        self.share = share

    def bid(self, view):
        return np.full(view.lanes, view.number == 0)

    def jam(self, view):
        loud = view.slot % 25 == 7 if self.share is None else view.public.random("loud").uniform() < self.share
        return np.where(loud, 0.0, -np.inf)


def largest_change(first, second):
    return (np.abs(second - first) / np.sqrt(first + second)).max(axis=1)


class LargestChange(netsim.WardenStrategy):
    remembers = False

    def score(self, heard):
        return heard.energy.sum(axis=1) if heard.hop == 1 else largest_change(heard.first_hop.energy, heard.energy)


def sampled_detection_error(strategy, jam_mw, power_mw, rng):
    """On hop 2, where each of the three is at its best."""
    jamming = jam_mw * gain_over_noise(JAMMER, WARDENS) * rng.exponential(size=(DRAWS, 2))
    mean_signals = power_mw[:, None, None] * gain_over_noise(np.array([[[0, 0]], [RELAY]]), WARDENS)[:, None]
    signals, noise = mean_signals * rng.exponential(size=(2, DRAWS, 2)), rng.normal(size=(2, DRAWS, 2))
    rest, scores = rng.chisquare(2 * SAMPLES - 1, (2, DRAWS, 2)), []

    def log_density(value, mean, power):
        variance = (1 + 2 * power) / SAMPLES
        return -((value - mean) ** 2) / (2 * variance) - np.log(variance) / 2

    for sent in (0, 1):
        energy = ((noise + np.sqrt(2 * SAMPLES * (jamming + sent * signals))) ** 2 + rest) / (2 * SAMPLES)
        if strategy == "informed":
            ratio = log_density(energy, 1 + jamming + signals, jamming + signals) - log_density(
                energy, 1 + jamming, jamming
            )
            scores.append(ratio.sum(axis=(0, 2)))
        elif strategy == "hop-difference":
            quantiles = -np.log((np.arange(6) + 0.5) / 6)
            shifts = (quantiles[:, None, None] * mean_signals[1] - quantiles[:, None] * mean_signals[0]).reshape(
                -1, 1, 2
            )
            change, power = (energy[1] - energy[0]) / 2**0.5, np.maximum(energy.mean(axis=0) - 1, 0)
            ratio = logsumexp(log_density(change, shifts / 2**0.5, power), axis=0) - log_density(change, 0, power)
            scores.append(ratio.sum(axis=1))
        else:
            scores.append(largest_change(*energy))
    return sampled_error(*scores)[0]


@pytest.mark.parametrize(
    "strategy", ["hop-difference", "informed", LargestChange()], ids=["difference", "informed", "own"]
)
@pytest.mark.parametrize("share", [0.2, 0.001, None])
def test_hostile_policies_keep_the_rule(paper, strategy, share):
    """At the smallest share, the threshold is so high that the loud plans carry much of what arrives."""
    threshold = {"radio.sinr_threshold_db": -2 if share == 0.001 else -10}
    scenario, rng = paper.with_changes({**ONE_JAMMER_FOR_TWO, **threshold}), np.random.default_rng(0)
    simulation = netsim.Simulation(scenario, policy=Hostile(share), warden=strategy, replications=2000)
    slots = [simulation.step() for _ in range(50)]
    jam_mw, power_mw, rate = (
        np.concatenate([getattr(s, name) for s in slots]) for name in ("total_jam_mw", "power_mw", "offered_rate")
    )
    assert simulation.result().covert
    slack = 3 * np.sqrt(0.2 / DRAWS)
    for weight in filter(np.any, (np.ones(len(rate)), rate)):
        unsafe = 0
        for kind in filter(lambda kind: weight @ kind, (jam_mw > 0, jam_mw == 0)):
            chosen = rng.choice(len(rate), 4, p=weight * kind / (weight @ kind))
            errors = np.array([sampled_detection_error(strategy, jam_mw[at], power_mw[at], rng) for at in chosen])
            unsafe += (its_share := weight @ kind / weight.sum()) * np.mean(errors < 0.88 - slack)
            assert its_share < 0.1 or errors.mean() >= 0.9 - slack
        assert unsafe <= 0.01


def test_that_simulation_sees_a_plan_at_the_egc_budget(paper):
    scenario, rng = paper.with_changes(ONE_JAMMER_FOR_TWO), np.random.default_rng(0)
    record = netsim.Simulation(scenario, policy=Hostile(1.0)).step()
    assert all(
        sampled_detection_error(each, LOUD_MW, record.power_mw[0], rng) < 0.5
        for each in ("hop-difference", "informed", None)
    )


@pytest.mark.parametrize("share", [0.2, 0.001, None])
def test_hostile_policies_are_caught_without_a_back_off(paper, share):
    """So high a threshold that only the loud plans carry bits."""
    scenario = paper.with_changes({**ONE_JAMMER_FOR_TWO, "radio.sinr_threshold_db": 0})
    result = netsim.run(scenario, policy=Hostile(share), warden=LargestChange(), design_against="egc", replications=2)
    assert result.design.findings[0].passes is False and (result.covert, result.covert_rate.mean) == (False, 0)


def test_safe_plans_keep_their_rate_among_unsafe_ones(paper):
    def rate_of_quiet_slots(share):
        scenario = paper.with_changes(ONE_JAMMER_FOR_TWO)
        simulation = netsim.Simulation(scenario, policy=Hostile(share), warden="hop-difference", replications=4000)
        slots = [simulation.step() for _ in range(25)]
        assert simulation.result().covert
        return np.mean([slot.offered_rate for slot in slots if slot.slot[0] != 7])

    assert rate_of_quiet_slots(None) >= 0.9 * rate_of_quiet_slots(0.0) > 0


def test_matched_hops_let_max_min_reach_its_rate_against_informed():
    result = netsim.run("paper", policy="max-min", warden="informed")
    assert result.covert and result.covert_rate.mean >= 0.055 and result.design.backoffs[0].matched


def test_a_longer_run_is_probed_again(paper):
    class Late(Hostile):
        def jam(self, view):
            return np.where(view.slot >= 10, 0.0, -np.inf)

    scenario = paper.with_changes({**ONE_JAMMER_FOR_TWO, "covertness.design_against": "egc"})
    simulation = netsim.Simulation(scenario, policy=Late(), warden="selection", expected_slots=10)
    quiet = netsim.Simulation(scenario, policy=Late(), warden="hop-difference", expected_slots=10)
    assert simulation.run(10).covert and simulation.run(10).design.probed_slots == 20
    assert quiet.run(10).covert is not False and quiet.run(10).covert is False


def test_a_subclass_keeps_the_calculation_until_it_decides_otherwise(paper):
    class Empty(EqualGain):
        pass

    class Other(Empty):
        def score(self, heard):
            return super().score(heard) * 1.0

    plain, empty, other = (
        netsim.run(paper, policy="rrs", warden=each, design_against="egc", replications=50)
        for each in ("egc", Empty(), Other())
    )
    assert empty.covert and netsim.run(paper, policy="rrs", warden=Empty(), replications=50).rate == plain.rate
    assert (len(empty.design.findings), len(other.design.findings)) == (0, 1)


def test_design_against_a_list_all_or_a_key(paper, cli, few_plans):
    size, names = {"policy": "max-min", "replications": 50}, ["selection", "informed"]
    listed, keyed = (
        netsim.run(paper, design_against=names, **size),
        netsim.run(paper.with_changes({"covertness.design_against": names}), **size),
    )
    typed = cli(
        "run",
        "paper",
        "--policy",
        "max-min",
        "--replications",
        50,
        "--json",
        *(f"--design-against={name}" for name in names),
    )
    assert listed.rate == keyed.rate and typed.json["rate"]["mean"] == listed.rate.mean
    assert listed.verdict == "covert against egc, selection and informed, for each hop of one slot"
    everything = netsim.run(paper, design_against="all", slots=10, **size)
    assert (
        everything.covert and len(everything.design.scope) == 10 and len(everything.design.findings) == 8
    )  # Of one slot, `accumulating` is `likelihood`.
    with pytest.raises(netsim.InputError, match=r"design_against.*informed"):
        netsim.run(paper, design_against=["egc", "informd"], **size)


@pytest.mark.parametrize(
    ("warden", "name", "changes"),
    [
        ("accumulating", "one-jammer", {}),
        ("accumulating", "four-jammers-pairs", {"jamming.redraw": "uniform"}),
        ("weighted", "one-jammer", {}),
    ],
)
def test_a_window_holds_in_a_run_of_whole_windows(warden, name, changes, few_plans):
    """The probe calculates a window, or resamples it from single slots. The run really lives through it."""
    scenario = reference(name, {"source.message_slots": 20, "covertness.window_slots": 20, **changes})
    result = netsim.run(scenario, warden=warden, replications=4000, slots=40 if changes else 100)
    worst = min(result.detection_error.hops, key=lambda hop: hop.mean)
    assert result.covert and "a whole message of 20 slots" in result.scope
    assert 0.9 - np.ptp(worst.ci95) <= worst.mean <= 0.96


def test_a_window_too_long_to_probe_is_held_by_calculation():
    scenario = reference("one-jammer", {"covertness.window_slots": 10**6, "wardens.strategy": "weighted"})
    safe = netsim.run(scenario, replications=5)
    assert safe.covert and not safe.design.findings[0].heard
    assert netsim.run(scenario, warden="accumulating", replications=5).design.findings[0].heard
    assert netsim.run(scenario.with_changes({"source.power_dbm": -20}), replications=5).covert is None


def test_no_warning_and_no_nan(paper, quick_probes, recwarn):
    class Chooses(LargestChange):
        def choose_group(self, outlook):
            return np.full((outlook.lanes, 1), 3)

    size = {"policy": "max-min", "replications": 50}
    redrawn = netsim.run(paper.with_changes({"jamming.redraw_range_db": 10}), warden="hop-difference", **size)
    strict = netsim.run(paper.with_changes({"covertness.epsilon": 0.005}), warden=Chooses(), **size)
    assert np.isfinite([*redrawn.transmit_power_dbm.hops, *strict.transmit_power_dbm.hops]).all() and not recwarn


@pytest.mark.parametrize(("passes", "rate_is"), [(True, "kept"), (None, "missing"), (False, "zero")])
def test_findings_give_the_verdict(passes, rate_is):
    result, worst = netsim.run(reference("no-jammer"), replications=5), Probed(detection_error=0.9, ci95=(0.89, 0.91))
    finding = Finding(strategy="x", window_slots=1, heard=True, worst=worst, hops=(), unsafe_share=0, passes=passes)
    setup = Setup.of(result.scenario).with_design(result.design.model_copy(update={"findings": (finding,)}))
    judged = measure(setup, Extent(range(5), 50, 0), Workers(1))
    assert judged.covert is passes
    assert judged.covert_rate.mean == {"kept": result.rate.mean, "missing": None, "zero": 0}[rate_is]


@given(needed_db=st.floats(0, 70), db_a_decade=st.floats(5, 20))
def test_the_search_finds_a_small_back_off_that_passes(needed_db, db_a_decade):
    found = smallest_passing(lambda db: min(1, 0.1 * 10 ** ((needed_db - db) / db_a_decade)), 0.1, least_db=0)
    assert needed_db - 1e-9 <= found <= needed_db + 0.6


@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(-5, 5)), min_size=1, max_size=30))
def test_the_best_cut_is_the_best_of_all_thresholds_either_way(pairs):
    silent, sending = np.array(pairs, float).T
    best = max(abs(gap_at(silent, sending, threshold).mean()) for threshold in np.arange(-5.5, 6))
    assert best_cut(silent, sending).best_gap == pytest.approx(best)


@pytest.mark.parametrize("slots", [2, 7, 1000])
def test_window_sums_have_the_mean_and_variance_of_sums(slots):
    silent = np.random.default_rng(0).normal(size=(50, 4000))
    low, high = window_sums(silent, silent + 0.01, slots, seed=1)
    assert high - low == pytest.approx(0.01 * slots) and low.var(axis=1).mean() == pytest.approx(slots, rel=0.03)


def test_a_design_that_is_given_twice_is_refused(cli):
    twice = "paper", "--design-against", "egc"
    assert "given twice" in cli("run", *twice, "--set", "covertness.design_against=informed").err
    assert "given twice" in cli("sweep", *twice, "--vary", "covertness.design_against=egc,informed", "--out", "out").err


def test_a_strategy_as_good_as_egc_is_not_called_a_breach():
    """With one warden and no fading, no test beats the promise at the calculated budget."""
    runs = [
        netsim.run("square-root-law", warden="selection", design_against="egc", replications=2, seed=seed)
        for seed in range(3)
    ]
    assert all(run.covert is None and run.design.probe[0].ci95[1] >= 0.9 for run in runs)
