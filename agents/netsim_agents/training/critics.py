"""Central critics. They see every relay's gains and actions, and like the actors no activity or warden's fading."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, softplus

from netsim.channel.radiometer import energy_variance
from netsim_agents.actors.actions import CENTRE_DB, HALF_RANGE_DB
from netsim_agents.actors.features import BID_FEATURES, CONSTANTS, SITUATION
from netsim_agents.training.modules import Batch
from netsim_agents.training.networks import StackedMlp


class Critics(nn.Module, ABC):
    @abstractmethod
    def forward(self, state: Batch, actions: Tensor) -> Tensor:
        """(critics, batch) values of the (agents, batch, actions) joint action."""

    def judge(self, state: Batch, taken: Tensor, proposed: Tensor) -> tuple[Tensor, Tensor]:
        """The values of the actions taken, and of the actors' proposals, all together."""
        return self(state, taken), self(state, proposed)

    def future(self, state: Batch) -> Tensor | float:
        """The part of the value that comes from later slots, if the critic keeps it apart."""
        return 0.0


class JointCritics(Critics):
    """The paper's critics: perceptrons on all observations and actions, one for each agent or one for all."""

    def __init__(self, copies: int, agents: int, features: int, hidden: Sequence[int]) -> None:
        super().__init__()
        self.net = StackedMlp(copies, [agents * (features + 2), *hidden, 1])

    def forward(self, state: Batch, actions: Tensor) -> Tensor:
        return self.net.after_first_layer(self._first_layer(state, actions))[..., 0]

    def judge(self, state: Batch, taken: Tensor, proposed: Tensor) -> tuple[Tensor, Tensor]:
        """Critic i judges agent i's proposal, with the others' actions as they were taken."""
        agents, hidden = len(taken), self._first_layer(state, taken)
        # The first layer is linear, so a proposal only adds its change of action to it.
        change, weights = proposed - taken, self.net.weights[0].detach()[:, -2 * agents :]
        if self.net.copies == 1:
            change = change.transpose(0, 1).flatten(1)[None]
        else:
            weights = weights.unflatten(1, (agents, 2)).diagonal(0, 0, 1).permute(2, 0, 1).contiguous()
        changed = torch.baddbmm(hidden.detach(), change, weights)
        return self.net.after_first_layer(hidden)[..., 0], self.net.after_first_layer(changed)[..., 0]

    def _first_layer(self, state: Batch, actions: Tensor) -> Tensor:
        joint = torch.cat([state["bid_features"].flatten(1), actions.transpose(0, 1).flatten(1)], dim=1)
        return self.net.first_layer(joint.expand(self.net.copies, -1, -1))


class PooledCritic(Critics):
    """One critic for any number of relays and wardens.

    Jamming powers add up at each warden and receiver, so it pools the actions by those sums. From them it
    learns how much power each warden tolerates, and what the two links' SINRs are worth.
    """

    def __init__(self, hidden: int = 32, discounted: bool = False) -> None:
        super().__init__()
        self.tolerance = StackedMlp(1, [6 + len(CONSTANTS) + len(SITUATION) + 1, hidden, hidden, 1], output_scale=0.1)
        self.worth = StackedMlp(1, [3 + len(BID_FEATURES) + len(SITUATION), hidden, hidden, 1], output_scale=0.1)
        self.later = StackedMlp(1, [len(BID_FEATURES), hidden, 1]) if discounted else None

    def future(self, state: Batch) -> Tensor | float:
        return self.later(state["state_features"])[:, 0] if self.later else 0.0

    def forward(self, state: Batch, actions: Tensor) -> Tensor:
        caps_mw = state["caps_mw"]
        features = torch.cat([state["forwarder_features"], state["jam_features"][:, 0, -len(SITUATION) :]], dim=1)
        gain = torch.exp((CENTRE_DB + HALF_RANGE_DB * actions[..., 0].T) * (math.log(10) / 10))
        # (batch, 1 or 2, helpers): a power for both links, or one for each.
        power_mw = torch.minimum(state["unit_mw"] * gain, caps_mw[:, 1:2]).unflatten(1, (-1, state["cost"].shape[2]))  # type: ignore[no-untyped-call]
        power_mw = power_mw / (power_mw.sum(2, keepdim=True) / caps_mw[:, None, 2:]).clamp(min=1)
        received = (power_mw[:, :, None] * state["to_wardens"][:, None]).clamp(max=1e9)
        squares = received.square()
        grain = state["grain"][:, None]
        fading = state["fading_variance"][:, None]
        variance = energy_variance(received.sum(3), fading * squares.sum(3), grain)
        skew = (squares * received).sum(3) * (fading / variance).pow(1.5)
        log_spread = variance.log() / 2
        rough = log_spread + state["log_power_per_spread"]
        weight = torch.softmax(-2 * rough, dim=2)
        tokens = torch.stack(
            [
                weight,
                ((log_spread - grain.log() / 2) / 3).clamp(max=5).expand_as(rough),
                (rough - rough.amin(2, keepdim=True)).clamp(max=3),
                (log_spread - (weight * log_spread).sum(2, keepdim=True)).clamp(-3, 3),
                (2 * skew - 1).expand_as(rough),
                (1.001 - skew).log().expand_as(rough) / 3,
            ],
            dim=3,
        )
        constants = features[:, None, None, -len(CONSTANTS) - len(SITUATION) :].expand(*rough.shape, -1)
        unlikeness = _unlikeness(received).expand_as(rough)[..., None]
        tolerated = rough + self.tolerance(torch.cat([tokens, constants, unlikeness], dim=3))[..., 0]
        log_power = torch.minimum(_soft_minimum(tolerated, 8), caps_mw[:, :1].log())

        log_sinr = log_power + state["log_signal"] - torch.log1p((power_mw * state["cost"]).sum(2))
        weaker = _soft_minimum(log_sinr, 8)[:, None]
        shift = self.worth(torch.cat([weaker / 2, (log_sinr - weaker).clamp(max=3), features], dim=1))
        return (softplus(weaker + shift)[:, 0] / math.log(2) + self.future(state))[None]


def _unlikeness(received: Tensor) -> Tensor:
    """How little of one link's jamming a warden can cancel with the other's; 0 if they are the same."""
    if received.shape[1] == 1:
        return received.new_zeros(1)
    first, second = normalize(received + 1e-3, dim=3).unbind(1)
    return torch.log1p(30 * (1 - (first * second).sum(2).square()).clamp(min=0))[:, None] / 3


def _soft_minimum(values: Tensor, sharpness: float) -> Tensor:
    return -torch.logsumexp(-sharpness * values, dim=-1) / sharpness
