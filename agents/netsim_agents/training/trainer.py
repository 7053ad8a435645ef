"""A learner with its replay and its scenarios: everything that a resumed training must get back."""

import copy
import dataclasses
import math
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import pad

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
from netsim.verdict.threats import threats_of
from netsim_agents.actors.features import JAM_FEATURES
from netsim_agents.actors.policy import MindActor, require_the_papers_slot
from netsim_agents.actors.spans import spans_of
from netsim_agents.checkpoint import (
    CurvePoint,
    Manifest,
    Tensors,
    read_manifest,
    read_tensors,
    with_prefix,
    write_checkpoint,
)
from netsim_agents.coverage import coverage_of
from netsim_agents.training.experience import Room, collect, exploring
from netsim_agents.training.exploring import Explorer
from netsim_agents.training.learners import as_arrays, load_weights, make_learner, snapshot, widened
from netsim_agents.training.modules import Actors, Batch
from netsim_agents.training.networks import seeded
from netsim_agents.training.replay import Replay
from netsim_agents.training.variants import variants_of

_EVALUATION_SLOTS, _EVALUATION_LENGTH = 16384, 4
_SCENARIOS_A_ROUND = 4
_MOST_REPLAY_NUMBERS = 2**27
_UPDATES_A_REFIT, _COMMON_NOISE, _MOST_BOOST = 250, 0.12, 300.0


