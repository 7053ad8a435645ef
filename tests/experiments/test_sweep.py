import os
import shlex
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from pandas.testing import assert_frame_equal

import netsim
from netsim.errors import PointsFailed
from netsim_scenarios.claims import check, is_flat, peaks, rises

SWEEP = [
    "sweep",
    "paper",
    "--vary",
    "topology.relays=3,5",
    "--vary",
    "radio.waveform=constant-envelope",
    "--replications",
    "50",
]
OWN_PARTS = """
import netsim, numpy as np
LEVEL_DBM = 0.0
class Mine(netsim.Actor):
    def bid(self, view): return view.gain_from_source
    def jam(self, view): return np.full(view.lanes, LEVEL_DBM)
class Ear(netsim.WardenStrategy):
    remembers = False
    def score(self, heard): return heard.energy.sum(axis=1)
"""


@pytest.fixture
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as running:
        yield running


def test_each_row_says_how_to_rerun_it_alone(cli):
    Path("mine.py").write_text(OWN_PARTS)
    assert (
        cli(*SWEEP, "--policy", "rlrs", "--policy", "mine.py:Mine", "--set", "source.activity=0.7", "--out", "s").code
        == 0
    )
    table = pd.read_parquet("s/results.parquet")
    assert list(table)[:4] == ["topology.relays", "radio.waveform", "policy", "warden"] and len(table) == 4
    assert pd.read_csv("s/results.csv").covert_rate.to_numpy() == pytest.approx(table.covert_rate, rel=1e-12)
    for row in table.itertuples():
        alone = cli(*shlex.split(row.rerun)[1:], "--json").json["covert_rate"]
        assert [alone["mean"], *alone["ci95"]] == [row.covert_rate, row.covert_rate_low, row.covert_rate_high]


def test_one_worker_two_and_a_cluster_give_the_same(cli, cluster, monkeypatch):
    Path("mine.py").write_text(OWN_PARTS)
    Path("lib").mkdir()
    Path("lib/unknown_to_workers.py").write_text(OWN_PARTS)
    monkeypatch.syspath_prepend("lib")
    from unknown_to_workers import Mine

    ways = [{}, {"jobs": 2}, {"dask": cluster.scheduler_address}]
    options = {
        "policies": ["rlrs", Mine()],
        "wardens": ["egc", "mine.py:Ear"],
        "replications": 60,
        "slots": 10,
        "design_against": "egc",
    }
    first, *others = (netsim.sweep("paper", {"covertness.epsilon": [0.3]}, **options, **way) for way in ways)
    assert (first.error == "").all() and first.detection_error_hop1.nunique() == 4
    for other in others:
        assert_frame_equal(other, first, check_exact=True)
    for policy in ("rlrs", Mine()):
        whole, *split = (
            netsim.run("paper", policy=policy, replications=101, slots=30, **way).to_dict() for way in ways
        )
        assert split == [whole, whole]


def test_a_lost_worker_loses_no_point(cluster, tmp_path):
    mark = str(tmp_path / "died")

    class DiesOnce(netsim.Actor):
        def bid(self, view):
            import os

            if view.scenario.topology.relays == 4 and not os.path.exists(mark):
                os.mkdir(mark)
                os._exit(1)
            return view.gain_from_source

    options = {"vary": {"topology.relays": [2, 3, 4, 5]}, "policies": [DiesOnce()], "replications": 20}
    broken = netsim.sweep("paper", dask=cluster.scheduler_address, **options)
    assert Path(mark).exists()
    assert_frame_equal(broken, netsim.sweep("paper", **options), check_exact=True)


def test_a_killed_sweep_resumes_to_the_same_table(cli):
    command = [
        "sweep",
        "paper",
        "--policy",
        "greedy",
        "--vary",
        "topology.relays=2,3,4,5,6,7",
        "--replications",
        "1000",
    ]
    with subprocess.Popen([sys.executable, "-m", "netsim", *command, "--out", "cut"]) as process:
        while not Path("cut/points/00001.json").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    saved_at = Path("cut/points/00000.json").stat().st_mtime_ns
    assert not Path("cut/results.csv").exists()
    Path("cut/points/00001.json").write_text("{")
    assert cli(*command, "--out", "cut").code == cli(*command, "--out", "whole").code == 0
    assert Path("cut/results.csv").read_text() == Path("whole/results.csv").read_text()
    assert Path("cut/points/00000.json").stat().st_mtime_ns == saved_at


