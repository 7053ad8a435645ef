"""Several flows at once: elections, interference, results, queues, traces and input."""

import shlex

import networkx as nx
import numpy as np
import pytest
from oracles import NOISE_MW, random_flows, records_of, within

import netsim
from netsim.scenario.toml import to_toml

SIZE = {"replications": 30, "slots": 12}
POISSON = {"kind": "poisson", "rate_hz": 800, "message_bits": 40}


class Dijkstra(netsim.GraphRouting):
    hops = 3

    def path(self, graph, source, destination):
        paths = nx.all_simple_paths(graph, source, destination, self.hops)
        return min(paths, key=lambda path: sum(1 / graph.edges[hop]["mean_gain"] for hop in nx.utils.pairwise(path)))


@pytest.fixture
def three(paper):
    return paper.with_changes({"flows": random_flows(0, 3), "policy": "rrs"})


def numbers(result):
    return {key: value for key, value in result.to_dict().items() if key != "scenario"}


@pytest.mark.parametrize("own", [{"activity": 0.3}, {"traffic": POISSON}])
def test_one_flow_gives_what_the_plain_scenario_gives(paper, own):
    base = paper.with_changes({"covertness.window_slots": 1})
    plain = base.with_changes(
        {"topology.destination": [80, 5], **{f"source.{key}": value for key, value in own.items()}}
    )
    listed = base.with_changes({"flows": [{"source": [0, 0], "destination": [80, 5], **own}]})
    assert numbers(netsim.run(listed, **SIZE)) == numbers(netsim.run(plain, **SIZE))


@pytest.mark.parametrize(
    "changes",
    [
        {"policy": "greedy", "radio.destination_noise_figure_db": 9},
        {"routing": "direct", "jamming.full_duplex": True},
        {"routing": {"kind": "shortest-path", "hops": 3}, "jamming.by_source": True},
        {"routing": Dijkstra(), "topology.relays": 4, "covertness.measure": "kl"},
        {"routing": {"kind": "fixed", "path": [["S1", "R1", "R2", "D1"], ["S2", "R2", "D2"], ["S3", "D3"]]}},
        {"flows.2.traffic": POISSON, "covertness.window_slots": 1, "trust.enabled": True, "insiders.drop": ["R1"]},
    ],
)
def test_no_relay_serves_two_flows_and_lanes_change_nothing(three, changes):
    scenario, size = three.with_changes(changes), {"replications": 4, "slots": 6}
    for record in records_of(scenario, 3, replications=8):
        for lane, relays in enumerate(np.hstack([flow.relays for flow in record.flows])):
            assert len(set(relays[relays >= 0])) == (relays >= 0).sum()
            for flow in record.flows if record.network.hops > 1 else ():
                assert flow.relays[lane, 0] < 0 or not record.jam_mw_by_hop[lane, :2, flow.relays[lane, 0]].any()
    assert numbers(netsim.run(scenario, **size)) == numbers(netsim.run(scenario, lanes=1, **size))


@pytest.mark.parametrize("routing", ["relay", {"kind": "shortest-path", "hops": 2}])
def test_the_order_of_choosing_rotates_with_the_slot(paper, routing):
    flows = [{"source": [0, y], "destination": [100, y]} for y in (-1, 0, 1)]
    scenario = paper.with_changes(
        {"flows": flows, "topology.relays": [[50, 0]], "policy": "max-min", "routing": routing}
    )
    for slot, record in enumerate(records_of(scenario, 5)):
        assert [flow.relays[0, 0] for flow in record.flows] == [0 if flow == slot % 3 else -1 for flow in range(3)]


def test_outage_is_that_of_every_other_flow_sending_even_if_it_is_idle(paper):
    flows = [{"source": [0, 0], "destination": [50, 0]}, {"source": [50, 60], "destination": [0, 60], "activity": 0}]
    changes = {"topology.relays": 0, "topology.wardens": [], "source.power_dbm": -15, "radio.sinr_threshold_db": 0}
    result = netsim.run(paper.with_changes({**changes, "flows": flows, "policy": "rrs"}), replications=200, slots=200)
    signal, other = (10**-1.5 * 1e-4 * metres**-3.0 / NOISE_MW for metres in (50, 60))
    assert within(result.flows[0].outage, 1 - np.exp(-1 / signal) / (1 + other / signal))
    assert result.flows[1].covert_rate.mean is None and result.covert_rate == result.flows[0].covert_rate


