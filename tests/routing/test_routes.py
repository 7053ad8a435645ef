"""Routes of any length, against I/Q samples and against a search of all paths."""

from itertools import pairwise, permutations
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import gain_over_noise, groups_of, records_of, sampled_error, within

import netsim
from netsim.registry.entry_points import registered
from netsim.testing import check_policy

OFF = -np.inf
LINE = {"topology.relays": [[25, 5], [50, -5], [75, 5], [40, 70]], "topology.wardens": [[20, 90], [90, -80]]}
FOUR_HOPS = {"kind": "fixed", "path": ["S", "R1", "R2", "R3", "D"]}
# The scenario's changes, and each node's cover in dBm on each hop.
CASES = {
    "direct": ({**LINE, "routing": "direct", "policy.jammers": {"R4": -15.0}}, {"R4": [-15]}),
    "four hops": (
        {**LINE, "routing": FOUR_HOPS, "policy.jammers": {"R4": [-10.0, -5.0, OFF, 0.0], "R1": -20.0}},
        {"R4": [-10, -5, OFF, 0], "R1": [OFF, OFF, -20, -20]},
    ),
    "full duplex": (
        {
            **LINE,
            "topology.relays": 0,
            "jamming.full_duplex": True,
            "radio.self_interference_db": -115,
            "policy.jammers": {"D": 5.0},
        },
        {"D": [5]},
    ),
    "interferers": (
        {**LINE, "topology.interferers": [[0, 110], [120, -90]], "interference.power_dbm": -12},
        {"I1": [-12, -12], "I2": [-12, -12]},
    ),
}


def case(paper, name, **more):
    return paper.with_changes({"policy": "fixed", "radio.samples": 30, **CASES[name][0], **more})


@pytest.mark.parametrize("name", CASES)
def test_sinr_outage_and_detection_error_agree_with_iq_samples(paper, name):
    scenario, cover, rng, trials = case(paper, name), CASES[name][1], np.random.default_rng(0), 20_000
    result, (record,) = netsim.run(scenario, replications=1000), records_of(scenario, replications=trials)
    at = dict(zip(record.network.names, record.positions_m[0], strict=True))
    path, fades = ["S", *(f"R{relay + 1}" for relay in record.relays[0]), "D"], {}

    def normal(*shape):
        return rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0] / 2**0.5

    def wave(sender, receiver, power_dbm, samples):
        fade = fades.setdefault(frozenset({sender, receiver}), normal(trials, 1)) if sender != receiver else 1
        gain = gain_over_noise(at[sender], at[receiver]) if sender != receiver else 10 ** ((111 - 115) / 10)
        qpsk = np.array([1, 1j, -1, -1j], np.complex64)[rng.integers(4, size=(trials, samples))]
        return np.float32((gain * 10 ** (power_dbm / 10)) ** 0.5) * fade * qpsk

    def power(samples):
        return (np.abs(samples) ** 2).mean(axis=1, dtype=float)

    def silent(hop, receiver, samples):
        return normal(trials, samples) + sum(wave(node, receiver, dbm[hop], samples) for node, dbm in cover.items())

    sinr = []
    for hop, (sender, receiver) in enumerate(pairwise(path)):
        sent_dbm = result.transmit_power_dbm.hops[hop]
        sinr.append(power(wave(sender, receiver, sent_dbm, 1)) / power(silent(hop, receiver, 150)))
        ours_db, theirs_db = 10 * np.log10(record.sinr[:, hop]), 10 * np.log10(sinr[-1])
        assert ours_db.mean() == pytest.approx(theirs_db.mean(), abs=4 * theirs_db.std() * (2 / trials) ** 0.5)

        # The wardens' error is against the slot's activity, so a message that was lost on the way counts as missed.
        arrived = np.min([np.full(trials, np.inf), *sinr[:-1]], axis=0) >= 0.1
        quiet = [silent(hop, warden, 30) for warden in ("W1", "W2")]
        loud = [heard + wave(sender, warden, sent_dbm, 30) for heard, warden in zip(quiet, ("W1", "W2"), strict=True)]
        energies = np.array([[power(heard) for heard in each] for each in (quiet, loud)])
        best, error = min(sampled_error(*energies[:, group].sum(axis=1)) for group in groups_of(2, 2))
        assert best == pytest.approx(0.9, abs=3 * error)
        measured = result.detection_error.hops[hop]
        assert measured.mean == pytest.approx(
            1 - (1 - best) * arrived.mean(), abs=2 * np.ptp(measured.ci95) / 2 + 2 * error
        )
    outage = (np.min(sinr, axis=0) < 0.1).mean()
    assert 0.02 < outage < 0.95 and result.outage.mean == pytest.approx(
        outage, abs=4 * (0.25 / trials + 0.25 / 25_000) ** 0.5
    )
    assert result.covert and result.throughput_bps.mean == pytest.approx(
        result.covert_rate.mean * 1e6 / (len(path) - 1)
    )


