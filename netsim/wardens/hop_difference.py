import numpy as np
from scipy import special

from netsim.arrays import Array
from netsim.wardens.egc import EqualGain
from netsim.wardens.heard import Heard, Outlook


class HopDifference(EqualGain):
    """Subtracts the hop before, which cancels the jamming that both share. On hop 1 it can only do as egc does."""

    def choose_group(self, outlook: Outlook) -> Array | None:
        if outlook.previous_hop is None:
            return None
        signal = outlook.previous_hop.mean_signal**2 + outlook.mean_signal**2
        return outlook.best_group(np.log1p(signal / _silent_variance(outlook, outlook.mean_energy_h0 - 1)))

    def score(self, heard: Heard) -> Array:
        return super().score(heard) if heard.hop == 1 else np.asarray(self.evidence(heard).sum(axis=1))

    @staticmethod
    def evidence(heard: Heard) -> Array:
        """(lanes, wardens) each one's log-likelihood ratio of the difference, on a hop after the first."""
        before = heard.previous_hop
        assert before is not None
        spread = np.sqrt(_silent_variance(heard, np.maximum((before.energy + heard.energy) / 2 - 1, 0)))
        difference = (heard.energy - before.energy - heard.jamming_change.sum(axis=2)) / spread
        # Silent, the difference is normal. Sending adds one exponential to it and takes another away.
        up, down = (np.maximum(hop.mean_signal / spread, 1e-9) for hop in (heard, before))
        either = np.logaddexp(_log_mills_ratio(1 / up - difference), _log_mills_ratio(1 / down + difference))
        return np.asarray(either - np.log(up + down))

    def threshold(self, heard: Heard) -> Array | None:
        if heard.hop == 1:
            return super().threshold(heard)
        # Redrawn jamming is far from normal, so the score is then no likelihood ratio.
        return None if heard.network.redraw else np.zeros(heard.lanes)


def _silent_variance(outlook: Outlook, jamming: Array) -> Array:
    """Of the difference between the hops, when so much jamming is received."""
    network, redrawn = outlook.network, np.zeros(1)
    if network.redraw:
        each = outlook.mean_jamming
        shares = each / np.maximum(each.sum(axis=2, keepdims=True), 1e-100)
        redrawn = jamming**2 * (np.square(shares) @ outlook.redraw_variance)
    changed = network.energy_model.fading.cumulants[0] * np.square(outlook.jamming_change).sum(axis=2)
    return np.asarray(2 * network.radiometer.variance(jamming, redrawn) + changed)


def _log_mills_ratio(x: Array) -> Array:
    """log(P(Z > x) / density(x)) of a standard normal."""
    bounded = np.maximum(x, -20)
    return np.asarray(
        np.log(np.sqrt(np.pi / 2) * special.erfcx(bounded / np.sqrt(2))) + (x - bounded) * (x + bounded) / 2
    )
