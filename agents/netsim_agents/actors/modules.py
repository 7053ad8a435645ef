"""The relays' actors, as the learner sees them: all agents at once, on a batch from the replay."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from netsim_agents.actors.networks import StackedMlp

Batch = dict[str, Tensor]


class Actors(nn.Module, ABC):
    """Each agent's output depends on its own observation alone."""

    @abstractmethod
    def forward(self, state: Batch) -> tuple[Tensor, Tensor]:
        """(agents, batch, actions) in (-1, 1), and the same before squashing."""

    def bid_loss(self, state: Batch, value: Tensor) -> Tensor | float:
        """A loss for bids that the policy gradient does not reach."""
        return 0.0


class TwoStepActors(Actors):
    """One actor for all relays, which bids, hears who won, and then jams.

    The winner is an argmax, which has no gradient. So a bid is regressed on the critic's value of the slot
    with that relay as forwarder, and the highest bid is the relay that the critic expects most of.
    """

    def __init__(self, bid_sizes: Sequence[int], jam_sizes: Sequence[int]) -> None:
        super().__init__()
        self.bid = StackedMlp(1, [*bid_sizes, 1])
        self.jam = StackedMlp(1, [*jam_sizes, 1], output_scale=0.1)

    def forward(self, state: Batch) -> tuple[Tensor, Tensor]:
        raw = self.jam(state["jam_features"]).transpose(0, 1)
        return raw.tanh(), raw

    def bid_loss(self, state: Batch, value: Tensor) -> Tensor:
        return relative_error(softplus(self.bid(state["forwarder_features"])[:, 0]), value[0])


class OneStepActors(Actors):
    """The paper's actors: one action a slot, which holds both the bid and the jamming power."""

    def __init__(self, copies: int, sizes: Sequence[int]) -> None:
        super().__init__()
        self.bid = StackedMlp(copies, [*sizes, 2], output_scale=0.1)

    def forward(self, state: Batch) -> tuple[Tensor, Tensor]:
        raw = self.bid(state["bid_features"].transpose(0, 1))
        return raw.tanh(), raw


def relative_error(prediction: Tensor, target: Tensor) -> Tensor:
    """Squared error, weighted so that slots of low rate count as much as those of high."""
    return torch.square((prediction - target) / (prediction.detach().abs() + 0.5)).mean()
