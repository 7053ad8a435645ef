"""The warden strategy `learned`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch.nn.functional import softplus

from netsim.arrays import Array
from netsim.wardens.base import OwnZeroThreshold
from netsim.wardens.heard import Heard, Outlook
from netsim.wardens.hop_difference import HopDifference, cancelling, predicted_energy
from netsim_agents.training.networks import StackedMlp, seeded, single_threaded

_FEATURES, _HIDDEN, _BATCH = 11, 32, 256


class Learned(OwnZeroThreshold):
    """A network trained on simulated slots of the policy that it faces, at the powers in use.

    It listens as `hop-difference` does, and adds up each warden's evidence. On a hop where it does no better than that
    strategy on held-out slots, it decides as that strategy does.

    Args:
        updates: training steps.
    """

    remembers = False

    def __init__(self, updates: Annotated[int, Field(ge=1, le=10**6)] = 600) -> None:
        self.updates, self._teacher = updates, HopDifference()

    def choose_group(self, outlook: Outlook) -> Array | None:
        return self._teacher.choose_group(outlook)

    def fit(self, examples: Iterable[tuple[Heard, Heard]]) -> Mapping[str, Array]:
        features: dict[int, list[Array]] = defaultdict(list)
        margins: dict[int, list[Array]] = defaultdict(list)
        for pair in examples:
            features[pair[0].hop].append(np.stack([_features(heard) for heard in pair], axis=1))
            margins[pair[0].hop].append(np.stack([self._teachers_margin(heard) for heard in pair], axis=1))
        pairs = torch.from_numpy(np.stack([np.concatenate(parts) for parts in features.values()]))
        held_out = np.arange(pairs.shape[1]) % 4 == 0
        training = pairs[:, ~held_out]
        with seeded(0), single_threaded():
            network = StackedMlp(len(pairs), [_FEATURES, _HIDDEN, _HIDDEN, 1], output_scale=0.1)  # One for each hop.
            optimiser = torch.optim.Adam(network.parameters(), fused=True)
            for update in range(self.updates):
                optimiser.param_groups[0]["lr"] = 0.02 * (1 - update / self.updates)
                evidence = network(training[:, torch.randint(training.shape[1], (_BATCH,))]).sum((3, 4))
                optimiser.zero_grad()
                (softplus(evidence[..., 0]) + softplus(-evidence[..., 1])).mean().backward()  # type: ignore[no-untyped-call]
                optimiser.step()
            own = network(pairs[:, held_out]).sum((3, 4)).detach().numpy()
        taught = np.stack([np.concatenate(parts)[held_out] for parts in margins.values()])
        better = [_gap(mine) > _gap(theirs) for mine, theirs in zip(own, taught, strict=True)]
        return {"better": np.array(better), **{name: values.numpy() for name, values in network.state_dict().items()}}

    def load(self, fitted: Mapping[str, Array]) -> None:
        self._fitted = {name: values.astype(np.float32) for name, values in fitted.items()}

    def score(self, heard: Heard) -> Array:
        if "better" not in self._fitted or not self._fitted["better"][heard.hop - 1]:
            return self._teachers_margin(heard)
        values = _features(heard).reshape(-1, _FEATURES)
        for layer in range(3):
            weight, bias = (self._fitted[f"{kind}.{layer}"][heard.hop - 1] for kind in ("weights", "biases"))
            values = (np.maximum(values, 0, out=values) if layer else values) @ weight
            values += bias
        return np.asarray(values.reshape(heard.lanes, -1).sum(axis=1))

    def _teachers_margin(self, heard: Heard) -> Array:
        threshold = self._teacher.threshold(heard)
        return self._teacher.score(heard) - (0 if threshold is None else threshold)


def _gap(margins: Array) -> float:
    """From (pairs, 2) margins, silent and sending."""
    return float((margins[:, 1] > 0).mean() - (margins[:, 0] > 0).mean())


def _features(heard: Heard) -> Array:
    """(lanes, wardens, features), each of order 1 whatever the powers."""
    spread, noise_spread = np.sqrt(heard.variance_h0), heard.samples**-0.5
    signal, first = heard.mean_signal + 1e-6 * spread, heard.previous_hop or heard
    reading_spread = np.sqrt(heard.network.radiometer.variance(np.maximum(heard.energy - 1, 0), np.zeros(1)))
    scale = cancelling(heard)[0]
    change = heard.energy - predicted_energy(heard, scale)
    features = (
        (heard.energy - heard.mean_energy_h0) / spread,
        (heard.energy - 1) / (signal + noise_spread),
        (heard.energy - 1) / (heard.mean_energy_h0 - 1 + noise_spread),
        (heard.mean_energy_h0 - 1) / spread,
        np.log(signal / spread) / 2 + 1,
        np.log(spread / noise_spread) / 4,
        change / reading_spread,
        signal / reading_spread,
        scale * first.mean_signal / reading_spread,
        HopDifference.evidence(heard) if heard.hop > 1 else np.zeros_like(spread),
        (change - _others(change, heard.energy)) / reading_spread,
    )
    return np.asarray(np.arcsinh(np.stack(features, axis=2).astype(np.float32).clip(-1e4, 1e4)))


def _others(change: Array, energy: Array) -> Array:
    """The change that each warden would have seen, had its energy changed by the same share as the rest of its group's."""
    rest = energy.sum(axis=1, keepdims=True) - energy
    return np.asarray((change.sum(axis=1, keepdims=True) - change) * energy / np.maximum(rest, 1))
