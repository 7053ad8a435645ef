import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest

import netsim
from netsim.running.job import Extent, drive
from netsim_agents.checkpoint import read_manifest, read_tensors, write_checkpoint
from netsim_agents.training.train import train
from netsim_agents.training.trainer import Trainer


def covert_rates(scenario, replications=1500):
    greedy, learned = netsim.compare(scenario, ["greedy", "rlrs"], replications=replications, slots=8, seed=11)
    assert greedy.covert and learned.covert and not learned.notes
    return greedy.covert_rate.mean, learned.covert_rate.mean


def test_shipped_relays_on_paper(paper):
    greedy, learned = covert_rates(paper, 6000)
    assert learned > 0.8 > greedy


@pytest.mark.parametrize(
    "changes",
    [{"topology.relays": 4}, {"topology.relays": 16}, {"covertness.epsilon": 0.05}, {"covertness.epsilon": 0.3}],
)
def test_the_same_weights_beat_greedy_elsewhere(paper, changes):
    greedy, learned = covert_rates(paper.with_changes(changes))
    assert learned > greedy


def test_the_same_weights_on_unseen_warden_layouts(paper):
    rates = np.array([covert_rates(paper.with_changes({"topology.wardens": n}), 500) for n in range(1, 9)])
    assert (rates[:, 1] / rates[:, 0]).mean() >= 0.9


def test_a_scenario_outside_the_training_is_noted(paper):
    (note,) = netsim.run(paper.with_changes({"topology.relays": 40}), replications=2, slots=1).notes
    assert "relays and jammers 40 (trained on 2 to 17)" in note


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train("paper", tmp_path_factory.mktemp("policy"), updates=500, seed=3)


def test_training_from_scratch_beats_greedy(trained):
    assert trained.curve[0].covert_rate < 0.3
    assert netsim.run("paper", policy=trained.folder, replications=3000, slots=4).covert_rate.mean > 0.7
    assert (trained.folder / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert np.loadtxt(trained.folder / "curve.csv", delimiter=",", skiprows=1)[-1, 0] == 500


@pytest.mark.parametrize("preset", ["shared", "paper"])
def test_a_resumed_training_is_an_unbroken_one(tmp_path, preset):
    train("paper", tmp_path / "whole", updates=60, preset=preset)
    train("paper", tmp_path / "halves", updates=30, preset=preset)
    train("paper", tmp_path / "halves", updates=30, resume=True)
    whole, halves = (read_manifest(tmp_path / name) for name in ("whole", "halves"))
    assert whole.files["learner"] == halves.files["learner"]  # They are named by their content.
    assert len(list((tmp_path / "halves").glob("*.safetensors"))) == 2


def test_fine_tuning_starts_where_the_policy_stands(tmp_path):
    assert train("paper", tmp_path, updates=1, start_from="rlrs").curve[0].covert_rate > 0.75


@pytest.mark.parametrize(("number", "at_update"), [(signal.SIGINT, 6), (signal.SIGTERM, 0)])
def test_a_signal_keeps_the_work(cli, monkeypatch, number, at_update):
    update = Trainer.update

    def interrupted(trainer):
        if trainer.manifest.updates == at_update:
            signal.raise_signal(number)
        update(trainer)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "update", interrupted)
        assert cli("train", "paper", "--out", "p", "--seconds", 500).code == 130
    signal.signal(signal.SIGINT, earlier)
    assert cli("train", "paper", "--out", "p", "--updates", 10 - at_update, "--resume", "--json").json["updates"] == 10
    train("paper", "whole", updates=10)
    assert read_manifest(Path("p")).files == read_manifest(Path("whole")).files


def test_seconds_stop_a_training_whose_first_evaluation_never_ends(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            "netsim_agents.training.trainer.drive", lambda setup, *_: drive(setup, Extent(range(10**6), 1000, 0), [])
        )
        stopped = train("paper", tmp_path, seconds=0.01)
    assert (stopped.best, stopped.interrupted) == (None, False) and "time ran out" in stopped.notes[0]
    assert train("paper", tmp_path, updates=2, resume=True).curve[-1].updates == 2