def test_totals_are_sums_and_fairness_is_jains(three):
    runs = [netsim.run(three, policy="max-min", replications=150, slots=10, seed=seed) for seed in range(30)]
    rates = np.array([flow.covert_rate.mean for flow in runs[0].flows])
    assert runs[0].covert_rate.mean == pytest.approx(rates.sum())
    assert runs[0].fairness.mean == pytest.approx(rates.sum() ** 2 / 3 / (rates**2).sum())
    stated = np.mean([(run.fairness.ci95[1] - run.fairness.ci95[0]) / 3.92 for run in runs])
    assert np.std([run.fairness.mean for run in runs]) == pytest.approx(stated, rel=0.4)  # Three standard errors.


def test_nothing_but_the_signals_depends_on_any_flows_activity(three):
    busy, idle = (
        records_of(three.with_changes({"flows.2.activity": share}), 3, policy="greedy", replications=5)
        for share in (1, 0)
    )
    for one, other in zip(busy, idle, strict=True):
        assert one.flows[1].active.all() and not other.flows[1].active.any()
        assert np.array_equal(one.jam_mw, other.jam_mw) and np.array_equal(one.feedback.sinr, other.feedback.sinr)
        assert np.array_equal(one.flows[0].rate, other.flows[0].rate)


def test_a_users_actor_bids_for_each_flow_and_sees_every_hop(three):
    class Mine(netsim.Actor):
        def bid(self, view):
            return np.full(view.lanes, view.number == 2 * view.flow) + 0 * view.gain_from_source

        def jam(self, view):
            assert [(hop.flow, hop.number) for hop in view.hops] == [
                (flow, hop) for flow in (1, 2, 3) for hop in (1, 2)
            ]
            return np.where(np.all([hop.may_jam for hop in view.hops], axis=0), 0.0, 20.0)

    class Old(Mine):
        def jam(self, view):
            return view.gain_to_forwarder

    (record,) = records_of(three, policy=Mine())
    assert [flow.forwarder[0] for flow in record.flows] == [2, 4, 6] and record.jam_mw[0].tolist() == [
        1,
        1,
        0,
        1,
        0,
        1,
        0,
        1,
    ]
    with pytest.raises(netsim.PartError, match=r"view\.hops"):
        records_of(three, policy=Old())
    with pytest.raises(netsim.PartError, match=r"record\.flows"):
        _ = record.sinr


def test_each_flow_has_its_own_queue_and_the_energy_adds_up(three):
    changes = {"source.traffic": POISSON, "flows.3.traffic.rate_hz": 1e5, "covertness.window_slots": 1}
    result = netsim.run(
        three.with_changes({**changes, "policy": "max-min", "topology.wardens": [[0, 900]]}), replications=20, slots=200
    )
    counts = [flow.messages for flow in result.flows]
    assert [each.overloaded for each in counts] == [False, False, True] and result.messages.overloaded
    assert counts[0].offered != counts[1].offered and result.messages.offered == sum(each.offered for each in counts)
    for each in counts:
        assert each.offered_bits == pytest.approx(each.delivered_bits + each.dropped_bits + each.queued_bits)
    joules = [flow.energy_j_per_bit.mean * flow.messages.delivered_bits for flow in (result, *result.flows)]
    assert joules[0] == pytest.approx(sum(joules[1:]))


def test_a_trace_gives_each_flows_results_and_stories(three, cli, tmp_path):
    scenario = three.with_changes(
        {"policy": "greedy", "flows.3.traffic": {**POISSON, "kind": "periodic"}, "covertness.window_slots": 1}
    )
    result, trace = netsim.run(scenario, trace="out", **SIZE), netsim.read_trace(tmp_path / "out")
    flows, hops, links = trace["flows"], trace["hops"], trace["links"]
    assert flows[flows.active].groupby("flow").rate_bps_hz.mean().tolist() == pytest.approx(
        [flow.rate.mean for flow in result.flows]
    )

    hop, sent = hops.iloc[0], trace.slot(0, 0)["transmissions"]
    others = [
        *hops.iloc[2:6:2][["sender", "power_dbm"]].to_numpy(),
        *sent[(sent.kind == "jamming") & (sent.hop == 1)][["transmitter", "power_dbm"]].to_numpy(),
    ]
    gain_db = links[(links.slot == 0) & (links.replication == 0) & (links.receiver == hop.receiver)].set_index(
        "transmitter"
    )
    arriving = sum(10 ** ((dbm + gain_db.mean_gain_db[name] + gain_db.fading_db[name]) / 10) for name, dbm in others)
    assert 10 * np.log10(arriving) == pytest.approx(hop.interference_dbm, abs=1e-3)

    listed = cli("inspect", "out", "--where", "flow = 2 and outage", "--json").json
    assert listed["matches"] == flows[flows.flow == 2].outage.sum() < trace["slots"].outage.sum()
    assert all("Flow 2: outage" in slot["explanation"] for slot in listed["slots"])
    assert len(trace.where("forwarder = R3")) == (flows.forwarder == "R3").sum() > 0
    assert "--flow" in cli("inspect", "out", "--replication", 0, "--message", 0).err
    assert "of flow 3" in cli("inspect", "out", "--replication", 0, "--message", 0, "--flow", 3).out
    assert str(netsim.replay(scenario, 2, 5, slots=12)).splitlines()[1:4] == str(trace.slot(2, 5)).splitlines()[1:4]


