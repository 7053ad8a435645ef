import errno
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from oracles import NOISE_MW, reference

import netsim
from netsim.trace.columns import KEYS, TABLES

RUN = {"policy": "greedy", "replications": 12, "slots": 30, "seed": 3}


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trace")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("netsim.trace.writer._PART_BYTES", 50_000)
        result = netsim.run("paper", trace=folder, lanes=50, **RUN)
    trace = netsim.read_trace(folder)
    assert len(trace.manifest.parts) > 2
    return result, trace


def test_tracing_changes_no_result(traced):
    assert traced[0].to_dict() == netsim.run("paper", **RUN).to_dict()


def test_pandas_alone_opens_the_documented_columns_and_recomputes_the_results(traced):
    result, trace = traced
    tables = {
        name: pd.read_parquet(trace.folder / name)
        for name in TABLES.keys() - {"processes", "messages", "flows", "announcements"}
    }
    assert all(list(tables[name]) == [*KEYS, *columns] for name, (_, columns) in TABLES.items() if name in tables)
    slots = tables["slots"]
    active, hop = slots[slots.active], tables["hops"].merge(slots).query("hop == 2")
    assert active.rate_bps_hz.mean() == pytest.approx(result.rate.mean, rel=1e-6)
    assert (active.rate_bps_hz * ~active.exposed).mean() == pytest.approx(result.covert_rate.mean, rel=1e-6)
    assert active.outage.mean() == result.outage.mean
    assert slots.jamming_power_mw.mean() == pytest.approx(result.jamming_power_mw.mean, rel=1e-6)
    assert hop.power_dbm.mean() == pytest.approx(result.transmit_power_dbm.hop2, rel=1e-6)
    assert hop[~hop.active].alarm.mean() + (~hop[hop.active].alarm).mean() == pytest.approx(result.detection_error.hop2)


@pytest.mark.parametrize("changes", [{}, {"jamming.redraw_range_db": 10, "topology.jammers": 1}])
def test_the_tables_agree_with_each_other(paper, tmp_path, changes):
    netsim.run(paper.with_changes(changes), replications=20, slots=5, trace=tmp_path)
    trace, hop_keys = netsim.read_trace(tmp_path), [*KEYS, "hop"]
    heard = trace["transmissions"].merge(trace["links"])
    heard["mw"] = 10 ** ((heard.power_dbm + heard.mean_gain_db + heard.fading_db) / 10)
    hops = trace["hops"].set_index(hop_keys)
    at_receiver = (
        heard.merge(trace["hops"][[*hop_keys, "receiver"]]).pivot_table("mw", hop_keys, "kind", "sum").dropna()
    )
    sinr_db = 10 * np.log10(at_receiver.data / (at_receiver.jamming + NOISE_MW))
    assert len(sinr_db) > 50 and sinr_db.to_numpy() == pytest.approx(hops.sinr_db[sinr_db.index].to_numpy(), abs=1e-3)

    wardens = trace["wardens"]
    assert wardens[wardens.engaged].groupby(hop_keys).energy.sum().to_numpy() == pytest.approx(
        hops.score.to_numpy(), rel=1e-5
    )
    power = (
        heard.rename(columns={"receiver": "warden"})
        .groupby([*hop_keys, "warden"])
        .mw.sum()
        .reset_index()
        .merge(wardens)
    )
    standardised = (power.energy - 1 - power.mw / NOISE_MW) / np.sqrt((1 + 2 * power.mw / NOISE_MW) / 100)
    assert (standardised.mean(), standardised.std()) == pytest.approx((0, 1), abs=0.15)


def test_a_replayed_slot_equals_the_traced_one(traced):
    for replication, slot in [(0, 0), (7, 29), (11, 13)]:
        replayed = netsim.replay("paper", replication, slot, policy="greedy", seed=3)
        assert replayed.to_dict() == traced[1].slot(replication, slot).to_dict()


class Notes(netsim.Actor):
    total = 0

    def bid(self, view):
        self.total = self.total + view.gain_from_source
        view.log(total=self.total, bid=view.number, **({"late": 1} if view.slot[0] > 2 else {}))
        return self.total


