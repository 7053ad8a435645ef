"""`train`: checks what is asked, takes the folder, and starts or resumes a trainer in it."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch

from netsim.engine.setup import compile_network
from netsim.errors import InputError, suggest
from netsim.files import locked, make_empty_folder, refuse_used_folder
from netsim.network.network import Network
from netsim.progress import progress_bar
from netsim.registry.parts import parts_of
from netsim.registry.scenarios import ScenarioLike, with_parts
from netsim.running.job import whole_number
from netsim.scenario import Part, Scenario, limits
from netsim_agents.actors.revising import REVISE_FEATURES
from netsim_agents.checkpoint import CurvePoint, Manifest, policy_folder, read_manifest
from netsim_agents.presets import PRESETS
from netsim_agents.training.loop import Goal, Loop
from netsim_agents.training.networks import single_threaded
from netsim_agents.training.trainer import Trainer

_CORRELATED_DISCOUNT = 0.5
PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Training:
    """What a training left in its folder, which runs as a policy with the `best` actors."""

    folder: Path
    curve: list[CurvePoint]
    interrupted: bool
    updates: int
    seconds: float
    best: CurvePoint | None  # None if it stopped before the first evaluation.
    notes: tuple[str, ...] = ()


def train(
    scenario: ScenarioLike,
    out: PathLike,
    *,
    seconds: float | None = None,
    updates: int | None = None,
    warden: Any = None,
    design_against: Any = None,
    preset: str | None = None,
    seed: int | None = None,
    discount: float | None = None,
    varied: bool | None = None,
    by_hop: bool | None = None,
    start_from: PathLike | None = None,
    resume: bool = False,
    device: str = "cpu",
    progress: bool = True,
) -> Training:
    """Train relays with MADDPG. Ctrl-C or SIGTERM stops it and keeps the work.

    Args:
        scenario: a scenario, or anything that `netsim.load` takes.
        out: a new folder; with `resume`, the one to go on with.
        seconds, updates: how much more to train. Default: 60 seconds.
        warden, design_against: the strategy to train against, or a list. Default: the scenario's design.
        preset: "shared" (the default) or "paper".
        seed: fixes every draw. Default: 0.
        discount: replaces the preset's.
        varied: train across numbers of nodes, warden layouts and constants around the scenario.
        by_hop: pick a jamming power for each hop, also on a route of two. Default: as the policy that it starts from.
        start_from: "rlrs" or a trained folder, to fine-tune.
        device: "cpu" or "cuda".
        progress: show the evaluated rate on standard error.
    """
    folder, goal = Path(out), Goal.checked(seconds, updates)
    # The reward is the rate that a plan offers, so every training slot is active.
    if isinstance(warden, list | tuple):
        warden, design_against = None, [*warden, *parts_of(design_against or ())]
    given = with_parts(scenario, warden=warden, design_against=design_against)
    if warden is not None and design_against is None:
        given = given.with_changes({"covertness.design_against": []})
    flows = [{"source": flow.source, "destination": flow.destination} for flow in given.flows]
    resolved = given.with_changes(
        {"source.activity": 1.0, "source.traffic": None, "flows": flows, "policy": Part(kind="rlrs")}
    )
    asked = {"preset": preset, "seed": seed, "discount": discount, "varied": varied, "by_hop": by_hop}
    if resume and start_from is not None:
        raise InputError("--resume goes on from the folder's own weights. Leave out --from.")
    used = "Add --resume to go on training there, or choose another folder."
    if resume:
        read_manifest(folder)
    else:
        if start_from is not None and by_hop is None:
            asked["by_hop"] = read_manifest(policy_folder(start_from, given)).by_hop
        trainer = Trainer(resolved, _new_manifest(resolved, asked), _device(device))
        if start_from is not None:
            trainer.start_from(policy_folder(start_from, given))
        make_empty_folder(folder, used)
    with locked(folder, "training"), single_threaded():
        if resume:
            trainer = Trainer(resolved, _resumed_manifest(folder, resolved, asked), _device(device))
            trainer.restore(folder)
        else:
            refuse_used_folder(folder, used)  # Another training may have come and gone meanwhile.
        loop = Loop(trainer, folder, goal)
        with progress_bar("training", 1, progress) as advance:
            interrupted = loop.run(advance, check=partial(_refuse_other_behaviour, trainer, folder) if resume else None)
    manifest = trainer.manifest
    return Training(
        folder, manifest.curve, interrupted, manifest.updates, manifest.seconds, manifest.kept, tuple(loop.notes)
    )


def _refuse_other_behaviour(trainer: Trainer, folder: Path) -> None:
    manifest = trainer.manifest
    # A checkpoint with no digest is from a release whose probe backed off by other amounts.
    if (manifest.nodes_digest or not trainer.is_probed) and not trainer.best_scores_as_it_did():
        raise _changed(folder, "layout or code of yours: its best actors no longer score what they did")
    manifest.nodes_digest = _nodes_digest(trainer.setup.network)


def _changed(folder: Path, what: str) -> InputError:
    return InputError(
        f"{folder} was trained with another {what}. Resume with the same, "
        f"or fine-tune into a new folder with --from {folder}."
    )


def _nodes_digest(network: Network) -> str:
    nodes = [(name, rule["kind"], rule.get("position")) for name, rule in network.graph.nodes(data=True)]
    text = json.dumps([nodes, list(network.graph.edges(data=True))])
    to_a_millimetre = json.loads(text, parse_float=lambda number: round(float(number), 3) + 0.0)
    return hashlib.sha256(json.dumps(to_a_millimetre).encode()).hexdigest()[:16]


def _new_manifest(scenario: Scenario, asked: dict[str, Any]) -> Manifest:
    name, network = (asked["preset"] or "shared").lower(), compile_network(scenario)
    if name not in PRESETS:
        raise InputError(f"preset = {name!r}: unknown. {suggest(name, PRESETS)}")
    preset = PRESETS[name]
    if name == "shared" and scenario.channel.correlation:
        preset = preset.model_copy(update={"discount": _CORRELATED_DISCOUNT})
    if asked["discount"] is not None:
        if not 0 <= asked["discount"] < 1:
            raise InputError(f"discount = {asked['discount']}: give at least 0 and less than 1.")
        preset = preset.model_copy(update={"discount": float(asked["discount"])})
    if not network.wardens:
        raise InputError("topology.wardens: with no warden there is nothing to learn. Add one, or use max-min.")
    if name == "paper" and (asked["varied"] or asked["by_hop"] or network.helpers > 64):
        raise InputError(
            "The paper preset needs a fixed number of relays, at most 64, and one power a slot. Use the default preset."
        )
    if not network.helpers:
        raise InputError("topology.relays: with no relay or jammer there is nobody to train. Add one.")
    revises = name == "shared" and (scenario.control.rounds > 1 or asked["varied"])
    return Manifest(
        revise_features=REVISE_FEATURES if revises else (),
        preset=preset,
        helpers=network.helpers,
        trained_on={},
        scenario=_as_stored(scenario),
        nodes_digest=_nodes_digest(network),
        seed=whole_number("seed", asked["seed"] or 0, 0, limits.SEED),
        varied=bool(asked["varied"]),
        keeps_last=bool(asked["varied"]),
        by_hop=bool(asked["by_hop"]),
    )


def _resumed_manifest(folder: Path, scenario: Scenario, asked: dict[str, Any]) -> Manifest:
    manifest = read_manifest(folder)
    preset = manifest.preset
    stored = {
        "preset": preset.name,
        "seed": manifest.seed,
        "discount": preset.discount,
        "varied": manifest.varied,
        "by_hop": manifest.by_hop,
    }
    differences = [f"{name} ({stored[name]})" for name, value in asked.items() if value not in (None, stored[name])]
    now = _as_stored(scenario)
    for table, keys in manifest.scenario.items():
        if isinstance(keys, dict) and isinstance(now.get(table), dict):
            differences += [f"{table}.{key} ({value})" for key, value in keys.items() if now[table].get(key) != value]
    if not differences and manifest.nodes_digest not in (None, _nodes_digest(compile_network(scenario))):
        differences.append("topology: its nodes or links have changed")
    if differences:
        raise _changed(folder, ", ".join(differences))
    return manifest


def _as_stored(scenario: Scenario) -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(json.dumps(scenario.to_dict(), default=str))
    return stored


def _device(name: str) -> torch.device:
    known = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
    known += [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name.lower() not in known:
        raise InputError(f"device = {name!r}: this torch has no such device. Choose from: {', '.join(known)}.")
    return torch.device(name.lower())