def as_graph(places, edges=()):
    graph = nx.Graph(edges)
    roles = {"S": "source", "D": "destination", "R": "relay", "W": "warden"}
    graph.add_nodes_from((name, {"pos": tuple(place), "role": roles[name[0]]}) for name, place in places.items())
    return graph


def shortest(paper, graph, hops):
    changes = {"topology.graph": graph, "topology.unit": "m", "routing": {"kind": "shortest-path", "hops": hops}}
    return paper.with_changes({**changes, "policy": "max-min"})


@settings(max_examples=60)
@given(seed=st.integers(0, 2**32), hops=st.integers(1, 5), listed=st.booleans())
def test_the_shortest_path_is_the_best_of_all(paper, seed, hops, listed):
    rng, relays = np.random.default_rng(seed), [f"R{n}" for n in range(5)]
    places = dict(zip(["S", "D", *relays, "W1", "W2"], rng.uniform(-100, 100, (9, 2)), strict=True))
    edges = [pair for pair in permutations(["S", "D", *relays], 2) if rng.random() < 0.25] if listed else []
    graph = as_graph(places, edges)

    def cost(path):
        loudest = [max(gain_over_noise(places[node], places[warden]) for warden in ("W1", "W2")) for node in path[:-1]]
        return sum(
            (heard / gain_over_noise(places[a], places[b])) ** 2
            for heard, (a, b) in zip(loudest, pairwise(path), strict=True)
        )

    paths = [["S", *middle, "D"] for count in range(hops) for middle in permutations(relays, count)]
    paths = [path for path in paths if not edges or nx.is_path(graph, path)]
    if not paths:
        with pytest.raises(netsim.InputError, match="no route"):
            netsim.run(shortest(paper, graph, hops))
        return
    found = netsim.replay(shortest(paper, graph, hops), 0, 0).summary["route"].split(" > ")
    assert found == min(paths, key=cost)


DIAMOND = {"S": (0, 0), "R1": (50, 10), "R2": (50, -40), "D": (100, 0), "W": (50, -300)}


def test_a_route_goes_round_a_relay_that_is_off_and_comes_back(paper):
    graph = as_graph(DIAMOND, [("S", "R1"), ("R1", "D"), ("S", "R2"), ("R2", "D")])
    simulation, seen = netsim.Simulation(shortest(paper, graph, 3), replications=40), []
    for change in (
        lambda name: None,
        simulation.switch_off,
        lambda name: simulation.switch_off("R2"),
        simulation.switch_on,
    ):
        change("R1")
        seen.append(simulation.step())
    names = [*seen[0].network.names, None]
    assert [names[record.relays[0, 0]] for record in seen] == ["R1", "R2", None, "R1"]
    assert np.array_equal(seen[2].outage, seen[2].active) and not seen[2].sent.any() and not seen[0].used[:, 2].any()
    result = simulation.result()
    assert result.transmit_power_dbm.hop3 is result.detection_error.hop3 is None and result.rate.mean > 0
    assert simulation.graph.edges["S", "R1"]["mean_gain_db"] == pytest.approx(-40 - 15 * np.log10(2600))
    assert not simulation.graph.has_edge("S", "D") and simulation.graph.has_edge("S", "W")


