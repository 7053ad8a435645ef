import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from oracles import REFERENCE

SMALL = ("--replications", 30, "--slots", 4)
ONE_JAMMER = REFERENCE / "one-jammer.toml"


def test_run_json_has_the_promised_keys(cli):
    result = cli("run", "paper", "--policy", "rrs", *SMALL, "--json").json
    assert (result["policy"], result["warden"], result["designed_against"]) == ("rrs", "egc", "egc")
    assert (result["covert"], result["backoff_db"]) == (True, 0)
    assert all(result[name].keys() == {"mean", "ci95"} for name in ("covert_rate", "rate", "outage"))
    assert all({"hop1", "hop2"} <= result[name].keys() for name in ("detection_error", "transmit_power_dbm"))


def test_compare_shows_learned_relays_ahead_and_covert(cli):
    results = cli("compare", "paper", "--replications", 400, "--slots", 10, "--json").json
    assert [result["policy"] for result in results] == ["rrs", "max-min", "greedy", "rlrs"]
    rates = [result["covert_rate"]["mean"] for result in results]
    assert rates == sorted(rates) and rates[-1] > 0.5 and all(result["covert"] for result in results)
    assert "covert against egc, for each hop of one slot" in " ".join(cli("compare", "paper", *SMALL).out.split())


def test_not_covert_is_a_result(cli):
    outcome = cli("run", REFERENCE / "one-jammer-fixed-power.toml", "--replications", 1, "--slots", 10)
    assert outcome.code == 0 and "not covert against egc" in outcome.out


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["paper", "--set", "covertness.epsilom=0.1"], ["covertness.epsilom", "Did you mean covertness.epsilon"]),
        (["paper", "--set", "epsilon=0.1"], ["Did you mean covertness.epsilon"]),
        (["paper", "--set", "topology.relays=-1"], ["topology.relays", "from 0 to"]),
        (["paper", "--set", "topology.source=[nan, 0]"], ["topology.source", "[x, y]"]),
        (["paper", "--set", "covertness.epsilon=nan"], ["covertness.epsilon", "finite"]),
        (["paper", "--set", "source.activity=true"], ["source.activity", "number"]),
        (["paper", "--set", "wardens.colluding=5"], ["wardens.colluding", "lower it"]),
        (["paper", "--set", "source.power_dbm=30"], ["source.power_dbm", "cap"]),
        (["paper", "--set", "radio.hop_duration_s=1e-9"], ["hop_duration_s", "0 samples"]),
        (["paper", "--set", "oops"], ["section.key=value"]),
        ([ONE_JAMMER, "--set", "policy.jammers.R1=0"], ["policy.jammers.R1", "forwarder cannot jam"]),
        ([ONE_JAMMER, "--set", "policy.jammers.R2=30"], ["policy.jammers.R2", "cap"]),
        ([ONE_JAMMER, "--set", "policy.jammers.R2=nan"], ["policy.jammers.R2"]),
        ([ONE_JAMMER, "--set", "policy.forwarder=R7"], ["policy.forwarder", "R7"]),
        ([ONE_JAMMER, "--set", "policy.forwader=R1"], ["Did you mean policy.forwarder"]),
        (["missing.toml"], ["missing.toml", "Check the path"]),
        (["paper", "--set", "radio.antennas=4"], ["radio.antennas: unknown key. Choose from: hop_duration_s"]),
        (["paper", "--set", "radio.bandwidth=4"], ["Did you mean radio.bandwidth_hz?"]),
        (["two-flows", "--set", "flows.2.power_dbm=4"], ["Choose from: source, destination"]),
        (["papr"], ["Did you mean paper"]),
        (["paper", "--policy", "gredy"], ["Did you mean greedy"]),
        (["paper", "--policy", "mine.py:Mine"], ["mine.py", "no such file"]),
        (["paper", "--slots", 0], ["slots", "from 1"]),
        (["paper", "--seed", -1], ["seed", "from 0"]),
    ],
)
def test_bad_input_exits_2_with_the_key_and_the_mend(cli, arguments, named):
    outcome = cli("run", *arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert all(words in outcome.err for words in named), outcome.err


def test_an_error_in_a_file_names_the_file(cli):
    Path("s.toml").write_text("[policy]\nkind = 'fixed'\nforwarder = 'R99'\n")
    assert "s.toml: policy.forwarder" in cli("run", "s.toml").err


def test_new_writes_paper_and_never_overwrites(cli):
    assert cli("new", "mine.toml").code == 0
    assert cli("show", "mine.toml", "--json").json == {**cli("show", "paper", "--json").json, "name": "mine"}
    Path("mine.toml").write_text("# my work")
    assert cli("new", "mine.toml").code == 2 and Path("mine.toml").read_text() == "# my work"


def test_list_describes_every_part(cli):
    listed = cli("list", "--json").json
    assert {"rrs", "max-min", "fixed", "greedy", "search", "rlrs"} <= listed["policies"].keys()
    assert all(summary for family in listed.values() for summary in family.values())


def test_users_text_stays_text(cli):
    out = cli("run", "paper", "--policy", "rrs", *SMALL, "--set", r'name="[red]x[/b]\u001b[2J"').out
    assert r"[red]x[/b]\x1b[2J" in out and "\x1b" not in out


def python(code, folder):
    return subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)


def test_a_baseline_run_never_imports_torch(tmp_path):
    code = "import netsim, sys; netsim.run('paper', policy='rrs', replications=2); print('torch' in sys.modules)"
    assert python(code, tmp_path).stdout.strip() == "False"


def test_a_users_own_agents_and_scenarios_stay_theirs(tmp_path):
    (tmp_path / "scenarios.py").write_text("MINE = 1")
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents/mine.py").write_text("MINE = 2")
    code = "import netsim, scenarios, agents.mine; netsim.train, netsim.RelayEnv\n"
    code += "print(netsim.run('paper', replications=2).covert, scenarios.MINE, agents.mine.MINE)"
    assert python(code, tmp_path).stdout.split() == ["True", "1", "2"]


def test_the_package_claims_only_names_that_begin_with_netsim():
    assert distribution("covert-netsim").read_text("top_level.txt").split() == [
        "netsim",
        "netsim_agents",
        "netsim_scenarios",
    ]
