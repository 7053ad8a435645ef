"""`export`: the actor as ONNX, whole, pruned and in int8, and what each costs."""

import dataclasses
import os
import timeit
from collections import defaultdict
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np

from netsim.arrays import Array
from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.files import atomic, make_empty_folder
from netsim.numerics.keyed import derived_seed
from netsim.registry.scenarios import ScenarioLike, load, with_parts
from netsim.running.job import Extent, drive
from netsim.running.run import run
from netsim.scenario import Scenario
from netsim_agents.actors.features import joined
from netsim_agents.actors.mind import Net, mind_of, perceptrons
from netsim_agents.actors.perceptron import Layers
from netsim_agents.actors.policy import MindActor
from netsim_agents.checkpoint import PolicyCard, policy_folder, read_actors
from netsim_agents.export.onnx_file import network_names, read_onnx, to_int8, to_onnx
from netsim_agents.export.pruning import prune_units


@dataclass(frozen=True)
class Exported:
    """One written file. `decision_s` is one relay's bid and first announcement; `rate_lost` is a share."""

    path: Path
    size_bytes: int
    decision_s: float
    covert_rate: float
    rate_lost: float


def export(
    policy: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    scenario: ScenarioLike = "paper",
    prune: float = 0.25,
    replications: int = 2000,
    slots: int = 20,
    seed: int = 0,
) -> list[Exported]:
    """Write actor.onnx, actor-pruned.onnx and actor-int8.onnx into a new folder, and run each as a policy.

    Args:
        policy: "rlrs" or a trained folder.
        scenario: gives the inputs that pruning and int8 ranges are fitted on, and the rates.
        prune: the share of hidden units that the pruned actor loses.
    """
    if not 0 <= prune < 1:
        raise InputError(f"prune = {prune}: give a share of at least 0 and less than 1.")
    source, folder = policy_folder(policy, load(scenario)), Path(out)
    manifest, by_role = read_actors(source)
    card = PolicyCard(**{name: getattr(manifest, name) for name in PolicyCard.model_fields})
    resolved = with_parts(scenario, {"kind": "rlrs", "path": str(source)})

    def covert_rate(path: Path) -> float:
        result = run(
            resolved, policy={"kind": "rlrs", "path": str(path)}, replications=replications, slots=slots, seed=seed
        )
        return result.covert_rate.mean or 0.0

    original = covert_rate(source)
    make_empty_folder(folder)
    names = network_names(card)
    networks = {
        name: layers for role, copies in names.items() for name, layers in zip(copies, by_role[role], strict=True)
    }
    inputs = _sample_inputs(resolved, by_role, card, seed)
    pruned = {name: prune_units(layers, inputs[name], prune) for name, layers in networks.items()}

    paths = [folder / f"actor{variant}.onnx" for variant in ("", "-pruned", "-int8")]
    whole = to_onnx(networks, card)
    models = whole, to_onnx(pruned, card), to_int8(whole, inputs)
    for path, model in zip(paths, models, strict=True):
        with atomic(path) as scratch:
            scratch.write_bytes(model.SerializeToString())
    rates = [covert_rate(path) for path in paths]
    return [
        Exported(path, path.stat().st_size, _decision_s(path, card), rate, 1 - rate / original if original else 0.0)
        for path, rate in zip(paths, rates, strict=True)
    ]


def _sample_inputs(
    scenario: Scenario, by_role: dict[str, list[Layers]], card: PolicyCard, seed: int
) -> dict[str, Array]:
    """What each network is fed in slots that the measuring runs do not use."""
    names, nets = network_names(card), perceptrons(by_role)
    seen: dict[str, list[Array]] = defaultdict(list)

    def recording(role: str) -> Net:
        net = nets[role]

        def call(own: Array, shared: Array | None = None) -> Array:
            for name, rows in zip(cycle(names[role]), joined(own, shared)):
                seen[name].append(rows.T[:, : len(by_role[role][0][0][0])])
            return net(own, shared)

        return call

    setup = Setup.bare(scenario.with_changes({"control.rounds": max(scenario.control.rounds, 1 + ("revise" in names))}))
    spy = mind_of({role: recording(role) for role in names}, card.by_hop)
    replications = range(max(16_000 // setup.network.helpers, 8))
    drive(dataclasses.replace(setup, policy=MindActor(spy)), Extent(replications, 1, derived_seed(seed, "pruning")), [])
    if any(name not in seen for copies in names.values() for name in copies):
        raise InputError("export needs a scenario with a warden, an election and jamming. Name one with --scenario.")
    return {name: np.concatenate(rows) for name, rows in seen.items()}


def _decision_s(path: Path, card: PolicyCard) -> float:
    mind = read_onnx(path)[1]
    nets = [(mind.bid_net, card.bid_features), (mind.jam_net, card.jam_features)]
    calls = [(net, np.zeros((1, len(features), 1), np.float32)) for net, features in nets if net]
    return min(timeit.repeat(lambda: [net(row) for net, row in calls], number=200, repeat=5)) / 200