def test_a_route_follows_a_warden_that_moves(paper):
    walk = {"kind": "path", "waypoints": [[50, 20]], "speed_m_s": 320, "loop": False}
    scenario = shortest(paper, as_graph(DIAMOND), 2).with_changes({"motion.W": walk, "radio.slot_interval_s": 1})
    assert [record.network.names[record.forwarder[0]] for record in records_of(scenario, 2)] == ["R1", "R2"]


class TwoBestBidders(netsim.Routing):
    hops, uses_bids = 3, True

    def route(self, view):
        return np.argsort(-view.bids, axis=1)[:, :2]


class LeastLoss(netsim.GraphRouting):
    hops = 9

    def path(self, graph, source, destination):
        return nx.shortest_path(graph, source, destination, lambda a, b, link: 1 / link["mean_gain"])


ROUTINGS = {
    "direct": "direct",
    "four hops": {"kind": "fixed", "path": ["S", "R1", "R2", "R3", "D"]},
    "shortest": {"kind": "shortest-path", "hops": 3},
    "own": TwoBestBidders(),
    "own on a graph": LeastLoss(),
}


@pytest.mark.parametrize("routing", ROUTINGS)
def test_every_policy_serves_every_routing(paper, routing, tmp_path):
    scenario = paper.with_changes({"routing": ROUTINGS[routing], "topology.relays": 4, "jamming.full_duplex": True})
    rrs, quiet, greedy, search = netsim.compare(
        scenario, ["rrs", "max-min", "greedy", "search"], replications=30, slots=10
    )
    assert all(result.covert for result in (rrs, quiet, greedy, search)) and rrs.jamming_power_mw.mean > 50
    assert search.rate.mean >= greedy.rate.mean > quiet.rate.mean
    for policy in ("rrs", "fixed", "greedy"):
        check_policy(policy, scenario)
    traced = netsim.run(scenario, policy="greedy", replications=30, slots=10, trace=tmp_path, lanes=7)
    trace = netsim.read_trace(tmp_path)
    assert traced.rate == greedy.rate and str(trace.slot(3, 4)) == str(netsim.replay(scenario, 3, 4, policy="greedy"))
    weakest_db = trace["hops"].groupby(["replication", "slot"]).sinr_db.min().to_numpy()
    assert trace["slots"].offered_rate_bps_hz.to_numpy() == pytest.approx(
        np.log2(1 + 10 ** (weakest_db / 10)) * (weakest_db >= -10)
    )


@pytest.mark.parametrize("warden", registered("wardens"))
@pytest.mark.parametrize("name", ["full duplex", "four hops"])
def test_every_warden_judges_every_hop(paper, name, warden, quick_probes):
    loud = case(paper, name, **{"source.power_dbm": 15, "radio.sinr_threshold_db": -60})
    loud = loud.with_changes({"radio.waveform": "gaussian"} if warden == "coherent" else {})
    result = netsim.run(loud, warden=warden, replications=100, slots=10)
    assert result.covert is False and all(hop.ci95[1] < 0.8 for hop in result.detection_error.hops)
    assert len(result.detection_error.hops) == result.hops == len(CASES[name][1]["D" if result.hops == 1 else "R4"])


def test_a_planners_score_is_the_engines_rate_when_cover_differs_between_hops(paper):
    scores = []

    class Scored(netsim.Planner):
        def plan(self, view):
            jam_dbm = np.broadcast_to(np.arange(16.0).reshape(4, 4) - 30, (view.lanes, 4, 4))
            scores.append(view.candidate().rate(jam_dbm))
            return None, jam_dbm

    scenario = case(paper, "interferers", routing=FOUR_HOPS)
    (record,) = records_of(scenario, policy=Scored(), replications=200)
    assert record.offered_rate.any() and record.offered_rate == pytest.approx(scores[0])


