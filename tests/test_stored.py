"""Files of each released format, as that release wrote them. Add to `stored`; never rewrite what is there."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import netsim
from agents.training import train
from netsim.trace.columns import TABLES

VERSION_1 = Path(__file__).parent / "stored" / "v1"


def test_a_scenario_file_opens(paper):
    assert netsim.load(VERSION_1 / "scenario.toml").to_dict() == {**paper.to_dict(), "name": "scenario"}


def test_a_trace_opens_whole():
    trace = netsim.read_trace(VERSION_1 / "trace")
    assert trace.complete and all(len(trace[name]) for name in TABLES)
    assert trace.where("active").rate_bps_hz.mean() == pytest.approx(trace.manifest.result["rate"]["mean"], rel=1e-6)
    assert trace.slot(1, 2).explanation


def test_a_sweep_folder_resumes_without_running(tmp_path, monkeypatch):
    shutil.copytree(VERSION_1 / "sweep", tmp_path / "s")
    monkeypatch.setattr("netsim.experiments.sweeps.sweep.measure", None)
    table = netsim.sweep("paper", {"topology.relays": [2, 3]}, policies=["greedy"], replications=5, out=tmp_path / "s")
    assert table.covert_rate.tolist() == pytest.approx(
        pd.read_csv(VERSION_1 / "sweep/results.csv").covert_rate.tolist()
    )


def test_a_checkpoint_runs_and_fine_tunes(tmp_path):
    assert netsim.run("paper", policy=VERSION_1 / "policy", replications=500, slots=4).covert_rate.mean > 0.7
    assert train("paper", tmp_path, start_from=VERSION_1 / "policy", updates=1).curve[0].covert_rate > 0.7
