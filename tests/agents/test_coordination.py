"""Rounds of announcements, one actor for any slot, and learning during a run."""

import subprocess
import sys

import numpy as np
import pytest
from oracles import gain_over_noise, random_flows, records_of

import netsim
from netsim.engine.setup import compile_network

ONLINE = {"kind": "rlrs", "online": True}


def test_a_later_round_shows_what_the_others_have_announced_so_far(paper):
    heard = {}

    class Louder(netsim.Actor):
        def bid(self, view):
            return np.full(view.lanes, view.number == 0)

        def jam(self, view):
            heard[view.round, view.number] = view.announced_dbm[0, :, 1].copy(), view.hops[1].interference_mw[0]
            return np.full(view.lanes, 10.0 * view.round - view.number)

    scenario = paper.with_changes({"topology.relays": 4, "control.rounds": 3, "channel.fading": "none"})
    (record,) = records_of(scenario, policy=Louder())
    assert np.isneginf(heard[1, 2][0]).all() and heard[1, 2][1] == 0
    assert heard[2, 2][0] == pytest.approx([-np.inf, 19, 8, 7])  # R2 has had its turn, and the forwarder cannot jam.
    places = record.positions_m[0]
    gain = gain_over_noise(places[:4], places[record.network.destination]) * record.network.relay_noise_mw
    assert heard[2, 2][1] == pytest.approx(10**1.9 * gain[1] + 10**0.7 * gain[3], rel=1e-3, abs=0)
    assert record.jam_mw[0] == pytest.approx([0, 100, 100, 100])
    assert netsim.run(scenario, policy=Louder(), replications=2, slots=2).control_messages.mean == 4 + 3 * 4


def test_a_second_round_raises_the_rate_and_a_trace_tells_both(paper, tmp_path):
    scenario = paper.with_changes({"control.rounds": 2})
    result = netsim.run(scenario, replications=6000, slots=4, seed=11, trace=tmp_path, trace_replications=[0, 1])
    assert result.covert and result.covert_rate.ci95[0] > 0.93 and not result.notes
    slot = netsim.read_trace(tmp_path).slot(1, 2)
    last, relays = slot["announcements"].query("round == 2 and hop == 1"), slot["relays"].query("role == 'jammer'")
    assert last.power_dbm.tolist() == pytest.approx(relays.planned_jam_dbm.tolist(), abs=1e-4)
    assert "Round 1" in str(slot)


@pytest.mark.parametrize(
    "changes",
    [
        {"routing": "direct", "control.rounds": 2},
        {"routing": "direct", "jamming.full_duplex": True, "control.rounds": 2},
        {"routing": {"kind": "shortest-path", "hops": 3}},
        {"flows": random_flows(2, 2)},
        {"flows": [{"source": [0, y], "destination": [100, y]} for y in (60, 20, -20, -60)]},
    ],
)
def test_the_shipped_actor_beats_greedy_on_any_slot(paper, changes):
    greedy, learned = netsim.compare(
        paper.with_changes(changes), ["greedy", "rlrs"], replications=1500, slots=4, seed=11
    )
    assert learned.covert and learned.covert_rate.mean > 1.1 * greedy.covert_rate.mean


def test_a_helpers_first_announcement_rests_on_no_other_helpers_fading(paper):
    class Other(netsim.Fading):
        def sample(self, random):
            of_r3 = np.equal(random.node, key) | np.equal(random.other, key)
            return np.where(of_r3, random.named("other").exponential(), random.exponential())

    key, direct = compile_network(paper).keys[2], paper.with_changes({"routing": "direct"})
    usual, other = (
        records_of(each, replications=20)[0].jam_mw
        for each in (direct, direct.with_changes({"channel.links": [{"between": ["R3", "D"], "fading": Other()}]}))
    )
    assert np.array_equal(np.delete(usual, 2, axis=1), np.delete(other, 2, axis=1)) and not np.array_equal(usual, other)


@pytest.mark.parametrize(
    "changes", [{"control.rounds": 2}, {"flows": random_flows(0, 2), "policy": ONLINE, "control.rounds": 2}]
)
def test_lanes_change_nothing(paper, changes):
    one, many = (netsim.run(paper.with_changes(changes), replications=70, slots=2, lanes=lanes) for lanes in (3, None))
    assert one.covert_rate == many.covert_rate


@pytest.mark.parametrize("rounds", [1, 2])
def test_online_relays_do_the_same_when_the_source_is_always_idle(paper, rounds):
    beacon = {"kind": "beacon", "power_dbm": -10, "on_s": 1, "off_s": 0.001}
    scenario = paper.with_changes(
        {"topology.interferers": [[50, 10]], "processes.I1": beacon, "control.rounds": rounds}
    )
    busy, idle = (
        records_of(scenario.with_changes({"source.activity": share}), 15, policy=ONLINE, replications=10)
        for share in (1, 0)
    )
    assert np.array_equal(busy[-1].jam_mw, idle[-1].jam_mw) and np.array_equal(busy[-1].bids, idle[-1].bids)
    assert not np.array_equal(busy[-1].bids, records_of(scenario, 15, replications=10)[-1].bids)


def test_shipped_relays_run_without_torch():
    code = "import sys, netsim; netsim.run('paper', replications=2, slots=2); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_hardened_relays_keep_half_a_bit_against_the_strongest_of_its_wardens(few_plans):
    result = netsim.run(
        "hardened", design_against=["hop-difference", "learned", "likelihood"], replications=1000, slots=4
    )
    assert result.covert and result.covert_rate.ci95[0] > 0.5
