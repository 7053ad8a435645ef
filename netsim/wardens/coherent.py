import numpy as np

from netsim.arrays import Array
from netsim.channel.symbols import why_no_samples
from netsim.errors import InputError
from netsim.network.network import Network
from netsim.scenario import Scenario
from netsim.wardens.base import WardenStrategy
from netsim.wardens.heard import Heard


class Coherent(WardenStrategy):
    """Shares samples within its group, nulls the strongest jammers, and measures the energy that is left.

    Each jammer fills one direction of the group's covariance. Nulling k of them leaves the sum of all but its k largest
    eigenvalues, which needs no knowledge of the fading. k is chosen from the mean powers.
    """

    remembers = False

    @classmethod
    def applies_to(cls, scenario: Scenario) -> bool:
        return not why_no_samples(scenario)

    def prepare(self, network: Network) -> None:
        if reason := why_no_samples(network.scenario):
            raise InputError(f"coherent: its samples {reason}.")

    def score(self, heard: Heard) -> Array:
        present = (heard.warden >= 0).T
        listeners = present.sum(axis=0)
        each = heard._group.mean_jamming(heard.hop) * present
        jamming = heard.network.energy_model.at_mean(each).sum(axis=1) / listeners  # (jammers, lanes), in a direction.
        eigenvalues, lanes = _eigenvalues(heard.covariance, present), np.arange(heard.lanes)
        score, best = np.zeros(heard.lanes), np.full(heard.lanes, -1.0)
        for nulled in range(min(len(present), len(jamming) + 1)):
            if nulled:
                jamming[jamming.argmax(axis=0), lanes] = 0
            directions, mean = np.maximum(listeners - nulled, 0), 1 + jamming.sum(axis=0)
            spread = np.sqrt(np.maximum(directions, 1) * (np.square(jamming).sum(axis=0) + mean**2 / heard.samples))
            # Nulled directions take some of the noise with them.
            kept = eigenvalues[: len(present) - nulled].sum(axis=0) - directions * mean * (1 - nulled / heard.samples)
            better = directions / spread > best
            score = np.where(better, kept / spread, score)
            best = np.where(better, directions / spread, best)
        return score


def _eigenvalues(covariance: Array, present: Array) -> Array:
    """(listeners, lanes), rising. An empty place gives a 0."""
    if not present.all():
        covariance = covariance * present.T[:, None]
    if len(present) != 2:
        return np.asarray(np.linalg.eigvalsh(covariance).T)
    a, d, cross = covariance[:, 0, 0].real, covariance[:, 1, 1].real, covariance[:, 0, 1]
    shared = cross.real**2 + cross.imag**2
    largest = (a + d) / 2 + np.sqrt(np.square(a - d) / 4 + shared)
    return np.stack([(a * d - shared) / largest, largest])
