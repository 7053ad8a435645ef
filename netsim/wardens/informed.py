import numpy as np

from netsim.arrays import Array
from netsim.detection.joint_likelihood import group_deflections, redrawn_llr
from netsim.detection.likelihood import correlated_llr, known_fading_llr
from netsim.wardens.base import OwnZeroThreshold
from netsim.wardens.heard import Heard, Outlook


class Informed(OwnZeroThreshold):
    """The likelihood ratio of the energies when the fading is known, over the slot's hops so far."""

    remembers = False
    knows_fading = True

    def choose_group(self, outlook: Outlook) -> Array:
        network, hops = outlook.network, (*outlook.earlier_hops, outlook)
        if not (network.redraw or network.shares_symbols):
            return outlook.best_group(
                np.sum([hop.faded_signal**2 / _variance(hop, _silent_power(hop)) for hop in hops], axis=0)
            )
        # Wardens that hear the same jammer can cancel its draw and its symbols, so a group is more than its members.
        deflection = sum(group_deflections(hop.faded_signal, _silent_covariance(hop), network.groups) for hop in hops)
        return np.asarray(network.groups[np.argmax(deflection, axis=1)])

    def score(self, heard: Heard) -> Array:
        return np.asarray(np.sum([_evidence(hop) for hop in (*heard.earlier_hops, heard)], axis=0))


def _evidence(heard: Heard) -> Array:
    network, each, signal = heard.network, heard.faded_jamming, heard.faded_signal
    if network.redraw:
        steady = network.redraw.steady_rows
        noise = _noise_covariance(heard, np.maximum(heard.energy - 1, 0))
        excess = heard.energy - 1 - each[..., :steady].sum(axis=2)
        return redrawn_llr(network.redraw, excess, signal, each[..., steady:] / network.redraw.mean, noise)
    jamming = _silent_power(heard)
    evidence: Array = known_fading_llr(network.radiometer, jamming, signal, heard.energy).sum(axis=1)
    if network.shares_symbols:
        for sign, power, sending in ((1, jamming + signal, True), (-1, jamming, False)):
            correlation = heard.energy_correlation(sending)
            evidence += sign * correlated_llr(heard.energy / (1 + power), correlation, heard.samples)
    return evidence


def _silent_power(outlook: Outlook) -> Array:
    return np.asarray(outlook.faded_jamming.sum(axis=2))


def _variance(outlook: Outlook, power: Array) -> Array:
    return outlook.network.radiometer.variance(power, np.zeros(1))


def _noise_covariance(outlook: Outlook, power: Array) -> Array:
    """Of the energies, at a known received power."""
    spread = np.sqrt(np.maximum(_variance(outlook, power), 1e-12 * power**2))
    return np.asarray(outlook.energy_correlation() * spread[:, None] * spread[..., None])


def _silent_covariance(outlook: Outlook) -> Array:
    each = outlook.faded_jamming
    redrawn = (each * outlook.redraw_variance) @ each.transpose(0, 2, 1)
    return np.asarray(_noise_covariance(outlook, _silent_power(outlook)) + redrawn)