class Trainer:
    """Every draw follows from the seed and the update's number, so a resumed training is an unbroken one."""

    def __init__(self, scenario: Scenario, manifest: Manifest, device: torch.device) -> None:
        self.manifest, self.preset = manifest, manifest.preset
        self.setup, self._threats = Setup.bare(scenario), threats_of(scenario)
        if self.preset.name == "paper":
            require_the_papers_slot(self.setup.network, "this training")
        strategies = [build_strategy(part, "design_against") for part in self._threats]
        for strategy in strategies:
            strategy.prepare(self.setup.network)
        self.is_probed = not (
            self.setup.network.bounds_relative_entropy or all(each.covered_by_budget for each in strategies)
        )
        if manifest.varied and self.is_probed:
            raise InputError(
                "--varied: a back-off is fitted to one network. Vary against egc or kl, then fine-tune with --from."
            )
        variants = variants_of(scenario, np.random.default_rng(self._key("variants"))) if manifest.varied else []
        self._variants = [
            Setup.bare(variant) for variant in variants if manifest.revise_features or variant.control.rounds == 1
        ]
        networks = [setup.network for setup in (self.setup, *self._variants)]
        manifest.trained_on = coverage_of(networks)
        manifest.format_version, manifest.jam_features = 2, JAM_FEATURES
        helpers = max(network.helpers for network in networks)
        wardens = max(network.wardens for network in networks)
        joins_hops = self.setup.network.elects_one_relay and len(spans_of(self.setup.network, manifest.by_hop)) == 2
        self._room = Room(helpers, wardens, bool(manifest.revise_features), joins_hops and not manifest.varied)
        with seeded(self._key("weights")):
            self.learner = make_learner(manifest).to(device)
        numbers_a_slot = helpers * (48 + wardens + len(manifest.revise_features)) * (2 if self.preset.discount else 1)
        slots = self.preset.replay_slots * (4 if manifest.varied else 1)
        self.replay = Replay(max(min(slots, _MOST_REPLAY_NUMBERS // numbers_a_slot), self.preset.batch), device)
        self._slots_a_round = min(self.preset.slots_a_round, self.replay.capacity // 8)
        self._best: Tensors = {}

    def update(self) -> None:
        """One update of the learner, after a round of new slots when one is due. It happens whole or not at all."""
        preset, count = self.preset, self.manifest.updates
        design = self._refitted() if self.is_probed and count % _UPDATES_A_REFIT == 0 else self.manifest.opponent
        collected = (
            self._collect(count // preset.updates_a_round, design) if count % preset.updates_a_round == 0 else []
        )
        with interrupts.held():
            self.manifest.opponent = design
            for transitions in collected:
                self.replay.add(transitions)
            slowed = 1 / (1 + count / preset.rate_halves_after)
            self.learner.set_learning_rates(preset.actor_rate * slowed, preset.critic_rate * slowed)
            # The generator reads only 32 bits of a seed; consecutive ones cannot collide.
            generator = torch.Generator().manual_seed((self._key("batches") + count) % 2**32)
            self.learner.update(self.replay.sample(preset.batch, generator))
            self.manifest.updates += 1

    def evaluate(self) -> None:
        """Add a point to the curve, for the target actors: a running mean of the trained ones."""
        manifest = self.manifest
        point, binding = self._held_out(self.learner.target_actors)
        with interrupts.held():
            if self.evaluation_is_due():
                manifest.binding = binding
                manifest.boost = min(max(0.5 / max(point.covert_rate, 1e-9), 1), _MOST_BOOST)
            manifest.curve.append(point)
            if manifest.kept is point:
                self._best = self._targets()

    def best_scores_as_it_did(self) -> bool:
        """False if anything that the scenario rests on has changed, such as a user's layout function or fading."""
        if (then := self.manifest.kept) is None:
            return True
        actors = copy.deepcopy(self.learner.target_actors)
        load_weights(actors, with_prefix(self._best, "actors."), Path())
        now, _ = self._held_out(actors)
        # Another machine's rounding may turn a few slots.
        return math.isclose(now.covert_rate, then.covert_rate, rel_tol=2e-3) and abs(now.outage - then.outage) < 1e-3

    def _held_out(self, actors: Actors) -> tuple[CurvePoint, list[int]]:
        """On layouts and fading that no training uses, after the back-off that the real probe finds.

        Also returns the strategies that needed one.
        """
        manifest, binding = self.manifest, []
        setup = dataclasses.replace(self.setup, policy=MindActor(snapshot(actors, manifest.by_hop)))
        if self.is_probed:
            designer = Designer(setup, _EVALUATION_LENGTH, derived_seed(manifest.seed, "probe"))
            found = designer.backoffs_against(self._threats)
            setup = setup.with_design(Design(backoffs=tuple(found.values())))
            binding = [
                number
                for number, part in enumerate(self._threats)
                if designer.judged_as(designer.opponent(part)) in found
            ]
        replications = range(min(_EVALUATION_SLOTS, self.replay.capacity) // _EVALUATION_LENGTH)
        tally = Tally(setup.network, replications)
        drive(setup, Extent(replications, _EVALUATION_LENGTH, derived_seed(manifest.seed, "evaluation")), [tally])
        sums = tally.by_unit().sum(axis=2).T
        point = CurvePoint(
            updates=manifest.updates,
            slots=self.replay.added,
            seconds=round(manifest.seconds, 2),
            covert_rate=(sums[Sum.COVERT_RATE] / sums[Sum.ACTIVE]).sum(),
            outage=sums[Sum.OUTAGES].sum() / sums[Sum.ACTIVE].sum(),
        )
        return point, binding

    def _refitted(self) -> Design:
        """The back-offs that the exploring actors' plans would need. A warden that learns is trained on them afresh."""
        setup = exploring(self.setup, self._explorer())
        designer = Designer(
            setup, _EVALUATION_LENGTH, derived_seed(self.manifest.seed, f"refit/{self.manifest.updates}")
        )
        return Design(backoffs=designer.fitted_backoffs([self._threats[number] for number in self.manifest.binding]))

    def _explorer(self) -> Explorer:
        return Explorer(
            **vars(snapshot(self.learner.actors, self.manifest.by_hop)),
            preset=self.preset,
            common_noise=_COMMON_NOISE * self.is_probed,
        )

    def _targets(self) -> Tensors:
        return as_arrays(with_prefix(self.learner.state_dict(), "target_"))

    def is_evaluated(self) -> bool:
        return bool(self.manifest.curve) and self.manifest.curve[-1].updates == self.manifest.updates

    def evaluation_is_due(self) -> bool:
        """Evaluations thin out as training goes on. With a probe in them they start further apart."""
        first_gap = 1000 if self.is_probed else 100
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
            # These belong to a discount and to several rounds, which either training may lack.
            load_weights(module, with_prefix(tensors, name.removeprefix("target_") + "."), folder, ("later", "revise"))

    def save(self, folder: Path) -> None:
        tensors = {f"networks.{name}": values for name, values in self.learner.state_dict().items()}
        tensors |= {f"replay.{name}": values[: len(self.replay)] for name, values in self.replay.fields.items()}
        for index, moments in self.learner.optimiser.state_dict()["state"].items():
            tensors |= {f"adam.{index}.{name}": values for name, values in moments.items()}
        self.manifest.replay_added = self.replay.added
        write_checkpoint(folder, self.manifest, self._best or self._targets(), as_arrays(tensors))

    def restore(self, folder: Path) -> None:
        best = read_tensors(folder, self.manifest, "best")
        tensors = read_tensors(folder, self.manifest, "learner")
        own = self.learner.state_dict()
        self._best = {name: widened(torch.from_numpy(values), own[name]).numpy() for name, values in best.items()}
        load_weights(self.learner, with_prefix(tensors, "networks."), folder)
        if not self.manifest.updates:
            return
        replay = {name: torch.from_numpy(values) for name, values in with_prefix(tensors, "replay.").items()}
        for name in (name for name in replay if name.endswith("jam_features")):  # Version 1 had fewer.
            replay[name] = pad(replay[name], (0, len(JAM_FEATURES) - replay[name].shape[-1]))
        if "jam_features" in replay:
            replay.setdefault("flow_reward", torch.zeros_like(replay["reward"]))
        self.replay.add(replay)
        self.replay.added = self.manifest.replay_added
        fresh = self.learner.optimiser.state_dict()
        weights = [weight for group in self.learner.optimiser.param_groups for weight in group["params"]]
        moments = {
            index: {
                name: widened(torch.from_numpy(values), weight)
                for name, values in with_prefix(tensors, f"adam.{index}.").items()
            }
            for index, weight in enumerate(weights)
        }
        self.learner.optimiser.load_state_dict({**fresh, "state": moments})

    def _collect(self, round_number: int, design: Design) -> list[Batch]:
        setups = [self.setup.with_design(Design(backoffs=design.backoffs))]
        if self._variants:
            rng = np.random.default_rng([self._key("scenarios"), round_number])
            setups += [
                self._variants[index] for index in rng.integers(len(self._variants), size=_SCENARIOS_A_ROUND - 1)
            ]
        explorer, size = self._explorer(), self._slots_a_round // len(setups)
        seed = derived_seed(self.manifest.seed, f"training/{round_number}")
        boost = self.manifest.boost if self.is_probed or self.setup.network.bounds_relative_entropy else None
        return [
            collect(setup, explorer, range(place * size, (place + 1) * size), seed, self._room, boost)
            for place, setup in enumerate(setups)
        ]

    def _key(self, purpose: str) -> int:
        return int(stream_key(self.manifest.seed, f"trainer/{purpose}"))
