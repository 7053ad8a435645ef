"""Removes hidden units from a perceptron. Unlike zeroed weights, that makes it smaller and faster."""

import numpy as np
from scipy import linalg

from netsim.arrays import Array
from netsim_agents.actors.perceptron import Layers


def prune_units(layers: Layers, inputs: Array, share: float) -> Layers:
    """Drop `share` of each hidden layer, and refit the next layer by least squares on sample inputs."""
    pruned, flowing = [layers[0]], inputs.astype(float)
    for next_weight, next_bias in layers[1:]:
        weight, bias = pruned.pop()
        hidden = np.maximum(flowing @ weight + bias, 0)
        # Pivoting takes the units in order of what they add to those already taken.
        influence = (hidden - hidden.mean(0)) * np.linalg.norm(next_weight, axis=1)
        order = linalg.qr(influence, mode="r", pivoting=True)[1]
        kept = np.sort(order[: max(round(len(bias) * (1 - share)), 1)])
        flowing = hidden[:, kept]
        basis = np.column_stack([flowing, np.ones(len(flowing))])
        fit = np.linalg.lstsq(basis, hidden @ next_weight + next_bias, rcond=1e-4)[0]
        pruned += [(weight[:, kept], bias[kept]), (fit[:-1], fit[-1])]
    return pruned
