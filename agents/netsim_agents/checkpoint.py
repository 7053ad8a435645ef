"""A policy folder: `policy.json`, and the safetensors files that it names.

Tensor files are named by their content, and `policy.json` is replaced last. So a folder always holds one
whole checkpoint, whenever a save is cut short, and a damaged file is noticed.
"""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import safetensors.numpy
from pydantic import BaseModel, ConfigDict, Field

from netsim.arrays import Array
from netsim.engine.design import Design
from netsim.errors import InputError
from netsim.files import atomic, write_text
from netsim.scenario import Scenario, limits
from netsim.scenario.explain import parse_stored
from netsim_agents.actors.features import BID_FEATURES, JAM_FEATURES
from netsim_agents.actors.mind import layers_of
from netsim_agents.actors.perceptron import Layers
from netsim_agents.actors.revising import REVISE_FEATURES
from netsim_agents.coverage import Coverage
from netsim_agents.presets import Preset

MANIFEST = "policy.json"
SHIPPED = Path(__file__).parent / "weights"
Shipped = Literal["paper", "hardened"]
Tensors = dict[str, Array]
Value = TypeVar("Value")
_JAM_FEATURES_OF_VERSION_1 = 38
_FileName = Annotated[str, Field(pattern=r"^[a-z]+-[0-9a-f]{16}\.safetensors$")]


class CurvePoint(BaseModel):
    """One held-out evaluation of the actors."""

    updates: int
    slots: int
    seconds: float
    covert_rate: float
    outage: float


class PolicyCard(BaseModel):
    """What is needed to run an actor, in a policy folder or an exported file."""

    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1, 2] = 2
    preset: Preset
    helpers: int = Field(ge=1, le=2 * limits.RELAYS)
    bid_features: tuple[str, ...] = BID_FEATURES
    jam_features: tuple[str, ...] = JAM_FEATURES
    revise_features: tuple[str, ...] = ()  # None unless it was trained with several rounds.
    by_hop: bool = False  # Whether it picks a power for each hop on a route of two, too.
    trained_on: Coverage

    def sizes(self) -> dict[str, tuple[int, list[int]]]:
        """For each of the actor's networks: how many copies there are, and the widths from its input to its output."""
        if self.preset.name == "paper":
            return {"bid": (self.helpers, [len(self.bid_features), 64, 64, 2])}
        widths = {
            "bid": [len(self.bid_features), 32, 16, 1],
            "jam": [len(self.jam_features), 64, 48, 1],
            "revise": [len(self.revise_features), 48, 32, 1],
        }
        return {role: (1, sizes) for role, sizes in widths.items() if sizes[0]}


class Manifest(PolicyCard):
    scenario: dict[str, Any]
    nodes_digest: str | None = None  # Of the nodes and links, which a file may have given.
    seed: int
    varied: bool
    updates: int = 0
    seconds: float = 0.0
    replay_added: int = 0
    opponent: Design = Design()  # The back-offs that the reward rests on.
    binding: list[int] = []  # Which of the strategies trained against needed one at the last evaluation.
    boost: float = 1.0  # On the SINR in the reward, where the rate at the last evaluation was too low to learn from.
    curve: list[CurvePoint] = []
    keeps_last: bool = False  # Where the curve measures only one of the many scenarios that are trained on.
    files: dict[Literal["best", "learner"], _FileName] = {}

    @property
    def kept(self) -> CurvePoint | None:
        """The evaluation of the actors that runs use."""
        return max(self.curve, key=lambda point: point.updates if self.keeps_last else point.covert_rate, default=None)


def policy_folder(policy: str | os.PathLike[str], scenario: Scenario) -> Path:
    """`rlrs` stands for the shipped weights that the scenario uses."""
    if str(policy).lower() != "rlrs":
        return Path(policy)
    return SHIPPED / "hardened" if scenario.policy.options.get("weights") == "hardened" else SHIPPED / "paper"


def parse_card(text: str | bytes, where: Path, model: type[PolicyCard]) -> Any:
    card = parse_stored(text, where, model)
    jam_features = JAM_FEATURES[: _JAM_FEATURES_OF_VERSION_1 if card.format_version == 1 else None]
    revises_as_we_do = card.revise_features in ((), REVISE_FEATURES)
    if (card.bid_features, card.jam_features) != (BID_FEATURES, jam_features) or not revises_as_we_do:
        raise InputError(f"{where} lists other input features than this netsim computes. Train it again.")
    return card


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} holds no {MANIFEST}. Name a folder that `netsim train` wrote.")
    manifest: Manifest = parse_card(path.read_bytes(), path, Manifest)
    return manifest


def read_tensors(folder: Path, manifest: Manifest, role: Literal["best", "learner"]) -> Tensors:
    path = folder / manifest.files.get(role, f"the {role} file")
    if not path.is_file():
        raise InputError(f"{path} is missing. Restore it, or train again.")
    content = path.read_bytes()
    if _file_name(role, content) != path.name:
        raise InputError(f"{path} is damaged: its checksum does not match. Restore it, or train again.")
    return safetensors.numpy.load(content)


def with_prefix(tensors: Mapping[str, Value], prefix: str) -> dict[str, Value]:
    return {name.removeprefix(prefix): values for name, values in tensors.items() if name.startswith(prefix)}


def do_not_fit(folder: Path) -> InputError:
    return InputError(f"{folder}: the weights do not fit the networks in {MANIFEST}. Train it again.")


def read_actors(folder: Path) -> tuple[Manifest, dict[str, list[Layers]]]:
    manifest = read_manifest(folder)
    tensors = with_prefix(read_tensors(folder, manifest, "best"), "actors.")
    expected = {
        f"{role}.{kind}.{depth}": (copies, *shape)
        for role, (copies, sizes) in manifest.sizes().items()
        for depth, (inputs, outputs) in enumerate(pairwise(sizes))
        for kind, shape in (("weights", (inputs, outputs)), ("biases", (1, outputs)))
    }
    if {name: values.shape for name, values in tensors.items()} != expected:
        raise do_not_fit(folder)
    return manifest, layers_of(tensors)


def write_checkpoint(folder: Path, manifest: Manifest, best: Tensors, learner: Tensors) -> None:
    roles: dict[Literal["best", "learner"], Tensors] = {"best": best, "learner": learner}
    for role, tensors in roles.items():
        content = safetensors.numpy.save(tensors)
        manifest.files[role] = _file_name(role, content)
        with atomic(folder / manifest.files[role]) as scratch:
            scratch.write_bytes(content)
    write_text(folder / MANIFEST, manifest.model_dump_json(indent=1) + "\n")
    for role, current in manifest.files.items():
        for path in folder.glob(f"{role}-{'[0-9a-f]' * 16}.safetensors"):
            if path.name != current:
                with suppress(OSError):  # A reader may hold it; the next save tries again.
                    path.unlink()


def _file_name(role: str, content: bytes) -> str:
    return f"{role}-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"
