import numpy as np
import pytest
from oracles import records_of, reference

import netsim

TRAITORS = {"insiders": {"drop": ["R7", "R8"], "lie": ["R7", "R8"]}}


@pytest.mark.parametrize(
    ("loop", "heights"), [(True, [120, 80, 40, 40, 80, 120, 80]), (False, [120, 80, 40, 20, 20, 20, 20])]
)
def test_a_patrol_follows_its_path_and_the_budget_follows_it(loop, heights):
    path = {"kind": "path", "waypoints": [[-30, 20]], "speed_m_s": 4, "loop": loop}
    records = records_of(reference("no-jammer", {"motion.w1": path, "radio.slot_interval_s": 10}), 7)
    assert [record.positions_m[0, -1, 1] for record in records] == pytest.approx(heights)
    assert records[2].power_mw[0, 0] / records[0].power_mw[0, 0] == pytest.approx((50 / np.hypot(30, 120)) ** 3)


def test_random_waypoint_keeps_its_speed_and_area(paper):
    walk = {"kind": "random-waypoint", "area": [[-20, 120], [-100, 100]], "speed_m_s": 3}
    scenario = paper.with_changes({"motion.relays": walk, "radio.slot_interval_s": 1})
    places = np.array(
        [record.positions_m[:, :8, :2] for record in records_of(scenario, 200, policy="rrs", replications=20)]
    )
    steps = np.linalg.norm(np.diff(places, axis=0), axis=3)
    assert steps.max() == pytest.approx(3) and np.isclose(steps, 3).mean() > 0.95
    assert (np.abs(places - [50, 0]) <= [70, 100]).all() and places[-1].std(axis=(0, 1)).min() > 25


@pytest.mark.parametrize("area", [[[0, 100], [-50, 50]], [[0, 100], [-50, 50], [5, 30]]])
def test_many_waypoints_between_slots_give_the_walk_that_small_steps_give(paper, area):
    def every(interval_s):
        walk = {"kind": "random-waypoint", "area": area, "speed_m_s": 20, "pause_s": 1}
        return paper.with_changes({"motion.relays": walk, "radio.slot_interval_s": interval_s, "policy": "rrs"})

    small, large = records_of(every(2), 151, replications=3), records_of(every(100), 4, replications=3)
    assert np.allclose([each.positions_m for each in small[::50]], [each.positions_m for each in large])
    assert (large[-1].positions_m[:, :8, 2] >= 5).all() == (len(area) == 3)
    folded, in_order = (netsim.run(every(100), replications=2, slots=60, lanes=lanes).to_dict() for lanes in (None, 2))
    assert folded == in_order


def rate(paper, changes, **options):
    return netsim.run(paper.with_changes(changes), replications=600, **options).covert_rate.mean


@pytest.mark.parametrize("slots", [50, 400])
def test_trust_recovers_from_two_traitors(paper, slots):
    assert rate(paper, TRAITORS, slots=5) == 0
    assert rate(paper, {**TRAITORS, "trust.enabled": True}, slots=slots) >= 0.8 * rate(
        paper, {"topology.relays": 6}, slots=slots
    )


@pytest.mark.parametrize("changes", [{}, {"csi.error_db": 4, "jamming.enabled": True, "radio.hop_duration_s": 1e-5}])
def test_trust_costs_honest_relays_next_to_nothing(paper, changes):
    assert rate(paper, {**changes, "trust.enabled": True}) >= 0.99 * rate(paper, changes)


def test_acknowledgements_alone_find_relays_that_drop(paper):
    droppers = {"insiders.drop": ["R7", "R8"]}
    records = records_of(paper.with_changes({**droppers, "trust.enabled": True}), 100, replications=300)
    kept = np.mean([record.sent[:, 0] & (record.forwarder >= 6) for record in records], axis=1)
    assert kept[0] > 0.08 and kept[40:].mean() < 0.02 and records[-1].trust[:, :6].min() == 1


def test_a_traitor_that_reforms_gets_back_in(paper):
    changes = {
        "insiders": {"drop": "R1", "lie": "R1", "until_slot": 10},
        "trust": {"enabled": True, "recovery_slots": 20},
    }
    records = records_of(paper.with_changes({**changes, "source.activity": 1}), 60, policy="greedy", replications=300)
    first = np.array([(record.forwarder == 0).mean() for record in records])
    assert first[0] == 1 and first[1:18].max() == 0 and first[40:].mean() == pytest.approx(1 / 8, abs=0.04)
    assert records[10].trust[:, 1:].min() == 1


def test_a_silent_jammer_breaks_the_verdict_and_is_found(tmp_path):
    scenario = reference("four-jammers-pairs", {"insiders.silent": ["R3"]})
    result = netsim.run(scenario, replications=1, slots=5, trace=tmp_path)
    assert (result.covert, result.covert_rate.mean) == (False, 0) and "silent" in result.reason
    assert "because R3 did not jam as planned" in netsim.read_trace(tmp_path).slot(0, 0).explanation
    assert netsim.run(scenario).detection_error.hop1 < 0.88

    last = records_of(scenario.with_changes({"trust.enabled": True}), 20, replications=300)[-1]
    shut_out = (last.trust < 0.7).mean(axis=0)
    assert shut_out[2] > 0.95 and np.delete(shut_out, 2).max() < 0.1 and last.exposed.mean() < 0.05


def test_an_unknown_insider_or_mover_is_named(cli):
    assert "insiders.drop: there is no relay 'R9'" in cli("run", "paper", "--set", "insiders.drop=R9").err
    assert (
        "motion.W1.speed_m_s: missing" in cli("run", "paper", "--set", 'motion.W1={kind="path", waypoints=[[0,0]]}').err
    )


@pytest.mark.parametrize(
    "changes",
    [{"insiders.lie": ["R1"], "trust.enabled": True}, {"wardens.strategy": "selection", "topology.relays": 3}],
)
def test_remembers_changes_no_result(paper, changes):
    class Strongest(netsim.Actor):
        def __init__(self, remembers):
            self.remembers = remembers

        def bid(self, view):
            return np.minimum(view.gain_from_source, view.gain_to_destination)

    one, other = (
        netsim.run(paper.with_changes(changes), policy=Strongest(remembers), replications=50, slots=70).to_dict()
        for remembers in (False, True)
    )
    assert one == other and one["rate"]["mean"] > 0.04
