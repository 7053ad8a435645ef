"""Threads and reading ahead are only for speed: each must give what the plain engine gives."""

import multiprocessing
import threading
import time

import numpy as np
import pytest

import netsim
from netsim import interrupts, threads
from netsim.engine.setup import Setup
from netsim.running import workers
from netsim.running.ahead import ReadAhead
from netsim.running.packing import unpack_and_run
from netsim.verdict import probe
from netsim.verdict.designer import Designer

MOVING = {"motion.relays": {"kind": "random-waypoint", "area": [[0, 100], [-50, 50]], "speed_m_s": 9e3}}


@pytest.fixture
def three_cores(monkeypatch):
    """The names of the threads on which shares of a run were computed."""
    from netsim.running import split

    names, drive = set(), split.drive
    monkeypatch.setattr(threads, "_machine_cores", lambda: 3)
    monkeypatch.setattr(split, "drive", lambda *all: (names.add(threading.current_thread().name), drive(*all)))
    return names


@pytest.mark.parametrize(
    ("name", "changes", "replications", "slots"),
    [
        ("paper", {"policy": "rrs"}, 7, 1001),
        ("paper", {}, 6000, 1),
        ("paper", {"policy": "max-min", "trust.enabled": True, "insiders.drop": ["R1"]}, 5001, 3),
        ("two-flows", {"policy": "rrs"}, 300, 20),
    ],
)
def test_all_cores_give_what_one_gives(three_cores, name, changes, replications, slots):
    scenario = netsim.load(name).with_changes(changes)
    one = netsim.run(scenario, replications=replications, slots=slots, jobs=1)
    assert three_cores == {"MainThread"}
    assert netsim.run(scenario, replications=replications, slots=slots).to_dict() == one.to_dict()
    assert len(three_cores) > 2


def test_short_work_starts_no_thread(three_cores):
    netsim.run("paper", replications=20)
    assert three_cores == {"MainThread"}


def test_a_trace_from_threads_holds_the_same_rows(three_cores, tmp_path):
    for jobs in (1, None):
        netsim.run("paper", policy="rrs", replications=300, slots=20, jobs=jobs, trace=tmp_path / str(jobs))
    assert len(three_cores) > 2
    one, many = (netsim.read_trace(tmp_path / name) for name in ("1", "None"))
    for table in ("slots", "hops", "wardens", "positions"):
        first, second = (
            each[table].sort_values(["replication", "slot"], kind="stable", ignore_index=True) for each in (one, many)
        )
        assert first.equals(second), table


@pytest.fixture
def sent_away(monkeypatch):
    """The places of the tasks that went to processes. Their copies run here, where the probes are shrunk."""
    places = []

    def on_processes(_, tasks):
        for place, task in tasks:
            places.append(place)
            yield place, unpack_and_run(task)

    monkeypatch.setattr(workers.Workers, "_on_processes", on_processes)
    return places


def test_an_audit_on_processes_gives_what_one_core_gives_and_repeats_no_probe(
    three_cores, sent_away, quick_probes, monkeypatch
):
    assessed, assess = [], probe.assess
    monkeypatch.setattr(probe, "assess", lambda *all: (assessed.append((all[0].name, all[2])), assess(*all))[1])

    def audited(jobs):
        assessed.clear()
        wardens = ["egc", "vote", "selection", "hop-difference"]
        found = netsim.audit("paper", wardens, policy="rrs", replications=40, slots=5, jobs=jobs)
        assert len(assessed) == len(set(assessed)) > 4
        return [each.to_dict() for each in found]

    one = audited(1)
    assert not sent_away
    assert audited(None) == one and len(sent_away) == 4 + 3


