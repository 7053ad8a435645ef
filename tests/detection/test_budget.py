import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import fft_budget_dbm, powers_at_wardens, random_lanes, records_of

import netsim
from netsim.channel.fading import Rayleigh
from netsim.channel.radiometer import Radiometer
from netsim.channel.redraw import Redraw
from netsim.detection.budget import ExactBudget, FittedBudget, choose_budget
from netsim.detection.energy_sum import EnergyModel, GroupSum
from netsim.detection.exact import detection_error, highest_power
from netsim.detection.groups import list_groups
from netsim.numerics.units import from_db, to_db


@settings(max_examples=150)
@given(
    seed=st.integers(0, 2**32),
    jammers=st.integers(0, 12),
    wardens=st.integers(1, 6),
    colluding=st.integers(1, 6),
    epsilon=st.floats(0.01, 0.5),
    log_samples=st.floats(1, 5),
    spread_db=st.sampled_from([0, 50, 90]),
)
def test_the_fast_budget_is_just_below_the_exact_one(
    seed, jammers, wardens, colluding, epsilon, log_samples, spread_db
):
    problem = (EnergyModel(Radiometer(round(10**log_samples))), list_groups(wardens, min(colluding, wardens)), epsilon)
    lanes = random_lanes(np.random.default_rng(seed), jammers, wardens, 16, spread_db)
    fast = choose_budget(*problem)
    below_db = to_db(ExactBudget(*problem).limits(*lanes).power_mw / fast.limits(*lanes).power_mw)
    assert isinstance(fast, FittedBudget)
    assert below_db.min() >= -0.005  # The exact budget's own margin.
    assert below_db.max() <= 0.5


@pytest.mark.parametrize(("samples", "epsilon"), [(100, 0.1), (10, 0.5), (3, 0.2), (5000, 0.8)])
def test_the_exact_budget_matches_a_dense_fft_over_all_groups(samples, epsilon):
    jamming, gains = random_lanes(np.random.default_rng(samples), 3, 3, 2, spread_db=20)
    limits = ExactBudget(EnergyModel(Radiometer(samples)), list_groups(3, 2), epsilon).limits(jamming, gains)
    for lane in range(2):
        dense_dbm = fft_budget_dbm(jamming[..., lane], gains[0, 0, :, lane], samples, 2, epsilon)
        assert -0.02 <= to_db(limits.power_mw[0, lane]) - dense_dbm <= 0


@pytest.mark.parametrize("policy", ["rrs", "max-min", "greedy", "rlrs", "search"])
def test_on_paper_it_is_within_a_quarter_of_a_decibel(paper, policy):
    (record,) = records_of(paper, policy=policy, replications=300)
    cover, fast = record._conduct.cover, record.network.budget
    exact = ExactBudget(fast.model, fast.groups, fast.epsilon).limits(cover.jamming[0], cover.sender_gains)
    below_db = to_db(exact.power_mw / cover.limits.power_mw) + 0.005
    assert 0 <= below_db.min() <= below_db.max() <= 0.25


@pytest.mark.parametrize(
    ("changes", "least_share"),
    [
        ({"covertness.epsilon": 0.001}, 0.9),
        ({"covertness.epsilon": 0.9, "source.max_power_dbm": 100}, 0.995),
        ({"radio.hop_duration_s": 1e-6}, 0.995),
        ({"radio.hop_duration_s": 1e-5, "radio.waveform": "gaussian"}, 0.9),  # (N - 1) / N, for the shared symbols.
    ],
)
def test_outside_the_fitted_range_the_promise_is_met_closely(paper, changes, least_share):
    scenario = paper.with_changes({"source.max_power_dbm": 60, **changes})
    (record,) = records_of(scenario, policy="rrs", replications=8)
    radio = scenario.radio
    for lane in range(8):
        jamming, signal = powers_at_wardens(record, lane)
        groups = [group[group >= 0] for group in record.network.groups]
        errors = [
            detection_error(jamming[:, g], signal[0, g], radio.samples, gaussian=radio.waveform == "gaussian")
            for g in groups
        ]
        assert least_share <= (1 - min(errors)) / scenario.covertness.epsilon <= 1


