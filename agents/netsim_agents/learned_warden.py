"""The warden strategy `learned`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Annotated

import numpy as np
from pydantic import Field

from netsim.arrays import Array, in_order_sum
from netsim.wardens.base import OwnZeroThreshold
from netsim.wardens.heard import Heard, Outlook
from netsim.wardens.hop_difference import HopDifference, cancelling, predicted_energy
from netsim_agents.actors.perceptron import Perceptron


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
        self._networks: dict[int, Perceptron] = {}  # By hop.

    def choose_group(self, outlook: Outlook) -> Array | None:
        return self._teacher.choose_group(outlook)

    def fit(self, examples: Iterable[tuple[Heard, Heard]]) -> Mapping[str, Array]:
        from netsim_agents.training.classifier import fit_classifiers  # Only this needs torch.

        features: dict[int, list[Array]] = defaultdict(list)
        margins: dict[int, list[Array]] = defaultdict(list)
        for pair in examples:
            features[pair[0].hop].append(np.stack([_features(heard) for heard in pair]))
            margins[pair[0].hop].append(np.stack([self._teachers_margin(heard) for heard in pair]))
        pairs = np.stack([np.concatenate(parts, axis=-1) for parts in features.values()])
        taught = np.stack([np.concatenate(parts, axis=-1) for parts in margins.values()])
        held_out = np.arange(pairs.shape[-1]) % 4 == 0
        weights = fit_classifiers(np.ascontiguousarray(np.moveaxis(pairs[..., ~held_out], -1, 1)), self.updates)
        better = []
        for hop, tested in enumerate(np.ascontiguousarray(pairs[..., held_out])):
            own = np.stack([_evidence(_network(weights, hop), side) for side in tested])
            better.append(_gap(own) > _gap(taught[hop][:, held_out]))
        return {"better": np.array(better), **weights}

    def load(self, fitted: Mapping[str, Array]) -> None:
        self._networks = {at + 1: _network(fitted, at) for at, better in enumerate(fitted.get("better", ())) if better}

    def score(self, heard: Heard) -> Array:
        network = self._networks.get(heard.hop)
        return _evidence(network, _features(heard)) if network else self._teachers_margin(heard)

    def _teachers_margin(self, heard: Heard) -> Array:
        threshold = self._teacher.threshold(heard)
        return self._teacher.score(heard) - (0 if threshold is None else threshold)


def _network(weights: Mapping[str, Array], index: int) -> Perceptron:
    return Perceptron(
        [[(weights[f"weights.{depth}"][index], weights[f"biases.{depth}"][index, 0]) for depth in range(3)]]
    )


def _evidence(network: Perceptron, features: Array) -> Array:
    return in_order_sum(network(features)[:, 0])


def _gap(margins: Array) -> float:
    """From (2, pairs) margins, silent and sending."""
    return float((margins[1] > 0).mean() - (margins[0] > 0).mean())


def _features(heard: Heard) -> Array:
    """(wardens, features, lanes), each of order 1 whatever the powers."""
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
    stacked = np.stack([feature.T for feature in features], axis=1, dtype=np.float32)
    return np.ascontiguousarray(np.arcsinh(stacked.clip(-1e4, 1e4, out=stacked), out=stacked))


def _others(change: Array, energy: Array) -> Array:
    """The change that each warden would have seen, had its energy changed by the same share as the rest of its group's."""
    rest = energy.sum(axis=1, keepdims=True) - energy
    return np.asarray((change.sum(axis=1, keepdims=True) - change) * energy / np.maximum(rest, 1))
