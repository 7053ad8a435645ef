"""`train`: the loop around the trainer, with its stopping, evaluation and saving."""

import json
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from agents import curve
from agents.checkpoint import CurvePoint, Manifest, policy_folder, read_manifest
from agents.networks import single_threaded
from agents.presets import PRESETS
from agents.trainer import Trainer
from netsim.engine.setup import compile_network
from netsim.errors import InputError, suggest
from netsim.files import make_empty_folder
from netsim.registry.scenarios import ScenarioLike, with_parts
from netsim.running.job import whole_number
from netsim.scenario import Scenario, limits
from netsim.terminal import progress_bar

DEFAULT_SECONDS = 60.0
_CORRELATED_DISCOUNT = 0.5
_SAVE_EVERY_S = 30.0
PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Training:
    """What a training left in its folder, which runs as a policy with the `best` actors."""

    folder: Path
    curve: list[CurvePoint]
    interrupted: bool

    @property
    def best(self) -> CurvePoint:
        return max(self.curve, key=lambda point: point.covert_rate)


def train(
    scenario: ScenarioLike,
    out: PathLike,
    *,
    seconds: float | None = None,
    updates: int | None = None,
    warden: Any = None,
    preset: str | None = None,
    seed: int | None = None,
    discount: float | None = None,
    varied: bool | None = None,
    start_from: PathLike | None = None,
    resume: bool = False,
    device: str = "cpu",
    progress: bool = False,
) -> Training:
    """Train relays with MADDPG. Ctrl-C stops it and keeps the work.

    Args:
        scenario: a scenario, or anything that `netsim.load` takes.
        out: a new folder; with `resume`, the one to go on with.
        seconds, updates: how much more to train. Default: 60 seconds.
        warden: the strategy to train against. Default: the scenario's.
        preset: "shared" (the default) or "paper".
        seed: fixes every draw. Default: 0.
        discount: replaces the preset's.
        varied: train across numbers of nodes, warden layouts and constants around the scenario.
        start_from: "rlrs" or a trained folder, to fine-tune.
        device: "cpu" or "cuda".
        progress: show the evaluated rate on standard error.
    """
    folder, share_done = Path(out), _stopping_rule(seconds, updates)
    # The reward is the rate that a plan offers, so every training slot is active.
    resolved = with_parts(scenario, warden=warden).with_changes({"source.activity": 1.0, "policy": "rlrs"})
    asked = {"preset": preset, "seed": seed, "discount": discount, "varied": varied}
    if resume and start_from is not None:
        raise InputError("--resume goes on from the folder's own weights. Leave out --from.")
    manifest = _resumed_manifest(folder, resolved, asked) if resume else _new_manifest(resolved, asked)
    trainer = Trainer(resolved, manifest, _device(device))
    if resume:
        trainer.restore(folder)
    else:
        if start_from is not None:
            trainer.start_from(policy_folder(start_from))
        make_empty_folder(folder, "Add --resume to go on training there, or choose another folder.")

    with _deferred_interrupt() as interrupt, single_threaded(), progress_bar("training", 1, progress) as advance:
        _run(trainer, folder, share_done, interrupt, advance)
        curve.write_plot(folder, manifest.curve)
    return Training(folder, manifest.curve, interrupt.is_set())


def _run(
    trainer: Trainer,
    folder: Path,
    share_done: Callable[[float, int], float],
    interrupt: threading.Event,
    advance: Callable[[float, str], None],
) -> None:
    manifest = trainer.manifest
    started = saved = time.monotonic()
    first_update, earlier_s = manifest.updates, manifest.seconds
    latest = manifest.curve[-1] if manifest.curve else trainer.evaluate()
    finished, share = False, 0.0
    while not finished:
        trainer.update()
        now = time.monotonic()
        manifest.seconds = earlier_s + now - started
        earlier_share, share = share, share_done(now - started, manifest.updates - first_update)
        finished = share >= 1 or interrupt.is_set()
        if finished or trainer.evaluation_is_due():
            latest = trainer.evaluate(wardens_turn=trainer.evaluation_is_due())
        advance(share - earlier_share, f"update {manifest.updates:,}: {latest.covert_rate:.3f} bit/s/Hz")
        if finished or now - saved > _SAVE_EVERY_S:
            trainer.save(folder)
            curve.write_table(folder, manifest.curve)
            saved = now


def _stopping_rule(seconds: float | None, updates: int | None) -> Callable[[float, int], float]:
    if updates is not None:
        if seconds is not None:
            raise InputError("Give --seconds or --updates, not both.")
        wanted = whole_number("updates", updates, 1, 10**9)
        return lambda _, done: done / wanted
    allowed_s = DEFAULT_SECONDS if seconds is None else seconds
    if not 0 < allowed_s < math.inf:
        raise InputError(f"seconds = {seconds}: give a time above 0.")
    return lambda spent_s, _: spent_s / allowed_s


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
    if name == "paper" and (asked["varied"] or network.helpers > 64):
        raise InputError("The paper preset needs a fixed number of relays, at most 64. Use the default preset.")
    return Manifest(
        preset=preset,
        helpers=network.helpers,
        trained_on={},
        scenario=_as_stored(scenario),
        seed=whole_number("seed", asked["seed"] or 0, 0, limits.SEED),
        varied=bool(asked["varied"]),
    )


def _resumed_manifest(folder: Path, scenario: Scenario, asked: dict[str, Any]) -> Manifest:
    manifest = read_manifest(folder)
    preset = manifest.preset
    stored = {"preset": preset.name, "seed": manifest.seed, "discount": preset.discount, "varied": manifest.varied}
    differences = [f"{name} ({stored[name]})" for name, value in asked.items() if value not in (None, stored[name])]
    now = _as_stored(scenario)
    for table, keys in manifest.scenario.items():
        if isinstance(keys, dict) and isinstance(now.get(table), dict):
            differences += [f"{table}.{key} ({value})" for key, value in keys.items() if now[table].get(key) != value]
    if differences:
        raise InputError(
            f"{folder} was trained with another {', '.join(differences)}. Resume with the same, or fine-tune "
            f"into a new folder with --from {folder}."
        )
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


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C sets a flag, so that it never lands in the middle of an update or a save."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield pressed
        return
    previous = signal.signal(signal.SIGINT, lambda *_: pressed.set())
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, previous)
