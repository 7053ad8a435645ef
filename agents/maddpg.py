"""MADDPG (Lowe et al., 2017): actors on local views, trained through critics that see everything."""

import copy

import torch
from torch import Tensor, nn

from agents.actors import Actors, Batch, relative_error
from agents.critics import Critics

NEXT = "next."  # Prefix of the fields that describe the following slot.


class Maddpg(nn.Module):
    def __init__(self, actors: Actors, critics: Critics, discount: float, soft_update: float) -> None:
        super().__init__()
        self.actors, self.critics = actors, critics
        self.target_actors = copy.deepcopy(actors).requires_grad_(False)
        self.target_critics = copy.deepcopy(critics).requires_grad_(False)
        self.discount, self.soft_update = discount, soft_update
        self._actor_weights, self._critic_weights = list(actors.parameters()), list(critics.parameters())
        self._target_weights: list[Tensor] = [
            *self.target_actors.parameters(),
            *self.target_critics.parameters(),
        ]
        self.optimisers = {
            "actors": torch.optim.Adam(self._actor_weights, fused=True),
            "critics": torch.optim.Adam(self._critic_weights, fused=True),
        }

    def set_learning_rates(self, actors: float, critics: float) -> None:
        for optimiser, rate in zip(self.optimisers.values(), (actors, critics), strict=True):
            optimiser.param_groups[0]["lr"] = rate

    def update(self, batch: Batch) -> None:
        """One step for every critic, every actor and every target."""
        taken = batch["action"].transpose(0, 1)
        critic_loss = relative_error(self.critics(batch, taken), self.target_value(batch))
        self._descend("critics", critic_loss, self._critic_weights)

        proposed, unsquashed = self.actors(batch)
        value = self.critics.of_own_actions(batch, taken, proposed)
        # An action pushed far into tanh's flat tails would never come back.
        saturation = (unsquashed.abs() - 1.5).relu().square().mean()
        actor_loss = -value.mean() + 0.05 * saturation + self.actors.bid_loss(batch, value.detach())
        self._descend("actors", actor_loss, self._actor_weights)

        with torch.no_grad():
            torch._foreach_lerp_(
                self._target_weights, [*self._actor_weights, *self._critic_weights], self.soft_update
            )

    @torch.no_grad()
    def target_value(self, batch: Batch) -> Tensor:
        """reward + discount * Q'(next state, target actors' actions).

        A network never ends: an episode is only cut off, so every transition is bootstrapped.
        """
        if not self.discount:
            return batch["reward"]
        following = {
            name.removeprefix(NEXT): values for name, values in batch.items() if name.startswith(NEXT)
        }
        future: Tensor = self.target_critics(following, self.target_actors(following)[0])
        return batch["reward"] + self.discount * future

    def _descend(self, name: str, loss: Tensor, weights: list[nn.Parameter]) -> None:
        for weight, gradient in zip(weights, torch.autograd.grad(loss, weights), strict=True):
            weight.grad = gradient
        self.optimisers[name].step()