def test_a_different_sweep_is_refused(cli):
    Path("mine.py").write_text(OWN_PARTS)
    command = [*SWEEP, "--policy", "mine.py:Mine", "--out", "s"]
    assert cli(*command).code == cli(*command).code == 0
    before = Path("s/results.csv").read_text()
    for other in (["--seed", 1], ["--set", "source.activity=0.4"], ["--policy", "rrs"]):
        assert "different sweep" in cli(*command, *other).err
    Path("mine.py").write_text(OWN_PARTS.replace("0.0", "-10.0"))
    assert "other code" in cli(*command).err and Path("s/results.csv").read_text() == before
    assert "in use" in cli(*SWEEP, "--out", ".").err


def test_an_objects_settings_are_part_of_a_sweep(tmp_path):
    def policy(level):
        return type("Mine", (netsim.Actor,), {"bid": lambda self, view: view.gain_from_source * level})()

    for level in (1, 1):
        netsim.sweep("paper", {}, policies=[policy(level)], replications=5, out=tmp_path)
    with pytest.raises(netsim.InputError, match="other code"):
        netsim.sweep("paper", {}, policies=[policy(-1)], replications=5, out=tmp_path)


def test_a_failed_point_loses_no_other(cli):
    outcome = cli(
        "sweep", "paper", "--vary", "wardens.colluding=1,5,2", "--policy", "rrs", "--replications", 9, "--out", "s"
    )
    assert outcome.code == 1 and "wardens.colluding = 5" in outcome.err
    assert pd.read_csv("s/results.csv").covert_rate.isna().tolist() == [False, True, False]
    for mistake in (["--vary", "topology.relay=1,2"], ["--policy", "rss"], ["--vary", "topology.relays"]):
        assert cli("sweep", "paper", *mistake, "--out", "t").code == 2 and not Path("t").exists()


def test_any_function_gives_an_axis_and_text_stays_text(paper, tmp_path):
    def wardens_at(distance_m):
        return paper.with_changes({"topology.wardens": [[50, 1 / (1 / distance_m)]]})

    vary = {"distance_m": [0, 100, 400], "name": ["=1+1 $x^"]}
    with pytest.warns(PointsFailed, match="ZeroDivisionError"):
        table = netsim.sweep(wardens_at, vary, policies=["max-min"], replications=200, out=tmp_path)
    assert table.covert_rate[2] > table.covert_rate_high[1] and table.name[0] == "=1+1 $x^"
    assert pd.read_csv(tmp_path / "results.csv").name[0] == "'=1+1 $x^"


def test_reproduce_writes_every_figure_and_tests_its_claims(cli):
    outcome = cli("reproduce", "--out", "r", "--quick")
    assert {path.name for path in Path("r").glob("fig*")} == {
        f"fig{n}.{kind}" for n in range(2, 7) for kind in ("png", "pdf", "svg", "csv")
    }
    assert outcome.out.count("**Holds:**") >= 12 and Path("r/report.md").read_text().count("## Fig.") == 5
    fig2 = pd.read_csv("r/fig2.csv")
    assert (
        np.abs(fig2.detection_error_hop1 - fig2.exact)
        <= (fig2.detection_error_hop1_high - fig2.detection_error_hop1_low)
    ).all()
    assert "different sweep" in cli("reproduce", "--out", "r", "--figure", 3).err


def test_a_claim_that_fails_is_reported_with_why(cli):
    out = cli("reproduce", "--out", "r", "--quick", "--figure", 6, "--set", "source.max_power_dbm=-60").out
    assert "**Fails:** The rate rises with epsilon. It fails on 4 of 4 curves" in out and "Once the cap binds" in out


@pytest.mark.parametrize(
    ("values", "shapes"), [([1, 2, 3], {rises}), ([1, 1.1, 1], {is_flat}), ([1, 3, 2], {peaks}), ([3, 2, 1], set())]
)
def test_shapes_tell_curves_apart(values, shapes):
    rows = pd.DataFrame({"x": [1, 2, 3], "y": values}).eval("y_low = y - 0.1\ny_high = y + 0.1")
    assert {shape for shape in (rises, is_flat, peaks) if check("", rows, "y", shape, "x").holds} == shapes


class Layouts:
    """Ways in which an edit can reach a layout, unseen by anything that reads its code."""

    height = 0.0

    @classmethod
    def from_a_global(cls, rng):
        return np.array([[x, cls.height] for x in (40.0, 60.0)])

    @classmethod
    def rarely(cls, rng):
        return np.array([[40.0, cls.height * (rng.random() < 0.002)], [60.0, 0]])


