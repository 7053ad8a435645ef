from pathlib import Path

import pytest


def test_exported_actors_run_back_and_int8_keeps_the_rate(cli):
    whole, pruned, int8 = cli("export", "rlrs", "--out", "e", "--slots", 5, "--json").json
    assert whole["rate_lost"] == pytest.approx(0, abs=1e-4)
    assert int8["rate_lost"] <= 0.03 and pruned["rate_lost"] <= 0.1
    assert int8["size_bytes"] < pruned["size_bytes"] < whole["size_bytes"]
    again = cli("run", "paper", "--policy", int8["path"], "--slots", 5, "--json").json
    assert again["covert"] and again["covert_rate"]["mean"] == int8["covert_rate"]
    assert "in use" in cli("export", "rlrs", "--out", "e").err


def test_lane_count_does_not_change_an_int8_actor(cli):
    import netsim

    cli("export", "rlrs", "--out", "e", "--replications", 10)
    few, many = (netsim.run("paper", policy="e/actor-int8.onnx", replications=20, slots=5, lanes=n) for n in (3, 100))
    assert few.rate.mean == pytest.approx(many.rate.mean, rel=1e-4)
    split = netsim.run("paper", policy="e/actor-int8.onnx", replications=20, slots=5, jobs=2)
    assert split.rate.mean == pytest.approx(many.rate.mean, rel=1e-4)


def test_the_paper_preset_exports_too(cli):
    cli("train", "paper", "--out", "p", "--preset", "paper", "--updates", 2)
    whole = cli("export", "p", "--replications", 200, "--json").json[0]
    assert whole["covert_rate"] > 0 and whole["rate_lost"] == pytest.approx(0, abs=1e-3)


def test_a_damaged_file_gets_a_clear_error(cli):
    Path("actor.onnx").write_bytes(b"not a model")
    outcome = cli("run", "paper", "--policy", "actor.onnx")
    assert outcome.code == 2 and "damaged" in outcome.err