def test_two_trainings_cannot_share_a_folder(tmp_path, monkeypatch):
    update, refusals = Trainer.update, []

    def meanwhile(trainer):
        with pytest.raises(netsim.InputError, match="in use") as refusal:
            train("paper", tmp_path, updates=1, resume=bool(refusals))
        refusals.append(refusal)
        update(trainer)

    monkeypatch.setattr(Trainer, "update", meanwhile)
    for resume in (False, True):
        train("paper", tmp_path, updates=1, resume=resume)
    assert len(refusals) == read_manifest(tmp_path).updates == 2


def test_resume_refuses_nodes_that_have_moved(paper, tmp_path):
    file, height = tmp_path / "nodes.csv", [5]
    rows = "name,x,y,role\ns,0,0,source\nd,100,0,destination\na,40,5,\nb,60,{},\nw,0,200,warden\n"
    file.write_text(rows.format(5))
    scenarios = {
        "nodes or links": paper.with_changes({"topology.file": file}),
        "layout or code": paper.with_changes({"topology.relays": lambda rng: [[40, 5], [60, height[0]]]}),
    }
    for name, scenario in scenarios.items():
        train(scenario, tmp_path / name, updates=1)
    file.write_text(rows.format(5.01))
    height[0] = 30
    for name, scenario in scenarios.items():
        with pytest.raises(netsim.InputError, match=name):
            train(scenario, tmp_path / name, updates=1, resume=True)


def test_a_curve_that_is_open_in_a_spreadsheet_ends_no_training(tmp_path, monkeypatch):
    replace = os.replace

    def as_on_windows(source, target):
        if Path(target).name == "curve.csv":
            raise PermissionError(13, "in use")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr("netsim_agents.training.loop._SAVE_EVERY_S", 0)
    training = train("paper", tmp_path, updates=2)
    assert read_manifest(tmp_path).updates == 2 and "curve.csv" in training.notes[0]


