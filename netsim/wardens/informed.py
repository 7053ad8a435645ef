import numpy as np

from netsim.arrays import Array
from netsim.detection.likelihood import known_fading_llr
from netsim.wardens.base import OwnZeroThreshold
from netsim.wardens.heard import Heard, Outlook


class Informed(OwnZeroThreshold):
    """Knows the fading, and adds the evidence of the slot's earlier hops. The worst case."""

    remembers = False
    knows_fading = True

    def choose_group(self, outlook: Outlook) -> Array:
        return outlook.best_group(np.sum([_deflection(hop) for hop in (*outlook.earlier_hops, outlook)], axis=0))

    def score(self, heard: Heard) -> Array:
        return np.asarray(np.sum([_evidence(hop) for hop in (*heard.earlier_hops, heard)], axis=0))


def _deflection(outlook: Outlook) -> Array:
    each = outlook.faded_jamming
    variance = outlook.network.radiometer.variance(each.sum(axis=2), np.square(each) @ outlook.redraw_variance)
    return np.asarray(outlook.faded_signal**2 / variance)


def _evidence(heard: Heard) -> Array:
    radiometer, redraw = heard.network.radiometer, heard.network.redraw
    each, signal = heard.faded_jamming, heard.faded_signal
    jamming = each.sum(axis=2)
    if not redraw.range_db:
        return np.asarray(known_fading_llr(radiometer, jamming, signal, heard.energy).sum(axis=1))
    # All wardens hear the same draw through gains that they know, so the best linear test cancels part of it.
    covariance = np.einsum("lwj,lvj->lwv", each * heard.redraw_variance, each)
    noise = np.maximum(radiometer.variance(jamming, np.zeros(1)), 1e-12 * jamming**2)
    covariance += noise[..., None] * np.eye(signal.shape[1])
    weight = np.linalg.solve(covariance, signal[..., None])[..., 0]
    return np.asarray((weight * (heard.energy - 1 - jamming - signal / 2)).sum(axis=1))
