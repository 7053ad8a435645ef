import numpy as np

from netsim.arrays import Array
from netsim.physics.likelihood import known_fading_llr
from netsim.wardens.base import OwnZeroThreshold
from netsim.wardens.heard import Heard, Outlook


class Informed(OwnZeroThreshold):
    """Knows the fading, and on hop 2 adds the evidence of hop 1. The worst case."""

    remembers = False
    knows_fading = True

    def choose_group(self, outlook: Outlook) -> Array:
        hops = (hop for hop in (outlook.first_hop, outlook) if hop is not None)
        signal = sum(hop.faded_signal**2 for hop in hops)
        redrawn = outlook.network.redraw.relative_variance * np.square(outlook.faded_jamming).sum(axis=2)
        return outlook.best_group(
            signal / outlook.network.radiometer.variance(outlook.faded_jamming.sum(axis=2), redrawn)
        )

    def score(self, heard: Heard) -> Array:
        evidence = _evidence(heard)
        return evidence if heard.first_hop is None else evidence + _evidence(heard.first_hop)


def _evidence(heard: Heard) -> Array:
    radiometer, redraw = heard.network.radiometer, heard.network.redraw
    each, signal = heard.faded_jamming, heard.faded_signal
    jamming = each.sum(axis=2)
    if not redraw.range_db:
        return np.asarray(known_fading_llr(radiometer, jamming, signal, heard.energy).sum(axis=1))
    # All wardens hear the same draw through gains that they know, so the best linear test cancels part of it.
    covariance = redraw.relative_variance * np.einsum("lwj,lvj->lwv", each, each)
    noise = np.maximum(radiometer.variance(jamming, np.zeros(1)), 1e-12 * jamming**2)
    covariance += noise[..., None] * np.eye(signal.shape[1])
    weight = np.linalg.solve(covariance, signal[..., None])[..., 0]
    return np.asarray((weight * (heard.energy - 1 - jamming - signal / 2)).sum(axis=1))