def test_a_save_that_is_cut_short_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    train("paper", tmp_path, updates=2)
    monkeypatch.setattr("netsim_agents.checkpoint.write_text", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train("paper", tmp_path, updates=2, resume=True)
    manifest = read_manifest(tmp_path)
    assert manifest.updates == 2 and read_tensors(tmp_path, manifest, "learner")


def edit_manifest(change):
    def edit(folder):
        manifest = json.loads((folder / "policy.json").read_text())
        change(manifest)
        (folder / "policy.json").write_text(json.dumps(manifest))

    return edit


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        (lambda folder: next(folder.glob("best-*")).write_bytes(b"x"), "checksum"),
        (lambda folder: next(folder.glob("best-*")).unlink(), "missing"),
        (lambda folder: (folder / "policy.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "policy.json").unlink(), "holds no policy.json"),
        (edit_manifest(lambda manifest: manifest.update(format_version=99)), "later netsim"),
        (edit_manifest(lambda manifest: manifest["jam_features"].pop()), "other input features"),
        (edit_manifest(lambda manifest: manifest["preset"].update(name="paper")), "do not fit"),
        (edit_manifest(lambda manifest: manifest["files"].update(best="../other")), "damaged"),
    ],
)
def test_a_damaged_checkpoint_gets_a_clear_error(cli, trained, damage, named):
    Path("p").mkdir()
    for path in [trained.folder / "policy.json", *trained.folder.glob("best-*")]:
        Path("p", path.name).write_bytes(path.read_bytes())
    damage(Path("p"))
    outcome = cli("run", "paper", "--policy", "p")
    assert outcome.code == 2 and named in outcome.err


def test_training_refuses_what_would_lose_or_mix_work(cli, trained):
    start = ("train", "paper", "--out", trained.folder)
    assert "--resume" in cli(*start).err
    assert "covertness.epsilon" in cli(*start, "--resume", "--set", "covertness.epsilon=0.2").err
    assert "preset" in cli("train", "paper", "--out", "new", "--preset", "paper", "--from", "rlrs").err
    assert "device" in cli("train", "paper", "--out", "new", "--device", "cuda:99").err
    assert read_manifest(trained.folder).updates == 500 and not Path("new").exists()


def test_the_paper_preset_has_networks_for_each_relay(cli):
    cli("train", "paper", "--out", "p", "--preset", "paper", "--updates", 2)
    manifest = read_manifest(Path("p"))
    assert (manifest.preset.discount, manifest.preset.batch, manifest.preset.soft_update) == (0.99, 128, 0.001)
    networks = {k: v for k, v in read_tensors(Path("p"), manifest, "learner").items() if k.startswith("networks.")}
    assert {name.split(".")[1] for name in networks} == {"actors", "critics", "target_actors", "target_critics"}
    assert {len(weights) for weights in networks.values()} == {8}
    assert "any number" in cli("run", "paper", "--policy", "p", "--set", "topology.relays=5").err


def test_fine_tuning_on_rician_needs_a_fifth_of_the_updates(paper, tmp_path):
    rician = paper.with_changes({"channel.fading": {"kind": "rician", "k_factor_db": 10}})
    scratch, tuned = (
        train(rician, tmp_path / "a", updates=1500),
        train(rician, tmp_path / "b", updates=300, start_from="rlrs"),
    )
    assert tuned.best.covert_rate >= scratch.best.covert_rate


def test_relays_trained_against_hop_difference_keep_more_against_it(tmp_path):
    train("paper", tmp_path, warden="hop-difference", start_from="rlrs", updates=500)
    shipped, wary = netsim.compare("paper", ["rlrs", tmp_path], warden="hop-difference")
    assert wary.covert and wary.covert_rate.ci95[0] > 10 * shipped.covert_rate.ci95[1]


def test_a_training_against_several_wardens_refits_their_back_offs_and_resumes(
    paper, tmp_path, monkeypatch, quick_probes
):
    monkeypatch.setattr("netsim_agents.training.trainer._UPDATES_A_REFIT", 25)
    options, turns = {"warden": [{"kind": "learned", "updates": 30}, "egc"], "by_hop": True}, []
    for resume in (False, True):
        train(paper, tmp_path / "halves", updates=25, resume=resume, **options)
        turns.append(read_manifest(tmp_path / "halves").opponent.backoffs)
    train(paper, tmp_path / "whole", updates=50, **options)
    assert turns[0] and turns[0] != turns[1] == read_manifest(tmp_path / "whole").opponent.backoffs


def test_under_kl_relays_learn_that_jamming_buys_nothing_against_a_pair(paper, tmp_path):
    training = train(paper.with_changes({"covertness.measure": "kl"}), tmp_path, updates=300, start_from="rlrs")
    assert training.best.covert_rate > 0.007 > 10 * training.curve[0].covert_rate


def test_a_training_of_version_1_resumes(tmp_path):
    train("paper", tmp_path, updates=2)
    manifest = read_manifest(tmp_path)
    tensors = [read_tensors(tmp_path, manifest, role) for role in ("best", "learner")]
    widths = {41: 38, 18: 14, 31: 28}  # The inputs of the jam network, and of the critic's two.
    for each in tensors:
        each.pop("replay.flow_reward", None)
        for name, values in each.items():
            if name == "replay.jam_features":
                each[name] = values[..., :38].copy()
            elif values.ndim == 3 and values.shape[1] in widths:
                each[name] = values[:, : widths[values.shape[1]]].copy()
    manifest.format_version, manifest.jam_features = 1, manifest.jam_features[:38]
    write_checkpoint(tmp_path, manifest, *tensors)
    assert (
        train("paper", tmp_path, updates=30, resume=True).updates == 32 and read_manifest(tmp_path).format_version == 2
    )


def test_correlated_fading_is_learnt_with_a_discount(paper, tmp_path):
    late = paper.with_changes({"channel.correlation": 0.9, "csi.delay_slots": 1})
    training = train(late, tmp_path, updates=400)
    assert read_manifest(tmp_path).preset.discount == 0.5
    assert training.best.covert_rate > netsim.run(late, policy="greedy", slots=10).covert_rate.ci95[1]
