"""A learner with its replay and its scenarios: everything that a resumed training must get back."""

import copy
import dataclasses
import math
from pathlib import Path

import numpy as np
import torch

from netsim import interrupts
from netsim.engine.design import Design
from netsim.engine.setup import Setup
from netsim.errors import InputError
from netsim.numerics.keyed import derived_seed, stream_key
from netsim.registry.parts import build_strategy
from netsim.results.tally import Sum, Tally
from netsim.running.job import Extent, drive
from netsim.scenario import Scenario
from netsim.verdict.designer import Designer
from netsim_agents.actors.deciding import mind_of
from netsim_agents.actors.modules import Actors, Batch
from netsim_agents.actors.networks import seeded
from netsim_agents.actors.policy import MindActor, require_one_elected_relay
from netsim_agents.checkpoint import (
    CurvePoint,
    Manifest,
    load_weights,
    read_manifest,
    read_tensors,
    with_prefix,
    write_checkpoint,
)
from netsim_agents.training.experience import collect
from netsim_agents.training.replay import Replay
from netsim_agents.training.variety import coverage_of, variants_of

_EVALUATION_SLOTS, _EVALUATION_LENGTH = 16384, 4
_SCENARIOS_A_ROUND = 4
_MOST_REPLAY_NUMBERS = 2**27


