"""Several perceptrons of one shape, evaluated as batched matrix products."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import torch
from torch import Tensor, nn

from netsim.caching import cached_property

_SEEDING = threading.RLock()  # torch has one generator for all threads.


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

    @cached_property
    def _layers(self) -> list[tuple[Tensor, Tensor]]:
        # Indexing a ParameterList takes longer than a small layer does.
        return list(zip(self.weights, self.biases, strict=True))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.after_first_layer(self.first_layer(inputs)).reshape(*inputs.shape[:-1], -1)

    def first_layer(self, inputs: Tensor) -> Tensor:
        weight, bias = self._layers[0]
        return torch.baddbmm(bias, inputs.reshape(self.copies, -1, inputs.shape[-1]), weight)

    def after_first_layer(self, hidden: Tensor) -> Tensor:
        for weight, bias in self._layers[1:]:
            hidden = hidden.relu_()
            if weight.shape[2] == 1:  # Matrix products are slow on a single column.
                hidden = (hidden * weight.mT).sum(2, keepdim=True).add_(bias)
            else:
                hidden = torch.baddbmm(bias, hidden, weight)
        return hidden


@contextmanager
def single_threaded() -> Iterator[None]:
    """The networks are too small to gain from threads, and a seed then gives the same weights on any core count."""
    previous = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(previous)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a block, and leave the caller's random state as it was."""
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
