"""How one relay turns its view into actions, whatever runs its networks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import pad

from netsim.arrays import Array
from netsim.policies.views import BidView, JamView
from netsim_agents.actors.actions import absolute_jam_dbm, relative_jam_dbm
from netsim_agents.actors.features import bid_features, jam_inputs
from netsim_agents.actors.modules import Actors
from netsim_agents.actors.networks import StackedMlp, single_threaded

_BLOCK = 1024
Net = Callable[[Array, int], Array]
"""Maps (features, lanes) and a relay's number to (outputs, lanes), before squashing."""


@dataclass(frozen=True)
class Mind:
    """With no `jam_net`, the second output of `bid_net` is the jamming action, as in the paper."""

    bid_net: Net
    jam_net: Net | None

    def __deepcopy__(self, memo: object) -> "Mind":
        return self  # Weights are only read, so every relay's copy of an actor may share them.

    def bid(self, view: BidView) -> Array:
        bid: Array = self.bid_net(bid_features(view), view.number)[0]
        return bid if self.jam_net else np.tanh(bid)

    def jam_dbm(self, view: JamView) -> Array:
        if self.jam_net is None:
            return absolute_jam_dbm(np.tanh(self.bid_net(bid_features(view), view.number)[1]), view.scenario)
        inputs = jam_inputs(view)
        return relative_jam_dbm(np.tanh(self.jam_net(inputs.features, view.number)[0]), inputs.unit_mw, view.scenario)


class TorchNet:
    """A snapshot of a stacked perceptron's weights, on the CPU."""

    def __init__(self, mlp: StackedMlp) -> None:
        self.layers = [
            [(weight.cpu().contiguous().clone(), bias.cpu().clone()) for weight, bias in mlp.layers(agent)]
            for agent in range(mlp.copies)
        ]

    def __call__(self, features: Array, number: int) -> Array:
        *hidden, (last_weight, last_bias) = self.layers[number % len(self.layers)]
        lanes, outputs = features.shape[1], []
        # Equal blocks on one thread take the same path through the matrix library, whatever the lane count.
        with single_threaded():
            for values in torch.from_numpy(features).split(_BLOCK, dim=1):  # type: ignore[no-untyped-call]
                if values.shape[1] < _BLOCK:
                    values = pad(values, (0, _BLOCK - values.shape[1]))
                for weight, bias in hidden:
                    values = torch.addmm(bias, weight, values).relu_()
                outputs.append(torch.addmm(last_bias, last_weight, values))
        return torch.cat(outputs, dim=1).numpy()[:, :lanes]


def mind_of(actors: Actors) -> Mind:
    nets = {name: TorchNet(mlp) for name, mlp in actors.named_children() if isinstance(mlp, StackedMlp)}
    return Mind(nets["bid"], nets.get("jam"))
