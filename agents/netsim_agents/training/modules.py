"""The relays' actors, as the learner sees them: all agents at once, on a batch from the replay."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from netsim_agents.actors.features import JAM_FEATURES
from netsim_agents.training.networks import StackedMlp

Batch = dict[str, Tensor]


class Actors(nn.Module, ABC):
    """Each agent's output depends on its own observation alone."""

    @abstractmethod
    def forward(self, state: Batch) -> list[Tensor]:
        """(agents, batch, actions) before squashing into (-1, 1): those of the first round, and of any last one."""

    def act(self, state: Batch) -> Tensor:
        return self.forward(state)[-1].tanh()

    def bid_loss(self, state: Batch, value: Tensor) -> Tensor | float:
        """A loss for bids that the policy gradient does not reach."""
        return 0.0


class TwoStepActors(Actors):
    """One actor for all relays, which bids, hears who won, and then jams.

    The winner is an argmax, which has no gradient. So a bid is regressed on the critic's value of the slot
    with that relay as forwarder, and the highest bid is the relay that the critic expects most of.
    """

    def __init__(self, sizes: Mapping[str, Sequence[int]]) -> None:
        super().__init__()
        self.bid = StackedMlp(1, sizes["bid"])
        self.jam = StackedMlp(1, sizes["jam"], output_scale=0.1)
        self.revise = StackedMlp(1, sizes["revise"], output_scale=0.01) if "revise" in sizes else None

    def forward(self, state: Batch) -> list[Tensor]:
        first = self.jam(state["jam_features"])
        if self.revise is None:
            return [first.transpose(0, 1)]
        revised = state["first_answer"][..., None] + self.revise(state["revise_features"])
        return [first.transpose(0, 1), torch.where(state["revised"][:, None, None] > 0, revised, first).transpose(0, 1)]

    def bid_loss(self, state: Batch, value: Tensor) -> Tensor:
        """The value of one hop is not that of a forwarder. There a bid learns what its flow got, if it had a route."""
        whole = state["jam_features"][:, 0, JAM_FEATURES.index("single_hop")] == 0
        bids = softplus(self.bid(state["forwarder_features"])[:, 0])
        return relative_error(
            bids,
            torch.where(whole, value[0], torch.where(state["flow_reward"] < 0, bids.detach(), state["flow_reward"])),
        )


class OneStepActors(Actors):
    """The paper's actors: one action a slot, which holds both the bid and the jamming power."""

    def __init__(self, copies: int, sizes: Sequence[int]) -> None:
        super().__init__()
        self.bid = StackedMlp(copies, sizes, output_scale=0.1)

    def forward(self, state: Batch) -> list[Tensor]:
        return [self.bid(state["bid_features"].transpose(0, 1))]


def relative_error(prediction: Tensor, target: Tensor) -> Tensor:
    """Squared error, weighted so that slots of low rate count as much as those of high."""
    return torch.square((prediction - target) / (prediction.detach().abs() + 0.5)).mean()
