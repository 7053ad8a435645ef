"""MADDPG (Lowe et al., 2017): actors on local views, trained through critics that see everything."""

import copy

import torch
from torch import Tensor, nn

from netsim.arrays import keep_freed_memory
from netsim_agents.training.critics import Critics
from netsim_agents.training.modules import Actors, Batch, relative_error

NEXT = "next."  # Prefix of the fields that describe the following slot.


class Maddpg(nn.Module):
    def __init__(self, actors: Actors, critics: Critics, discount: float, soft_update: float) -> None:
        super().__init__()
        keep_freed_memory()
        self.actors, self.critics = actors, critics
        self.target_actors = copy.deepcopy(actors).requires_grad_(False)
        self.target_critics = copy.deepcopy(critics).requires_grad_(False)
        self.discount, self.soft_update = discount, soft_update
        self._actor_weights = list(actors.parameters())
        self._critic_weights = list(critics.parameters())
        self._target_weights: list[Tensor] = [*self.target_actors.parameters(), *self.target_critics.parameters()]
        self.optimiser = torch.optim.Adam(
            [{"params": self._actor_weights}, {"params": self._critic_weights}], fused=True
        )

    def set_learning_rates(self, actors: float, critics: float) -> None:
        for group, rate in zip(self.optimiser.param_groups, (actors, critics), strict=True):
            group["lr"] = rate

    def update(self, batch: Batch) -> None:
        """One step for every critic, every actor and every target."""
        *earlier, last = unsquashed = self.actors(batch)
        value, proposed_value = self.critics.judge(batch, batch["action"].transpose(0, 1), last.tanh())
        critic_loss = relative_error(value, self.target_value(batch))
        # An action pushed far into tanh's flat tails would never come back.
        saturation = (torch.cat(unsquashed).abs() - 1.5).relu().square().mean()
        actor_loss = (
            -proposed_value.mean()
            - sum(self.critics(batch, first.tanh()).mean() for first in earlier)  # As if no round followed.
            + 0.05 * saturation
            + self.actors.bid_loss(batch, (proposed_value - self.critics.future(batch)).detach())
        )
        for loss, weights in ((critic_loss, self._critic_weights), (actor_loss, self._actor_weights)):
            for weight, gradient in zip(weights, torch.autograd.grad(loss, weights), strict=True):
                weight.grad = gradient
        self.optimiser.step()

        with torch.no_grad():
            torch._foreach_lerp_(self._target_weights, [*self._actor_weights, *self._critic_weights], self.soft_update)

    @torch.no_grad()
    def target_value(self, batch: Batch) -> Tensor:
        """reward + discount * Q'(next state, target actors' actions).

        A network never ends: an episode is only cut off, so every transition is bootstrapped.
        """
        if not self.discount:
            return batch["reward"]
        following = {name.removeprefix(NEXT): values for name, values in batch.items() if name.startswith(NEXT)}
        future: Tensor = self.target_critics(following, self.target_actors.act(following))
        return batch["reward"] + self.discount * future