class Trainer:
    """Every draw follows from the seed and the update's number, so a resumed training is an unbroken one."""

    def __init__(self, scenario: Scenario, manifest: Manifest, device: torch.device) -> None:
        self.manifest, self.preset = manifest, manifest.preset
        self.setup, strategy = Setup.bare(scenario), build_strategy(scenario.strategy)
        require_one_elected_relay(self.setup.network, "training")
        strategy.prepare(self.setup.network)
        # A warden that adds up a message costs all plans about the same back-off, so egc stands in for it.
        calculated = strategy.covered_by_budget or self.setup.network.bounds_relative_entropy
        self.opponent = None if calculated or strategy.judges_messages or strategy.adds_up else strategy
        variants = variants_of(scenario, np.random.default_rng(self._key("variants"))) if manifest.varied else []
        self._variants = [Setup.bare(variant) for variant in variants]
        networks = [setup.network for setup in (self.setup, *self._variants)]
        manifest.trained_on = coverage_of(networks)
        self._padded_to = (max(network.helpers for network in networks), max(network.wardens for network in networks))
        with seeded(self._key("weights")):
            self.learner = self.preset.make_learner(manifest.helpers).to(device)
        numbers_a_slot = self._padded_to[0] * (48 + self._padded_to[1]) * (2 if self.preset.discount else 1)
        slots = self.preset.replay_slots * (4 if manifest.varied else 1)
        self.replay = Replay(max(min(slots, _MOST_REPLAY_NUMBERS // numbers_a_slot), self.preset.batch), device)
        self._slots_a_round = min(self.preset.slots_a_round, self.replay.capacity // 8)
        self._best: Batch = {}

    def update(self) -> None:
        """One update of the learner, after a round of new slots when one is due. It happens whole or not at all."""
        preset, count = self.preset, self.manifest.updates
        collected = self._collect(count // preset.updates_a_round) if count % preset.updates_a_round == 0 else []
        with interrupts.held():
            for transitions in collected:
                self.replay.add(transitions)
            slowed = 1 / (1 + count / preset.rate_halves_after)
            self.learner.set_learning_rates(preset.actor_rate * slowed, preset.critic_rate * slowed)
            # The generator reads only 32 bits of a seed; consecutive ones cannot collide.
            generator = torch.Generator().manual_seed((self._key("batches") + count) % 2**32)
            self.learner.update(self.replay.sample(preset.batch, generator))
            self.manifest.updates += 1

    def evaluate(self) -> None:
        """Add a point to the curve, for the target actors: a running mean of the trained ones.

        In its turn, an opponent keeps what it learnt of them.
        """
        manifest = self.manifest
        point, design = self._held_out(self.learner.target_actors)
        with interrupts.held():
            if self.evaluation_is_due():
                manifest.opponent = Design(fitted=design.fitted)
            if all(point.covert_rate > earlier.covert_rate for earlier in manifest.curve):
                self._best = self._targets()
            manifest.curve.append(point)

    def best_scores_as_it_did(self) -> bool:
        """False if anything that the scenario rests on has changed, such as a user's layout function or fading."""
        if not self.manifest.curve:
            return True
        actors = copy.deepcopy(self.learner.target_actors)
        actors.load_state_dict(with_prefix(self._best, "actors."))
        then, (now, _) = max(self.manifest.curve, key=lambda point: point.covert_rate), self._held_out(actors)
        # Another machine's rounding may turn a few slots.
        return math.isclose(now.covert_rate, then.covert_rate, rel_tol=2e-3) and abs(now.outage - then.outage) < 1e-3

    def _held_out(self, actors: Actors) -> tuple[CurvePoint, Design]:
        """On layouts and fading that no training uses. An opponent is probed, and the actors backed off for it."""
        manifest = self.manifest
        setup = dataclasses.replace(self.setup, policy=MindActor(mind_of(actors)))
        if self.opponent:
            opposed, seed = dataclasses.replace(setup, strategy=self.opponent), derived_seed(manifest.seed, "probe")
            part = setup.network.scenario.strategy
            setup = setup.with_design(Designer(opposed, _EVALUATION_LENGTH, seed).design(part, [part]))
        replications = range(min(_EVALUATION_SLOTS, self.replay.capacity) // _EVALUATION_LENGTH)
        tally = Tally(setup.network, replications)
        drive(setup, Extent(replications, _EVALUATION_LENGTH, derived_seed(manifest.seed, "evaluation")), [tally])
        sums = tally.by_unit()[0].sum(axis=1)
        point = CurvePoint(
            updates=manifest.updates,
            slots=self.replay.added,
            seconds=round(manifest.seconds, 2),
            covert_rate=sums[Sum.COVERT_RATE] / sums[Sum.ACTIVE],
            outage=sums[Sum.OUTAGES] / sums[Sum.ACTIVE],
        )
        return point, setup.design

    def _targets(self) -> Batch:
        return {name: values.clone() for name, values in with_prefix(self.learner.state_dict(), "target_").items()}

    def is_evaluated(self) -> bool:
        return bool(self.manifest.curve) and self.manifest.curve[-1].updates == self.manifest.updates

    def evaluation_is_due(self) -> bool:
        """Evaluations thin out as training goes on. With a probe in them they start further apart."""
        first_gap = 500 if self.opponent else 100
        return self.manifest.updates % (first_gap << (self.manifest.updates // (20 * first_gap)).bit_length()) == 0

    def start_from(self, folder: Path) -> None:
        """Take another policy's best actors and critics."""
        manifest = read_manifest(folder)
        sizes_differ = self.preset.name == "paper" and manifest.helpers != self.manifest.helpers
        if manifest.preset.name != self.preset.name or sizes_differ:
            raise InputError(
                f"--from {folder}: it has the {manifest.preset.name} preset for {manifest.helpers} relays, which does "
                "not fit this training. Use the same preset, and for the paper preset the same number of relays."
            )
        tensors = read_tensors(folder, manifest, "best")
        for name, module in self.learner.named_children():
            # The value of later slots belongs to a discount, so it is neither required nor taken over.
            prefix = name.removeprefix("target_") + "."
            fresh = {prefix + key: values for key, values in module.state_dict().items() if key.startswith("later.")}
            load_weights(
                module, {key: values for key, values in tensors.items() if ".later." not in key} | fresh, prefix, folder
            )

    def save(self, folder: Path) -> None:
        tensors = {f"networks.{name}": values for name, values in self.learner.state_dict().items()}
        tensors |= {f"replay.{name}": values[: len(self.replay)] for name, values in self.replay.fields.items()}
        for index, moments in self.learner.optimiser.state_dict()["state"].items():
            tensors |= {f"adam.{index}.{name}": values for name, values in moments.items()}
        self.manifest.replay_added = self.replay.added
        write_checkpoint(folder, self.manifest, self._best or self._targets(), tensors)

    def restore(self, folder: Path) -> None:
        self._best = read_tensors(folder, self.manifest, "best")
        tensors = read_tensors(folder, self.manifest, "learner")
        load_weights(self.learner, tensors, "networks.", folder)
        if not self.manifest.updates:
            return
        self.replay.add(with_prefix(tensors, "replay."))
        self.replay.added = self.manifest.replay_added
        fresh = self.learner.optimiser.state_dict()
        indices = [index for group in fresh["param_groups"] for index in group["params"]]
        moments = {index: with_prefix(tensors, f"adam.{index}.") for index in indices}
        self.learner.optimiser.load_state_dict({**fresh, "state": moments})

    def _collect(self, round_number: int) -> list[Batch]:
        setups = [self.setup]
        if self._variants:
            rng = np.random.default_rng([self._key("scenarios"), round_number])
            setups += [
                self._variants[index] for index in rng.integers(len(self._variants), size=_SCENARIOS_A_ROUND - 1)
            ]
        mind, size = mind_of(self.learner.actors), self._slots_a_round // len(setups)
        seed = derived_seed(self.manifest.seed, f"training/{round_number}")
        opponent = dataclasses.replace(self.setup, strategy=self.opponent).with_design(self.manifest.opponent).strategy
        return [
            collect(setup, opponent, mind, self.preset, range(place * size, (place + 1) * size), seed, self._padded_to)
            for place, setup in enumerate(setups)
        ]

    def _key(self, purpose: str) -> int:
        return int(stream_key(self.manifest.seed, f"trainer/{purpose}"))
