import numpy as np
import pydantic
import pytest
from oracles import REFERENCE, reference

import netsim
from netsim.scenario.toml import parse_settings, to_toml


def test_scenarios_are_frozen_and_changes_make_a_copy(paper):
    with pytest.raises(pydantic.ValidationError):
        paper.covertness.epsilon = 0.2
    assert paper.with_changes({"covertness.epsilon": 0.2}).covertness.epsilon == 0.2
    assert paper.covertness.epsilon == 0.1


def test_defaults_that_follow_other_keys_are_resolved_afresh(paper):
    assert (paper.colluding, paper.with_changes({"topology.wardens": [[0, 9]]}).colluding) == (2, 1)
    assert paper.with_changes({"radio.max_power_dbm": 5}).to_dict()["jamming"]["max_power_dbm"] == 5


def test_numpy_values_are_taken(paper):
    changed = paper.with_changes({"topology.relays": np.eye(2), "topology.wardens": np.int64(3)})
    assert (changed.topology.relays, changed.topology.wardens) == (((1, 0), (0, 1)), 3)


def test_a_part_keeps_its_options_until_its_kind_changes():
    fixed = reference("one-jammer")
    assert fixed.with_changes({"policy": "fixed"}).policy == fixed.policy
    assert fixed.with_changes({"policy.kind": "rrs"}).policy.options == {}
    assert fixed.with_changes({"policy.jammers.r2": 3}).policy.options["jammers"] == {"R2": 3}
    assert fixed.policy.options["jammers"] == {"R2": 10}


def test_set_takes_toml_values_and_bare_words():
    assert parse_settings(["a=1e-3", "b=[[1, 2]]", "c=max-min", "d=false"]) == {
        "a": 1e-3,
        "b": [[1, 2]],
        "c": "max-min",
        "d": False,
    }


@pytest.mark.parametrize("template", [False, True])
def test_written_toml_loads_as_the_same_scenario(tmp_path, template):
    scenario = reference("short-window", {"name": 'a "b"\n\\ é', "wardens.coalitions": [["W1", "W2"]]})
    (tmp_path / "s.toml").write_text(to_toml(scenario, template), encoding="utf-8")
    assert netsim.load(tmp_path / "s.toml").to_dict() == scenario.to_dict()


@pytest.mark.parametrize(
    "saved", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n\r\n"), str.upper, str.lower]
)
def test_a_file_as_people_save_it_gives_the_same_result(tmp_path, saved):
    (tmp_path / "s.toml").write_bytes(saved((REFERENCE / "one-jammer.toml").read_text()).encode())
    clean, other = (netsim.run(scenario, replications=2) for scenario in (reference("one-jammer"), tmp_path / "s.toml"))
    assert (other.rate, other.detection_error) == (clean.rate, clean.detection_error)


@pytest.mark.parametrize("table", ["[policy]\nkind", "[wardens]\nstrategy", "[channel]\nfading"])
def test_a_scenario_file_never_runs_code(tmp_path, monkeypatch, table):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "part.py").write_text("open('ran', 'w')")
    (tmp_path / "s.toml").write_text(f'{table} = "part.py:Part"')
    with pytest.raises(netsim.InputError, match="never runs code"):
        netsim.run("s.toml")
    assert not (tmp_path / "ran").exists()