@pytest.mark.parametrize("layout", [Layouts.from_a_global, Layouts.rarely, partial(lambda rng: Layouts.rarely(rng))])
def test_an_edit_is_found_by_what_it_does(paper, tmp_path, monkeypatch, layout):
    scenario = paper.with_changes({"topology.relays": layout, "policy": "max-min"})
    sweep = partial(netsim.sweep, scenario, {}, replications=3000, slots=4, out=tmp_path)
    first = sweep()
    with monkeypatch.context() as patch:
        patch.setattr("netsim.experiments.sweeps.points.measure", None)
        assert_frame_equal(sweep(), first)
    monkeypatch.setattr(Layouts, "height", 90.0)
    with pytest.raises(netsim.InputError, match="no longer gives"):
        sweep()


@pytest.mark.parametrize("remembers", [False, True])
def test_an_edit_that_acts_only_late_in_a_run_is_found(tmp_path, remembers):
    def policy(last_honest_slot):
        def bid(self, view):
            return view.gain_from_source * np.where(view.slot > last_honest_slot, -1, 1)

        return type("Mine", (netsim.Actor,), {"bid": bid, "remembers": remembers})()

    netsim.sweep("paper", {}, policies=[policy(999)], replications=100, slots=200, out=tmp_path)
    with pytest.raises(netsim.InputError, match="other code"):
        netsim.sweep("paper", {}, policies=[policy(197)], replications=100, slots=200, out=tmp_path)


def test_an_edit_to_the_warden_designed_against_is_found_and_a_comment_is_not(cli):
    command = [
        "sweep",
        "paper",
        "--policy",
        "max-min",
        "--replications",
        20,
        "--design-against",
        "mine.py:Ear",
        "--out",
        "s",
    ]
    for code, text in (
        (0, OWN_PARTS),
        (0, OWN_PARTS + "# A remark."),
        (2, OWN_PARTS.replace("sum(axis=1)", "min(axis=1)")),
    ):
        Path("mine.py").write_text(text)
        assert cli(*command).code == code


def test_an_edit_to_netsim_itself_is_found(tmp_path, monkeypatch):
    netsim.sweep("paper", {}, policies=["max-min"], replications=5, out=tmp_path)
    monkeypatch.setattr("netsim.experiments.sweeps.points.source_digest", lambda: "edited")
    monkeypatch.setattr("netsim.policies.baselines.MaxMin.bid", lambda self, view: view.gain_from_source)
    with pytest.raises(netsim.InputError, match="other code"):
        netsim.sweep("paper", {}, policies=["max-min"], replications=5, out=tmp_path)


def test_a_worker_that_dies_fails_its_point_alone():
    class Dies(netsim.Actor):
        def bid(self, view):
            return {3: os._exit, 4: sys.exit}.get(view.scenario.topology.relays, lambda _: view.gain_from_source)(0)

    with pytest.warns(PointsFailed, match="worker process died"):
        table = netsim.sweep("paper", {"topology.relays": [2, 3, 4, 5]}, policies=[Dies()], replications=20, jobs=2)
    assert table.covert_rate.isna().tolist() == [False, True, True, False]


def test_a_library_outside_pythons_prefix_is_not_sent_to_workers(tmp_path, monkeypatch):
    (tmp_path / "far_library-1.dist-info").mkdir()
    (tmp_path / "far_library-1.dist-info/RECORD").write_text("far_library.py,,\n")
    guarded = "import threading\nLOCK = threading.Lock()\n" + OWN_PARTS.replace(
        "return view.gain", "return LOCK and view.gain"
    )
    (tmp_path / "far_library.py").write_text(guarded)
    monkeypatch.syspath_prepend(tmp_path)
    from far_library import Mine

    alone, split = (netsim.run("paper", policy=Mine(), replications=6, jobs=jobs) for jobs in (1, 2))
    assert alone.rate == split.rate


def test_numpy_integers_are_numbers(tmp_path):
    options = {"policies": [{"kind": "search", "forwarders": np.int64(1)}], "out": tmp_path}
    first = netsim.sweep("paper", {}, replications=np.int64(2), slots=np.int32(2), seed=np.int64(3), **options)
    assert first.rerun[0].endswith("--set policy.forwarders=1 --replications 2 --slots 2 --seed 3")
    assert_frame_equal(netsim.sweep("paper", {}, replications=2, slots=2, seed=3, **options), first)
