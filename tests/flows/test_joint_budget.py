"""The budget of several flows, against a dense FFT and against the definition of relative entropy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import fft_detection_error, gain_over_noise, groups_of, random_flows, random_lanes, records_of
from scipy import optimize

import netsim
from netsim.channel.fading import Nakagami, Rayleigh, Rician
from netsim.channel.radiometer import Radiometer
from netsim.channel.redraw import Redraw
from netsim.detection.budget import ExactBudget, choose_budget
from netsim.detection.energy_sum import EnergyModel
from netsim.detection.groups import list_groups
from netsim.numerics.units import to_db

UNCAPPED = {"source.max_power_dbm": 80}


def at_wardens(record, lane, hop):
    """Mean jamming (jammers, wardens) and signals (flows, wardens), from the positions alone."""
    network, positions = record.network, record.positions_m[lane]
    gain, jam_mw = (
        gain_over_noise(positions[:, None], positions[network.first_warden :]),
        record.jam_mw_by_hop[lane, hop],
    )
    signals = [
        flow.power_mw[lane, hop] * gain[[source, *flow.relays[lane]][hop]]
        for flow, source in zip(record.flows, network.sources, strict=True)
        if flow.used[lane, hop]
    ]
    return (jam_mw[:, None] * gain[: network.helpers])[jam_mw > 0], np.array(signals)


def least_error(jamming, signals, groups):
    return min(
        fft_detection_error(jamming[:, group], signals[:, group], 100, wardens=len(group), points=2**13)
        for group in groups
    )


@pytest.mark.parametrize(("flows", "policy"), [(2, "greedy"), (3, "rrs"), (4, "max-min"), (4, "search")])
def test_with_all_flows_sending_the_promise_holds_within_a_decibel(paper, flows, policy):
    (record,) = records_of(
        paper.with_changes({**UNCAPPED, "flows": random_flows(flows, flows)}), policy=policy, replications=6
    )
    for lane in range(6):
        for hop in range(2):
            jamming, signals = at_wardens(record, lane, hop)
            assert (
                least_error(jamming, signals, groups_of(4, 2))
                >= 0.9
                > least_error(jamming, signals * 10**0.1, groups_of(4, 2))
            )


def test_flows_keep_the_proportions_of_their_solo_budgets(paper):
    flows, direct = (
        random_flows(1, 3),
        paper.with_changes({**UNCAPPED, "routing": "direct", "policy": {"kind": "fixed", "jammers": {"R1": 10}}}),
    )
    (joint,) = records_of(direct.with_changes({"flows": flows}), replications=20)
    alone = [records_of(direct.with_changes({"flows": [flow]}), replications=20)[0].power_mw for flow in flows]
    scales = np.array([flow.power_mw / solo_mw for flow, solo_mw in zip(joint.flows, alone, strict=True)])
    assert scales == pytest.approx(scales[:1].repeat(3, axis=0)) and scales.max() < 1


@settings(max_examples=25)
@given(
    seed=st.integers(0, 2**32),
    flows=st.sampled_from([2, 4, 32]),
    colluding=st.integers(1, 2),
    law=st.sampled_from(
        [(Rayleigh(), Redraw()), (Rician(6), Redraw()), (Nakagami(0.5), Redraw()), (Rayleigh(), Redraw(10))]
    ),
)
def test_the_fast_budgets_are_just_below_the_exact_one(seed, flows, colluding, law):
    rng, problem = np.random.default_rng(seed), (EnergyModel(Radiometer(100), *law), list_groups(3, colluding), 0.1)
    jamming, gains = random_lanes(rng, 3, 3, 4, senders=flows)
    below_db = to_db(
        ExactBudget(*problem).limits(jamming, gains).power_mw / choose_budget(*problem).limits(jamming, gains).power_mw
    )
    assert -0.005 <= below_db.min() <= below_db.max() <= 1


def sites(paper, flows_at, collude_across=False):
    """Copies of a small network, 2 km apart, with so many flows at each."""
    offsets = [2000 * site for site in range(len(flows_at))]
    return paper.with_changes(
        {
            "flows": [
                {"source": [x, 30 * y], "destination": [x + 100, 30 * y]}
                for x, flows in zip(offsets, flows_at, strict=True)
                for y in range(flows)
            ],
            "topology.relays": [[x + 50, y] for x in offsets for y in (-40, 0, 40)],
            "topology.wardens": [[x + 50, y] for x in offsets for y in (-200, 200)],
            "wardens.coalitions": None
            if collude_across
            else [[f"W{2 * site + 1}", f"W{2 * site + 2}"] for site in range(len(offsets))],
        }
    )


@pytest.mark.parametrize(
    "policy", ["max-min", {"kind": "fixed", "forwarder": ["R2", "R5"], "jammers": {"R1": -10, "R4": -10}}]
)
def test_distant_flows_keep_their_solo_rate(paper, policy):
    alone = policy if isinstance(policy, str) else {"kind": "fixed", "forwarder": "R2", "jammers": {"R1": -10}}
    solo = netsim.run(sites(paper, [1]), policy=alone, replications=1000, slots=200).covert_rate.mean
    both = netsim.run(sites(paper, [1, 1]), policy=policy, replications=1000, slots=200)
    assert both.covert and solo > 0.02
    assert min(flow.covert_rate.mean for flow in both.flows) >= 0.95 * solo


@pytest.mark.parametrize("collude_across", [False, True])
def test_a_crowded_site_does_not_cost_a_distant_one_unless_their_wardens_collude(paper, collude_across):
    direct = paper.with_changes({"routing": "direct", "policy": "max-min"})
    (solo,), (record,) = records_of(sites(direct, [1])), records_of(sites(direct, [3, 1], collude_across))
    kept = record.flows[3].power_mw[0, 0] / solo.power_mw[0, 0]
    assert kept > 0.97 or collude_across
    assert record.flows[0].power_mw[0, 0] < 0.5 * solo.power_mw[0, 0]
    groups = groups_of(4, 2) if collude_across else [[0], [1], [2], [3], [0, 1], [2, 3]]
    assert 0.9 <= least_error(*at_wardens(record, 0, 0), groups) < 0.92


@pytest.mark.parametrize(
    ("flows", "changes", "most_db"),
    [
        (3, {"topology.wardens": [[50, 120]], "channel.fading": "none", "policy": "rrs"}, 0.05),
        (4, {"topology.wardens": [[50, 120], [50, -120]], "channel.fading": "none"}, 0.1),
        (3, {"topology.wardens": [[50, 120]], "policy": "rrs", "jamming.power_dbm": -20}, 0.5),
        (2, {}, 3),
        (4, {"radio.samples": 1, "covertness.epsilon": 0.6}, 3),
    ],
)
def test_relative_entropy_is_that_of_all_eigenvalues(paper, flows, changes, most_db):
    kl = {**UNCAPPED, "covertness.measure": "kl", "policy": "max-min", "flows": random_flows(5, flows)}
    (record,) = records_of(scenario := paper.with_changes({**kl, **changes}))
    rng, fades, eigenvalues = np.random.default_rng(0), "channel.fading" not in changes, []

    def amplitudes(power):
        shape = 20_000, *power.shape
        return np.sqrt(power * (rng.exponential(size=shape) if fades else 1)) * np.exp(2j * np.pi * rng.random(shape))

    for hop in range(2):
        cover, signals = map(amplitudes, at_wardens(record, 0, hop))
        by_group = []
        for group in groups_of(record.network.wardens, record.network.colluding):
            g, s = cover[..., group], signals[..., group].swapaxes(1, 2)
            a = s.conj().swapaxes(1, 2) @ np.linalg.solve(np.eye(len(group)) + g.swapaxes(1, 2) @ g.conj(), s)
            by_group.append(np.linalg.eigvalsh(a).clip(0))
        eigenvalues.append(by_group)

    def excess(db):
        x = np.array(eigenvalues) * 10 ** (db / 10)
        best = (np.log1p(x) - x / (1 + x)).sum(axis=3).max(axis=1)
        return np.log(scenario.radio.samples * best.mean(axis=1).sum() / (2 * scenario.covertness.epsilon**2))

    slack_db = 0.15 if fades else 0.02  # Three standard errors of the sampled mean.
    assert -slack_db <= optimize.brentq(excess, -10, 60) <= most_db + slack_db


@pytest.mark.parametrize("warden", ["egc", "likelihood", "informed"])
def test_the_measured_error_compares_all_flows_with_none(few_plans, warden):
    scenario = netsim.load("two-flows").with_changes({"topology.relays": [[50, 40], [50, -40]], "policy": "fixed"})
    result = netsim.run(scenario, warden=warden, replications=1000, slots=200)
    worst = min(result.detection_error.hops, key=lambda hop: hop.mean)
    assert result.covert and "both flows sending" in result.scope
    assert worst.ci95[1] >= 0.9 and worst.mean < 0.95


def test_a_fixed_power_that_one_flow_could_use_exposes_two(paper):
    flows = [{"source": [0, y], "destination": [10, y]} for y in (0, 1)]
    direct = paper.with_changes({"routing": "direct", "policy": "max-min", "flows": flows[:1]})
    power_dbm = netsim.run(direct, replications=2, slots=2).transmit_power_dbm.hop1 - 1
    verdicts = [
        netsim.run(
            direct.with_changes({"source.power_dbm": power_dbm, "flows": flows[:count]}), replications=5, slots=5
        ).covert
        for count in (1, 2)
    ]
    assert verdicts == [True, False]
