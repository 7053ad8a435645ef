"""Arbitrary input gives a result or a clear error; extreme scenarios give sound results; limits hold."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import REFERENCE, powers_at_wardens, records_of

import netsim
from netsim.detection.exact import detection_error
from netsim.scenario.explain import keys_of
from netsim.scenario.toml import format_value, parse_settings, to_toml
from netsim.trace.columns import TABLES

NUMBERS = st.one_of(st.integers(-3, 12), st.floats(), st.floats(-200, 200), st.floats(0, 1), st.integers())
WORDS = st.one_of(
    st.text(max_size=8),
    st.sampled_from(["R1", "W1", "rrs", "egc", "rician", "nakagami", "fixed", "gaussian", "path", "m"]),
)
VALUES = st.recursive(
    st.one_of(NUMBERS, WORDS, st.booleans()),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["kind", "m", "R2", "W1", "jammers"]), inner, max_size=2)
    ),
    max_leaves=6,
)
KEYS = st.one_of(
    st.sampled_from([*keys_of(netsim.Scenario), "motion.W1", "policy.kind", "channel.fading.m"]),
    st.text("topology.rex", max_size=12),
)


def runs_or_is_refused(make_scenario):
    try:
        scenario = make_scenario()
        result = netsim.run(scenario, replications=2, slots=2)
    except netsim.InputError as error:
        assert str(error).strip().endswith((".", "?", ")")), error
        return None
    json.dumps(result.to_dict()["rate"], allow_nan=False)
    return scenario


@settings(max_examples=1200)
@given(st.lists(st.tuples(KEYS, st.one_of(VALUES.map(format_value), st.text(max_size=10))), min_size=1, max_size=2))
def test_any_set_option(quick_probes, tmp_path, pairs):
    base = netsim.Scenario(policy="rrs")
    scenario = runs_or_is_refused(lambda: base.with_changes(parse_settings(f"{key}={text}" for key, text in pairs)))
    if scenario is not None:
        (tmp_path / "s.toml").write_text(to_toml(scenario), encoding="utf-8")
        assert netsim.load(tmp_path / "s.toml").to_dict() == scenario.to_dict()


@st.composite
def damaged(draw, text):
    content = text.encode()
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(content)))
        pieces = st.binary(max_size=3) | st.text('0123456789,;.-e"[]{}<>=\n\t #x', max_size=4).map(str.encode)
        content = content[:start] + draw(pieces) + content[start + draw(st.integers(0, 6)) :]
    return content


@settings(max_examples=400)
@given(damaged((REFERENCE / "one-jammer.toml").read_text()) | st.binary(max_size=40))
def test_any_scenario_file(quick_probes, tmp_path, content):
    (tmp_path / "s.toml").write_bytes(content)
    runs_or_is_refused(lambda: netsim.load(tmp_path / "s.toml").with_changes({"policy": "rrs"}))


NODES = [("s", 0, 0), ("d", 100.5, 0), ("r", 50, 3), ("w", 0, 90)]
FILES = {
    "csv": "name,x,y\n" + "".join(f"{name},{x},{y}\n" for name, x, y in NODES),
    "txt": "".join(f"{name} {x} {y}\n" for name, x, y in NODES),
    "json": json.dumps(
        {
            "nodes": [{"id": name, "pos": at} for name, *at in NODES],
            "edges": [{"source": "s", "target": "w", "path_loss_db": 90}],
        }
    ),
    "gml": "graph ["
    + "".join(
        f' node [ id {n} label "{name}" lon {x / 900:.5f} lat {y / 900:.5f} ]\n' for n, (name, x, y) in enumerate(NODES)
    )
    + "]",
    "graphml": '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    '<key id="p" for="node" attr.name="pos" attr.type="string"/><graph>'
    + "".join(f'<node id="{name}"><data key="p">{x},{y}</data></node>' for name, x, y in NODES)
    + "</graph></graphml>",
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suffix", FILES)
@settings(max_examples=250)
@given(data=st.data())
def test_any_topology_file(tmp_path, suffix, data):
    path = tmp_path / f"n.{suffix}"
    scenario = netsim.Scenario(
        policy="rrs", topology={"file": path, "source": "s", "destination": "d", "wardens": ["w"]}
    )
    if not path.exists():
        path.write_text(FILES[suffix])
        assert runs_or_is_refused(lambda: scenario)
    path.write_bytes(data.draw(damaged(FILES[suffix]) | st.binary(max_size=40)))
    runs_or_is_refused(lambda: scenario)


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trace")
    netsim.run("paper", policy="rrs", replications=2, slots=3, trace=folder)
    return netsim.read_trace(folder)


TOKENS = [
    *(name for _, columns in TABLES.values() for name in columns),
    *["and", "or", "not", "<", "=", "!=", "1", "nan", "'"] * 6,
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(TOKENS) | st.text(max_size=4), max_size=5).map(" ".join))
def test_any_filter(trace, where):
    try:
        assert np.isin(trace.find(where), trace.find()).all()
    except netsim.InputError as error:
        assert str(error).startswith("--where")


EXTREMES = {
    "all nodes in one spot": {"topology": {"destination": [0, 0], "relays": [[0, 0]] * 3, "wardens": [[0, 0]] * 2}},
    "a warden 1,000 km away": {"topology.wardens": [[1e6, 0]]},
    "one sample": {"radio.hop_duration_s": 1e-6},
    "one Gaussian sample": {"radio.hop_duration_s": 1e-6, "radio.waveform": "gaussian"},
    "a billion samples": {"radio.hop_duration_s": 1e3},
    "epsilon near 0": {"covertness.epsilon": 1e-9},
    "epsilon near 1": {"covertness.epsilon": 0.999999},
    "never active": {"source.activity": 0},
    "always active": {"source.activity": 1},
    "one relay": {"topology.relays": 1},
    "no warden": {"topology.wardens": []},
    "deafening": {"radio.max_power_dbm": 100, "radio.noise_psd_dbm_hz": -250, "channel.reference_loss_db": 0},
    "inaudible": {"radio.max_power_dbm": -200, "radio.noise_psd_dbm_hz": 0, "channel.path_loss_exponent": 10},
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("extreme", EXTREMES)
def test_extreme_scenarios(paper, extreme, quick_probes, tmp_path):
    scenario = paper.with_changes(EXTREMES[extreme])
    for policy in ("rrs", "max-min", "greedy", "rlrs"):
        result = netsim.run(scenario, policy=policy, replications=3, slots=1, trace=tmp_path / policy)
        json.dumps(result.to_dict(), allow_nan=False)
        assert result.covert and "nan" not in str(netsim.read_trace(tmp_path / policy).slot(0, 0))
    for warden in ("weighted", "vote", "likelihood", "hop-difference", "informed"):
        json.dumps(
            netsim.run(scenario, policy="rrs", warden=warden, design_against="egc", replications=3, slots=1).to_dict(),
            allow_nan=False,
        )

    (record,) = records_of(scenario, policy="greedy")
    if record.network.wardens and extreme not in ("deafening", "inaudible"):
        (jamming, signals), radio = powers_at_wardens(record, 0), scenario.radio
        for group in (row[row >= 0] for row in record.network.groups):
            error = detection_error(
                jamming[:, group], signals[0, group], radio.samples, gaussian=radio.waveform == "gaussian"
            )
            assert 1 - error <= scenario.covertness.epsilon + 1e-15


def capped(*arguments):
    """The command line, under a cap on memory and on processor time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    return subprocess.run([sys.executable, "-m", "netsim", *arguments], capture_output=True, text=True, preexec_fn=cap)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["run", "paper", "--set", "topology.relays=1000000000000"], "2000"),
        (["run", "paper", "--set", "topology.wardens=1000000000"], "256"),
        (["run", "paper", "--set", "topology.wardens=256", "--set", "wardens.colluding=128"], "4096"),
        (["run", "paper", "--set", "radio.hop_duration_s=1e6"], "1,000,000,000"),
        (["run", "paper", "--replications", "1000000", "--slots", "1000000"], "1,000,000,000"),
        (["run", "huge.toml"], "16 MiB"),
        (["run", "paper", "--set", "topology.file=huge.toml"], "16 MiB"),
        (["run", "paper", "--set", "topology.file=many.csv"], "100,000"),
        (["sweep", "paper", "--out", "s", *(f"--vary=k{n}=1,2,3,4,5,6,7,8,9" for n in range(12))], "20,000"),
    ],
)
def test_past_a_limit_input_is_refused(cli, arguments, named):
    with open("huge.toml", "wb") as file:
        file.truncate(2**34)
    Path("many.csv").write_text("x,y\n" + "1,2\n" * 4_000_000 if "topology.file=many.csv" in arguments else "")
    outcome = capped(*arguments)
    assert outcome.returncode == 2 and named in outcome.stderr