@pytest.mark.parametrize(("is_ours", "left_s", "moves"), [(True, 0, True), (True, 1e9, False), (False, 0, False)])
def test_long_work_of_ours_moves_from_threads_to_processes(three_cores, sent_away, monkeypatch, is_ours, left_s, moves):
    monkeypatch.setattr(workers, "_THREADS_S", 0.01)
    monkeypatch.setattr(workers, "_WORTH_PROCESSES_S", left_s)
    tasks = [lambda away, number=number: lambda: (time.sleep(0.02), number)[1] for number in range(8)]
    assert sorted(workers.Workers().for_work(is_ours).values(tasks)) == [(number, number) for number in range(8)]
    assert bool(sent_away) == moves and 0 not in sent_away


def test_work_in_a_users_own_pool_starts_no_process(three_cores, monkeypatch):
    assert not workers.Workers().for_work(True, is_long=True).starts_here
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    inside = workers.Workers().for_work(True, is_long=True)
    assert inside.starts_here and not inside.may_leave


def test_a_probe_stops_once_its_thread_is_cancelled(quick_probes):
    scenario = netsim.load("paper").with_changes({"policy": "rrs", "wardens.strategy": "selection"})
    designer, cancelled = Designer(Setup.of(scenario), 5, 0), threading.Event()
    designer._probe.pool(), designer.opponent(scenario.strategy)  # These run the engine, which checks by itself.
    cancelled.set()
    with pytest.raises(KeyboardInterrupt), interrupts.cancelled_by(cancelled):
        designer.findings([scenario.strategy], ())


def test_an_error_on_a_thread_reaches_the_caller(three_cores):
    with pytest.raises(ZeroDivisionError):
        threads.map_on_threads(lambda number: 1 / number, [1, 0, 2])


@pytest.mark.parametrize(("name", "changes"), [("paper", {}), ("paper", MOVING), ("two-flows", {"policy": "rrs"})])
def test_reading_ahead_gives_what_stepping_gives(monkeypatch, name, changes):
    def story(reads_ahead):
        simulation = netsim.Simulation(netsim.load(name).with_changes(changes), replications=2)
        assert isinstance(simulation._engine, ReadAhead) == reads_ahead
        seen, times_s = [], []

        def failure():
            yield simulation.at(45)
            simulation.switch_off("R1")
            yield simulation.at(90)
            simulation.switch_on("R1")

        simulation.env.process(failure())
        simulation.on_slot(lambda record: times_s.append(simulation.env.now))
        for slot in range(130):
            record = simulation.step()
            seen += [record.slot, record.available, record.alarm, record.jam_mw, record.positions_m]
            seen += [values for flow in record.flows for values in (flow.sinr, flow.rate)]
            if slot in (30, 70):  # In the middle of a block.
                seen += [simulation.result().rate.mean, simulation.graph.edges["R2", "W1"]["mean_gain"]]
        return [*seen, times_s], simulation.result().to_dict()

    ahead, result = story(True)
    monkeypatch.setattr("netsim.running.ahead.MOST_REPLICATIONS", 0)
    stepped, stepped_result = story(False)
    assert all(np.array_equal(a, b) for a, b in zip(ahead, stepped, strict=True)) and result == stepped_result


def test_a_users_code_inside_a_part_of_ours_is_still_theirs():
    sampling = netsim.FunctionActor(lambda rows: np.random.default_rng().uniform(-1, 1, (len(rows), 1)))
    with pytest.raises(netsim.InputError, match="must not sample"):
        netsim.run("paper", policy=sampling, replications=5)


def test_a_function_given_as_a_policy_points_to_actor():
    with pytest.raises(netsim.InputError, match=r"is a function.*netsim\.Actor"):
        netsim.run("paper", policy=lambda view: 0)


def test_the_matrix_library_keeps_to_one_thread_during_a_run_and_no_longer():
    class Counts(netsim.Actor):
        def bid(self, view):
            seen.append(most_threads())
            return view.gain_from_source

    def most_threads():
        return max(each["num_threads"] for each in threads._libraries().select(user_api="blas").info())

    seen = []
    with threads._libraries().limit(limits=2, user_api="blas"):
        netsim.run("paper", policy=Counts(), replications=2, slots=1)
        assert set(seen) == {1} and most_threads() == 2
