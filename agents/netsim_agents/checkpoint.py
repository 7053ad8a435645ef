"""A policy folder: `policy.json`, and the safetensors files that it names.

Tensor files are named by their content, and `policy.json` is replaced last. So a folder always holds one
whole checkpoint, whenever a save is cut short, and a damaged file is noticed.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import safetensors.torch
import torch
from pydantic import BaseModel, ConfigDict, Field

from netsim.engine.design import Design
from netsim.errors import InputError
from netsim.files import atomic, write_text
from netsim.scenario import limits
from netsim.scenario.explain import parse_stored
from netsim_agents.actors.features import BID_FEATURES, JAM_FEATURES
from netsim_agents.actors.modules import Actors, Batch
from netsim_agents.actors.networks import seeded
from netsim_agents.training.presets import Preset
from netsim_agents.training.variety import Coverage

MANIFEST = "policy.json"
SHIPPED = Path(__file__).parent / "weights"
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

    format_version: Literal[1] = 1
    preset: Preset
    helpers: int = Field(ge=1, le=2 * limits.RELAYS)
    bid_features: tuple[str, ...] = BID_FEATURES
    jam_features: tuple[str, ...] = JAM_FEATURES
    trained_on: Coverage


class Manifest(PolicyCard):
    scenario: dict[str, Any]
    nodes_digest: str | None = None  # Of the nodes and links, which a file may have given.
    seed: int
    varied: bool
    updates: int = 0
    seconds: float = 0.0
    replay_added: int = 0
    opponent: Design = Design()  # What the warden that is trained against has learnt.
    curve: list[CurvePoint] = []
    files: dict[Literal["best", "learner"], _FileName] = {}


def policy_folder(policy: str | os.PathLike[str]) -> Path:
    return SHIPPED if str(policy).lower() == "rlrs" else Path(policy)


def parse_card(text: str | bytes, where: Path, model: type[PolicyCard]) -> Any:
    card = parse_stored(text, where, model)
    if (card.bid_features, card.jam_features) != (BID_FEATURES, JAM_FEATURES):
        raise InputError(f"{where} lists other input features than this netsim computes. Train it again.")
    return card


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} holds no {MANIFEST}. Name a folder that `netsim train` wrote.")
    manifest: Manifest = parse_card(path.read_bytes(), path, Manifest)
    return manifest


def read_tensors(folder: Path, manifest: Manifest, role: Literal["best", "learner"]) -> Batch:
    path = folder / manifest.files.get(role, f"the {role} file")
    if not path.is_file():
        raise InputError(f"{path} is missing. Restore it, or train again.")
    content = path.read_bytes()
    if _file_name(role, content) != path.name:
        raise InputError(f"{path} is damaged: its checksum does not match. Restore it, or train again.")
    return safetensors.torch.load(content)


def load_weights(module: torch.nn.Module, tensors: Batch, prefix: str, folder: Path) -> None:
    try:
        module.load_state_dict(with_prefix(tensors, prefix))
    except RuntimeError:
        raise InputError(f"{folder}: the weights do not fit the networks in {MANIFEST}. Train it again.") from None


def with_prefix(tensors: Batch, prefix: str) -> Batch:
    return {name.removeprefix(prefix): values for name, values in tensors.items() if name.startswith(prefix)}


def read_actors(folder: Path) -> tuple[Manifest, Actors]:
    manifest = read_manifest(folder)
    with seeded(0):
        actors = manifest.preset.make_actors(manifest.helpers)
    load_weights(actors, read_tensors(folder, manifest, "best"), "actors.", folder)
    return manifest, actors


def write_checkpoint(folder: Path, manifest: Manifest, best: Batch, learner: Batch) -> None:
    roles: dict[Literal["best", "learner"], Batch] = {"best": best, "learner": learner}
    for role, tensors in roles.items():
        content = safetensors.torch.save({name: values.cpu().contiguous() for name, values in tensors.items()})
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