def test_a_thousand_relays_run_under_the_cap():
    outcome = capped("run", "paper", "--policy", "max-min", "--set", "topology.relays=1000", "--slots", "5", "--json")
    assert json.loads(outcome.stdout)["covert"]


@pytest.mark.parametrize("whole_group", [True, False])
def test_ctrl_c_leaves_no_half_written_file_and_no_worker(cli, whole_group):
    command = ["sweep", "paper", "--policy", "greedy", "--vary", f"topology.relays={','.join(map(str, range(2, 60)))}"]
    with subprocess.Popen(
        [sys.executable, "-m", "netsim", *command, "--out", "s", "--jobs", "2"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not list(Path("s/points").glob("*.json")) and process.poll() is None:
            time.sleep(0.01)
        workers = psutil.Process(process.pid).children(recursive=True)
        (os.killpg if whole_group else os.kill)(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and len(workers) >= 2 and "Traceback" not in errors
    assert "the same command goes on" in errors
    for worker in psutil.wait_procs(workers, timeout=5)[1]:
        with contextlib.suppress(psutil.NoSuchProcess):
            assert worker.status() == psutil.STATUS_ZOMBIE
    assert not list(Path("s").rglob(".*")) and all(json.loads(path.read_text()) for path in Path("s").rglob("*.json"))