@settings(max_examples=40)
@given(seed=st.integers(0, 2**32), jammers=st.integers(0, 8), log_samples=st.floats(1, 5), over_db=st.floats(-15, 25))
def test_the_fast_threshold_is_as_good_as_the_best(seed, jammers, log_samples, over_db):
    samples = round(10**log_samples)
    jamming, gains = random_lanes(np.random.default_rng(seed), jammers, 2, 4)
    budget = FittedBudget(EnergyModel(Radiometer(samples)), list_groups(2, 2), 0.1)
    signal = gains[0] * budget.limits(jamming, gains).power_mw[0] * from_db(over_db)
    for lane, threshold in enumerate(budget.threshold(jamming, signal, np.ones((2, 4), bool))):
        problem = jamming[..., lane], signal[..., lane], samples
        assert detection_error(*problem, threshold=threshold) <= detection_error(*problem) + 0.01


def test_gaussian_signals_can_be_easier_for_a_pair():
    jamming, gains = np.array([[[1e4], [0.0]]]), np.array([[[[1e-6], [1.0]]]] * 2)
    pair_only = np.array([[0, 1], [0, 1]], np.int32)
    constant, gaussian = (
        ExactBudget(EnergyModel(Radiometer(10, g)), pair_only, 0.01).limits(jamming, gains).power_mw[0, 0]
        for g in (False, True)
    )
    fast = FittedBudget(EnergyModel(Radiometer(10, True)), pair_only, 0.01).limits(jamming, gains).power_mw[0, 0]
    assert fast <= gaussian / 0.9 < 0.95 * constant  # The exact budget allows (N - 1) / N for shared symbols.


def test_a_coalition_includes_its_subsets_and_singles_are_always_checked():
    groups = {tuple(row[row >= 0]) for row in list_groups(4, 3, [[2, 0, 1]])}
    assert groups == {(0,), (1,), (2,), (3,), (0, 1), (0, 2), (1, 2), (0, 1, 2)}


def test_too_many_groups_ask_for_coalitions(paper):
    crowd = paper.with_changes({"topology.wardens": 200, "wardens.colluding": 100})
    with pytest.raises(netsim.InputError, match=r"wardens\.coalitions"):
        netsim.run(crowd, policy="rrs")
    listed = crowd.with_changes({"wardens.colluding": None, "wardens.coalitions": [["W1", "W2", "w9"]]})
    assert netsim.run(listed, policy="rrs", replications=20, slots=5).covert


@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**32),
    jammers=st.integers(0, 8),
    epsilon=st.floats(0.01, 0.5),
    times=st.sampled_from([4, 10, 100]),
    spread_db=st.sampled_from([0, 80]),
)
def test_gaussian_signals_may_use_the_fast_budget(seed, jammers, epsilon, times, spread_db):
    problem = EnergyModel(Radiometer(max(times * (jammers + 1), 10), gaussian=True)), list_groups(3, 2), epsilon
    lanes, fast = (
        random_lanes(np.random.default_rng(seed), jammers, 3, 8, spread_db),
        choose_budget(*problem, jammers),
    )
    below_db = to_db(ExactBudget(*problem).limits(*lanes).power_mw / fast.limits(*lanes).power_mw)
    assert isinstance(fast, FittedBudget) and -0.005 <= below_db.min() <= below_db.max() <= 1.1


def over_exact(redraw, epsilon, jamming, gains):
    model, wardens = EnergyModel(Radiometer(10_000), Rayleigh(), redraw), jamming.shape[1]
    budget = choose_budget(model, np.tile(np.arange(wardens, dtype=np.int32), (wardens, 1)), epsilon)
    exact = highest_power(GroupSum(model, jamming, gains, gains[0] > 0), epsilon)
    return budget.limits(jamming, gains[None]).power_mw[0] / exact


def test_a_large_group_averages_the_fading_away_and_the_budget_still_holds_under_a_redraw():
    loud, second = (each.ravel() for each in np.meshgrid(np.logspace(-2, 5, 22), np.logspace(-5, 0, 6)))
    jamming = np.stack([loud, loud * second])[:, None].repeat(12, axis=1)
    assert (over_exact(Redraw(40), 0.05, jamming, np.ones((1, 12, len(loud)))) <= 1).all()


def test_so_it_does_for_two_flows_and_three_evenly_jammed_wardens_of_four():
    jamming = 10 ** np.array([[2.04, 2.03, 1.99, -5.64]])
    gains = 10 ** np.array([[0.58, -0.19, 0.53, 0.38], [-0.05, 0.56, 0.5, 0.39]])
    assert from_db(-1) < over_exact(Redraw(uniform=True), 0.07, jamming[..., None], gains[..., None])[0] <= 1