def test_parts_that_remember_and_log_are_traced_and_replayed(paper, tmp_path, monkeypatch):
    monkeypatch.setattr("netsim.trace.writer._PART_BYTES", 1)
    options = {"policy": Notes(), "warden": "selection", "slots": 6}
    netsim.run(paper, replications=3, trace=tmp_path, **options)
    trace = netsim.read_trace(tmp_path)
    assert netsim.replay(paper, 2, 5, **options).to_dict() == trace.slot(2, 5).to_dict()
    relays = trace["relays"]
    assert relays.total.equals(relays.bid) and relays.log_bid[:8].tolist() == [*range(8)]
    assert set(trace.where("late = 1").slot) == {3, 4, 5} and "total = relay R1" in str(trace.slot(0, 0))


def test_replay_shows_a_part_only_that_slot(paper):
    seen = []

    class Watcher(netsim.Actor):
        remembers = False

        def bid(self, view):
            seen.append((*view.replication, *view.slot))
            return view.gain_from_source

    netsim.replay(paper, 5, 10**6, policy=Watcher())
    assert seen == [(5, 10**6)] * 8


@pytest.mark.parametrize(
    ("where", "table", "query"),
    [
        ("outage", "slots", "outage"),
        ("False Alarm or  forwarder = 'r3'", "slots", "false_alarm or forwarder == 'R3'"),
        ("not active and detected=false", "slots", "not active"),
        ("hop = 2 and margin_db < -3", "hops", "hop == 2 and margin_db < -3"),
        ("warden=W1 and hop==2 and engaged", "wardens", "warden == 'W1' and hop == 2 and engaged"),
        ("transmissions.power_dbm >= 19.5", "transmissions", "power_dbm >= 19.5"),
    ],
)
def test_filters_agree_with_pandas(traced, where, table, query):
    trace = traced[1]
    expected = trace[table].query(query)[list(KEYS)].drop_duplicates()
    assert 0 < len(expected) < len(trace) and np.array_equal(trace.where(where)[list(KEYS)], expected)


def test_a_group_or_a_route_may_be_typed_in_any_way(traced):
    trace = traced[1]
    group = next(group for group in trace["hops"].bound_by if "+" in group)
    route = next(route for route in trace["slots"].route if route)
    for column, written, typed in (
        ("bound_by", group, " + ".join(group.lower().split("+")[::-1])),
        ("route", route, route.replace(" ", "").lower()),
    ):
        expected = trace.where(f"{column} = {written}")
        assert len(expected) and trace.where(f"{column} = {typed}").equals(expected)


@pytest.mark.parametrize(
    ("where", "named"),
    [
        ("outag", "Did you mean outage"),
        ("forwarder = R33", "never holds 'R33'. Did you mean R3"),
        ("forwarder = W1", "never holds 'W1'"),
        ("bound_by = W1+W9", "never holds 'W9'"),
        ("route = R3", "a whole route"),
        ("blamed_for = lieing", "Did you mean lying"),
        ("event = retry", "table messages"),
        ("role != jamer", "Did you mean jammer"),
        ("sinr_db", "Compare it"),
        ("sinr_db < low", "number"),
        ("__import__('os')", "cannot read"),
    ],
)
def test_a_bad_filter_is_explained(cli, traced, where, named):
    outcome = cli("inspect", traced[1].folder, "--where", where)
    assert outcome.code == 2 and named in outcome.err


def test_an_outage_is_explained_with_the_right_numbers(tmp_path):
    netsim.run(reference("jammed-pair-binds"), replications=1, slots=40, trace=tmp_path)
    trace = netsim.read_trace(tmp_path)
    view = trace.slot(0, trace.where("outage and hop = 1 and margin_db < 0").slot[0])
    graph = view.to_graph()
    received = {
        name: 10 ** ((graph.nodes[name]["planned_jam_dbm"] + link["mean_gain_db"] + link["fading_db"]) / 10)
        for name, _, link in graph.in_edges("R1", data=True)
        if name != "S"
    }
    loudest = max(received, key=received.get)
    assert f"hop 1 fell {-10 - view['hops'].sinr_db[0]:.1f} dB short" in view.explanation
    assert (
        f"{loudest}'s jamming was {received[loudest] / sum(received.values()):.0%} of the interference"
        in view.explanation
    )
    assert graph.nodes["R1"]["position"] == (50, 0, 0)