def test_trust_finds_the_relay_that_drops_on_a_long_route(paper):
    changes = {**LINE, "routing": FOUR_HOPS, "insiders.drop": ["R2"], "trust.enabled": True, "policy": "max-min"}
    trust = records_of(paper.with_changes(changes), 30, replications=50)[-1].trust
    assert (trust[:, 1] < 0.7).mean() > 0.9 and np.delete(trust, 1, axis=1).min() == 1


class OldPlanner(netsim.Planner):
    def plan(self, view):
        return np.zeros(view.lanes, int), np.zeros((view.lanes, view.network.helpers))


class OldActor(netsim.Actor):
    def jam(self, view):
        return view.gain_to_forwarder


def through(*nodes):
    return type(
        "Mine", (netsim.Routing,), {"hops": len(nodes) + 1, "route": lambda _, view: np.tile(nodes, (view.lanes, 1))}
    )()


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"routing": {"kind": "fixed", "path": ["S", "W1", "D"]}}, "passes through the warden W1"),
        ({"routing": {"kind": "fixed", "path": ["S", "R9", "D"]}}, "there is no node 'R9'"),
        ({"routing": {"kind": "fixed", "path": ["R1", "D"]}}, "must start at S"),
        ({"routing": {"kind": "fixed", "path": ["S", "R1", "R2", "R1", "D"]}}, "R1 twice"),
        ({"routing": {"kind": "shortest-path", "hops": 33}}, "from 1 to 32"),
        ({"routing": through(10)}, "passes through the warden W1"),
        ({"routing": through(1, 1)}, "twice"),
        ({"routing": "relay", "topology.relays": 0}, "there is no relay"),
        ({"routing": "direct", "policy": OldActor()}, "Use view.hops"),
        ({"policy": OldActor()}, "must define bid"),
        ({"routing": "direct", "policy": OldPlanner()}, "chosen the routes itself"),
        ({"routing": "direct", "policy": {"kind": "fixed", "forwarder": "R1"}}, "holds no election"),
        ({"policy": {"kind": "fixed", "jammers": {"D": 0.0}}}, "jamming.full_duplex"),
        ({"policy": {"kind": "fixed", "jammers": {"R2": [0.0]}}}, "each of the 2 hops"),
        ({"routing": "direct", "insiders.lie": ["R1"]}, "nobody bids"),
        ({"routing": FOUR_HOPS, "radio.slot_interval_s": 3e-4}, "4 hops"),
    ],
)
def test_what_cannot_work_is_refused_by_name(paper, changes, named):
    with pytest.raises(netsim.InputError, match=named):
        netsim.run(paper.with_changes({"policy": "rrs"}).with_changes(changes), replications=2, slots=1)


def test_the_command_line_shows_every_hop(cli):
    alone = cli("run", "paper", "--set", "topology.relays=0", "--replications", 20, "--json").json
    assert list(alone["transmit_power_dbm"]) == ["hop1"] and alone["covert"]
    long = ["paper", "--policy", "rrs", "--replications", 20, "--set", "routing=shortest-path"]
    assert "hop 6" in cli("run", *long, "--set", "routing.hops=6").out
    rows = cli("sweep", *long, "--vary", "routing.hops=1,3", "--out", "s", "--json").json
    assert [row["detection_error_hop3"] is None for row in rows] == [True, False]
    Path("s.toml").write_text(cli("show", "paper", "--set", "routing=direct", "--set", "radio.samples=7").out)
    assert netsim.run("s.toml", policy="rrs", replications=2).hops == 1


def test_outage_on_a_direct_link_has_its_closed_form(paper):
    result = netsim.run(paper.with_changes({"topology.relays": 0}))
    mean_snr = 10 ** (result.transmit_power_dbm.hop1 / 10) * gain_over_noise((0, 0), (100, 0))
    assert within(result.outage, 1 - np.exp(-0.1 / mean_snr))
