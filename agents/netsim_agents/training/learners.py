"""Builds a preset's learner, and moves weights between it and a checkpoint."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from netsim_agents.actors.mind import Mind, layers_of, mind_of, perceptrons
from netsim_agents.checkpoint import PolicyCard, Tensors, do_not_fit
from netsim_agents.training.critics import JointCritics, PooledCritic
from netsim_agents.training.maddpg import Maddpg
from netsim_agents.training.modules import Actors, OneStepActors, TwoStepActors


def make_learner(card: PolicyCard) -> Maddpg:
    preset, sizes = card.preset, card.sizes()
    if preset.name == "paper":
        actors = OneStepActors(*sizes["bid"])
        critics = JointCritics(card.helpers, card.helpers, len(card.bid_features), [128, 128])
        return Maddpg(actors, critics, preset.discount, preset.soft_update)
    shared = TwoStepActors({role: widths for role, (_, widths) in sizes.items()})
    return Maddpg(shared, PooledCritic(discounted=preset.discount > 0), preset.discount, preset.soft_update)


def as_arrays(tensors: Mapping[str, Tensor]) -> Tensors:
    """Copies, on the CPU."""
    return {name: values.detach().cpu().numpy().copy() for name, values in tensors.items()}


def snapshot(actors: Actors, by_hop: bool) -> Mind:
    return mind_of(perceptrons(layers_of(as_arrays(actors.state_dict()))), by_hop)


def load_weights(module: nn.Module, tensors: Tensors, folder: Path, optional: tuple[str, ...] = ()) -> None:
    """Networks named in `optional` may be on only one side."""
    own = module.state_dict()
    try:
        kept = {
            name
            for name in {*own, *tensors}
            if not set(name.split(".")) & {*optional} or (name in own and name in tensors)
        }
        module.load_state_dict(own | {name: widened(torch.from_numpy(tensors[name]), own[name]) for name in kept})
    except (RuntimeError, KeyError):
        raise do_not_fit(folder) from None


def widened(weights: Tensor, like: Tensor) -> Tensor:
    """Checkpoints of version 1 lack the last inputs of some first layers. With zeros there, they act as they did."""
    lacking = like.shape[1] - weights.shape[1] if weights.ndim == 3 else 0
    return pad(weights, (0, 0, 0, lacking)) if lacking > 0 else weights