def test_a_detection_says_whether_the_signal_caused_it(tmp_path):
    """The same slots with a silent source show which alarms would have come anyway."""
    for activity in (0, 1):
        netsim.run(
            reference("one-jammer", {"source.activity": activity}),
            replications=1,
            slots=60,
            trace=tmp_path / str(activity),
        )
    silent, sending = (netsim.read_trace(tmp_path / name) for name in "01")
    anyway = silent["hops"].query("hop == 1").alarm.to_numpy()
    told = {
        slot: sending.slot(0, slot).explanation.partition("on hop 2")[0]
        for slot in sending.where("hop = 1 and alarm").slot
    }
    assert all(
        ("as it would have" if anyway[slot] else "because of S's signal") in words for slot, words in told.items()
    )
    assert set(anyway[list(told)]) == {True, False}


def test_only_some_tables_and_replications(cli):
    cli(
        "run",
        "paper",
        "--replications",
        9,
        "--slots",
        4,
        "--trace",
        "t",
        "--trace-table",
        "hops",
        "--trace-replication",
        5,
    )
    assert {path.name for path in Path("t").iterdir()} == {"manifest.json", "slots", "hops"}
    assert set(netsim.read_trace("t")["hops"].replication) == {5}
    assert cli("inspect", "t", "--slot", 2, "--json").json["replication"] == 5
    assert "lacks" in cli("inspect", "t", "--html", "t.html").err
    assert "no slot 2 of replication 4" in cli("inspect", "t", "--replication", 4, "--slot", 2).err


def test_a_simulation_traces_and_calls_back(paper, tmp_path):
    simulation, live = netsim.Simulation(paper, policy="rrs", replications=2, trace=tmp_path), []
    simulation.on_rows("hops", live.append)
    simulation.run(3)
    first = (tmp_path / "hops/part-00000.parquet").read_bytes()
    simulation.step()
    assert not netsim.read_trace(tmp_path).complete
    simulation.run(2)
    assert netsim.read_trace(tmp_path).complete and (tmp_path / "hops/part-00000.parquet").read_bytes() == first
    assert np.array_equal(pd.concat(live).sort_values([*KEYS, "hop"]).score, netsim.read_trace(tmp_path)["hops"].score)


@pytest.mark.parametrize("kill", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_leaves_a_trace_that_opens(cli, kill):
    command = [sys.executable, "-m", "netsim", "run", "paper", "--policy", "rrs", "--slots", "100000", "--trace", "t"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        while not Path("t/slots/part-00001.parquet").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(kill)
    outcome = cli("inspect", "t", "--json")
    assert "incomplete" in outcome.err and not outcome.json["complete"]
    trace = netsim.read_trace("t")
    assert len(trace["relays"]) == 8 * len(trace["slots"]) == 8 * outcome.json["slots"] > 0
    assert kill == signal.SIGKILL or not list(Path("t").rglob(".writing-*"))


def test_a_full_disk_a_used_folder_and_damage_get_clear_errors(cli, monkeypatch):
    run = ("run", "paper", "--policy", "rrs", "--replications", 3, "--trace")
    cli(*run, "t")
    assert "already in use" in cli(*run, "t").err
    part = Path("t/hops/part-00000.parquet")
    content = bytearray(part.read_bytes())
    content[len(content) // 2] ^= 0xFF
    for damaged in (content, content[:100]):
        part.write_bytes(damaged)
        assert f"{part} is missing or damaged" in cli("inspect", "t", "--replication", 0, "--slot", 0).err
    Path("t/manifest.json").write_text("[]")
    assert "damaged" in cli("inspect", "t").err and "not a trace" in cli("inspect", "elsewhere").err

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "Error writing bytes")

    monkeypatch.setattr("pyarrow.parquet.write_table", full)
    outcome = cli(*run, "u")
    assert outcome.code == 2 and "No space left on device" in outcome.err
    assert cli("inspect", "u", "--json").json["slots"] == 0
