"""Trains the networks of the warden strategy `learned`."""

import torch
from torch.nn.functional import softplus

from netsim.arrays import Array
from netsim_agents.training.networks import StackedMlp, seeded, single_threaded

_HIDDEN, _BATCH = 32, 256


def fit_classifiers(pairs: Array, updates: int) -> dict[str, Array]:
    """The weights of a network for each hop, whose sum over the wardens is the log-odds of "sent".

    Args:
        pairs: (hops, pairs, 2, wardens, features), silent and sending.
    """
    examples = torch.from_numpy(pairs)
    with seeded(0), single_threaded():
        network = StackedMlp(len(pairs), [pairs.shape[-1], _HIDDEN, _HIDDEN, 1], output_scale=0.1)
        optimiser = torch.optim.Adam(network.parameters(), fused=True)
        for update in range(updates):
            optimiser.param_groups[0]["lr"] = 0.02 * (1 - update / updates)
            evidence = network(examples[:, torch.randint(examples.shape[1], (_BATCH,))]).sum((3, 4))
            optimiser.zero_grad()
            (softplus(evidence[..., 0]) + softplus(-evidence[..., 1])).mean().backward()  # type: ignore[no-untyped-call]
            optimiser.step()
    return {name: values.numpy() for name, values in network.state_dict().items()}
