"""Files of each released format, as that release wrote them. Add to `stored`; never rewrite what is there."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import netsim
from netsim.trace.columns import TABLES
from netsim_agents.training.train import train

VERSION_1 = Path(__file__).parent / "stored" / "v1"


def test_a_scenario_file_opens(paper):
    assert netsim.load(VERSION_1 / "scenario.toml").to_dict() == {**paper.to_dict(), "name": "scenario"}


def test_a_trace_opens_whole():
    trace = netsim.read_trace(VERSION_1 / "trace")
    assert trace.complete and all(
        len(trace[name]) for name in TABLES.keys() - {"processes", "messages", "flows", "announcements"}
    )
    assert trace.where("active").rate_bps_hz.mean() == pytest.approx(trace.manifest.result["rate"]["mean"], rel=1e-6)
    assert trace.slot(1, 2).explanation


def test_a_sweep_folder_resumes_without_running(tmp_path, monkeypatch):
    shutil.copytree(VERSION_1 / "sweep", tmp_path / "s")
    monkeypatch.setattr("netsim.experiments.sweeps.points.measure", None)
    table = netsim.sweep("paper", {"topology.relays": [2, 3]}, policies=["greedy"], replications=5, out=tmp_path / "s")
    assert table.covert_rate.tolist() == pytest.approx(
        pd.read_csv(VERSION_1 / "sweep/results.csv").covert_rate.tolist()
    )
    assert "netsim 0.1.0 computed this row" in table.notes[0]


def test_a_sweep_folder_with_a_users_code_resumes_unless_that_was_edited(tmp_path):
    def sweep(height):
        def line(rng):
            return [[40, height], [60, height]]

        return netsim.sweep(
            "paper",
            {"covertness.epsilon": [0.1, 0.2]},
            changes={"topology.relays": line, "policy": "max-min"},
            replications=5,
            out=tmp_path / "s",
        )

    shutil.copytree(VERSION_1 / "sweep_with_code", tmp_path / "s")
    (tmp_path / "s/points/00001.json").unlink()
    with pytest.raises(netsim.InputError, match="other code"):
        sweep(6)
    assert sweep(5).rate.tolist() == pytest.approx(pd.read_csv(VERSION_1 / "sweep_with_code/results.csv").rate.tolist())


def test_a_checkpoint_runs_and_fine_tunes(tmp_path):
    assert netsim.run("paper", policy=VERSION_1 / "policy", replications=500, slots=4).covert_rate.mean > 0.7
    assert train("paper", tmp_path, start_from=VERSION_1 / "policy", updates=1).curve[0].covert_rate > 0.7


@pytest.mark.parametrize(("case", "then"), json.loads((VERSION_1 / "actions.json").read_text()).items())
def test_a_checkpoint_and_an_onnx_file_act_as_they_did(paper, case, then):
    record = netsim.Simulation(
        paper.with_changes(then["changes"]), policy=VERSION_1 / case.partition("/")[0], replications=4
    ).step()
    assert record.bids == pytest.approx(np.array(then["bids"]), abs=2e-4)
    assert record.jam_mw == pytest.approx(np.array(then["jam_mw"]), rel=2e-4)