def test_a_sweep_varies_a_flow_and_has_a_column_for_each(three, tmp_path, cli):
    rows = netsim.sweep(three, {"flows.2.activity": [0.2, 1]}, metric="fairness", out=tmp_path, **SIZE)
    result = netsim.run(three.with_changes({"flows.2.activity": 1}), **SIZE)
    assert (rows.covert_rate_flow2[1], rows.fairness[1]) == (result.flows[1].covert_rate.mean, result.fairness.mean)
    assert cli(*shlex.split(rows.rerun[1])[1:], "--json").json["fairness"]["mean"] == result.fairness.mean


def test_a_file_names_the_ends_and_flows_may_share_a_destination(cli, tmp_path):
    (tmp_path / "nodes.csv").write_text(
        "name,x,y,role\na,0,0,\nb,0,40,\nsink,100,0,\nr,50,0,\nq,50,30,\nw,50,150,warden\n"
    )
    flows = "".join(f'[[flows]]\nsource = "{name}"\ndestination = "Sink"\n' for name in "Ab")
    (tmp_path / "up.toml").write_text(f'policy = "max-min"\n[topology]\nfile = "nodes.csv"\n{flows}')
    result = cli("run", "up.toml", "--json", "--replications", 20, "--trace", "out").json
    assert [(flow["source"], flow["destination"]) for flow in result["flows"]] == [("a", "sink"), ("b", "sink")]
    assert (
        not netsim.read_trace(tmp_path / "out")["links"]
        .duplicated(["replication", "slot", "transmitter", "receiver"])
        .any()
    )
    assert "its own source" in cli("run", "up.toml", "--set", "flows.2.source=a").err


def test_flows_survive_a_scenario_file(three, tmp_path):
    scenario = three.with_changes(
        {"flows.1.traffic": POISSON, "flows.1.traffic.rate_hz": 5, "covertness.window_slots": 1}
    )
    (tmp_path / "saved.toml").write_text(to_toml(scenario))
    assert netsim.load(tmp_path / "saved.toml").flows == scenario.flows


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"flows": random_flows(0, 33)}, "limit is 32"),
        ({"flows.0.activity": 1}, "from flows.1 to flows.3"),
        ({"flows.2.actvity": 1}, "flows.2.activity"),
        ({"flows.2.source": "A"}, "topology.file"),
        ({"flows.2.activity": 1, "flows.2.traffic": POISSON}, "not both"),
        ({"flows.2.traffic": POISSON}, "window_slots"),
        ({"topology.source": [0, 0]}, "remove topology.source"),
        ({"routing": {"kind": "fixed", "path": ["S1", "D1"]}}, "for each flow"),
        ({"policy": {"kind": "fixed", "forwarder": "R1"}}, "each of the 3 flows"),
    ],
)
def test_bad_flows_are_refused_with_the_cause(three, changes, said):
    with pytest.raises(netsim.InputError, match=said):
        netsim.run(three.with_changes(changes))


def test_a_trace_of_flows_gives_the_runs_rate_and_blames_no_signal_that_was_not_sent(cli):
    result = netsim.run("two-flows", replications=30, slots=10, trace="out")
    assert cli("inspect", "out", "--json").json["rate"] == pytest.approx(result.rate.mean)
    trace = netsim.read_trace("out")
    slots = (trace.slot(row.replication, row.slot) for row in trace.where("outage")[:60].itertuples())
    blaming = [slot for slot in slots if "'s signal was" in slot.explanation and slot["flows"].active.sum() == 1]
    assert blaming and all("has nothing to send" in slot.explanation for slot in blaming)
