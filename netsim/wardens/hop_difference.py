import numpy as np
from scipy import special

from netsim.arrays import Array
from netsim.wardens.egc import EqualGain
from netsim.wardens.heard import Heard, Outlook


class HopDifference(EqualGain):
    """Subtracts hop 1 from hop 2, which cancels jamming and its fading. On hop 1 it can only do as egc does."""

    def choose_group(self, outlook: Outlook) -> Array | None:
        if outlook.first_hop is None:
            return None
        signal = outlook.first_hop.mean_signal**2 + outlook.mean_signal**2
        return outlook.best_group(np.log1p(signal / _silent_variance(outlook, outlook.mean_energy_h0 - 1)))

    def score(self, heard: Heard) -> Array:
        first = heard.first_hop
        if first is None:
            return super().score(heard)
        spread = np.sqrt(_silent_variance(heard, np.maximum((first.energy + heard.energy) / 2 - 1, 0)))
        difference = (heard.energy - first.energy) / spread
        # Silent, the difference is normal. Sending adds one exponential to it and takes another away.
        up, down = (np.maximum(hop.mean_signal / spread, 1e-9) for hop in (heard, first))
        either = np.logaddexp(_log_mills_ratio(1 / up - difference), _log_mills_ratio(1 / down + difference))
        return np.asarray((either - np.log(up + down)).sum(axis=1))

    def threshold(self, heard: Heard) -> Array | None:
        if heard.hop == 1:
            return super().threshold(heard)
        # Redrawn jamming is far from normal, so the score is then no likelihood ratio.
        return None if heard.network.redraw.range_db else np.zeros(heard.lanes)


def _silent_variance(outlook: Outlook, jamming: Array) -> Array:
    """Of the difference between the hops, when so much jamming is received."""
    redrawn = outlook.network.redraw.relative_variance * jamming**2
    if outlook.network.redraw.range_db:
        each = outlook.mean_jamming
        redrawn *= np.square(each).sum(axis=2) / np.maximum(np.square(each.sum(axis=2)), 1e-300)
    return 2 * outlook.network.radiometer.variance(jamming, redrawn)


def _log_mills_ratio(x: Array) -> Array:
    """log(P(Z > x) / density(x)) of a standard normal."""
    bounded = np.maximum(x, -20)
    return np.asarray(
        np.log(np.sqrt(np.pi / 2) * special.erfcx(bounded / np.sqrt(2))) + (x - bounded) * (x + bounded) / 2
    )
