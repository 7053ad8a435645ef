"""Several perceptrons of one shape, evaluated as batched matrix products."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


class StackedMlp(nn.Module):
    """`copies` ReLU perceptrons: one for each agent, or one for all. Maps (copies, batch, in) to (..., out)."""

    def __init__(self, copies: int, sizes: Sequence[int], output_scale: float = 1.0) -> None:
        super().__init__()
        self.copies = copies
        self.weights, self.biases = nn.ParameterList(), nn.ParameterList()
        for layer, (inputs, outputs) in enumerate(pairwise(sizes)):
            bound = inputs**-0.5 * (output_scale if layer == len(sizes) - 2 else 1.0)
            self.weights.append(nn.Parameter(torch.empty(copies, inputs, outputs).uniform_(-bound, bound)))
            self.biases.append(nn.Parameter(torch.empty(copies, 1, outputs).uniform_(-bound, bound)))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.after_first_layer(self.first_layer(inputs)).reshape(*inputs.shape[:-1], -1)

    def first_layer(self, inputs: Tensor) -> Tensor:
        return _affine(self.biases[0], inputs.reshape(self.copies, -1, inputs.shape[-1]), self.weights[0])

    def after_first_layer(self, hidden: Tensor) -> Tensor:
        for layer in range(1, len(self.weights)):
            hidden = _affine(self.biases[layer], hidden.relu_(), self.weights[layer])
        return hidden

    def layers(self, agent: int) -> list[tuple[Tensor, Tensor]]:
        """One agent's (out, in) weight and (out, 1) bias for each layer."""
        copy = agent % self.copies
        return [
            (w[copy].detach().T, b[copy].detach().T) for w, b in zip(self.weights, self.biases, strict=True)
        ]


def _affine(bias: Tensor, inputs: Tensor, weight: Tensor) -> Tensor:
    return torch.baddbmm(bias, inputs, weight)
