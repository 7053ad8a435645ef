import numpy as np
from scipy import special

from netsim.arrays import Array
from netsim.numerics.kernel import kernel
from netsim.wardens.egc import EqualGain
from netsim.wardens.heard import Heard, Outlook


class HopDifference(EqualGain):
    """Subtracts the hop before, which cancels the jamming that both share. On hop 1 it can only do as egc does.

    Where the plan changes between the hops, it first scales the earlier reading so as to cancel the most.
    """

    def choose_group(self, outlook: Outlook) -> Array | None:
        if outlook.previous_hop is None:
            return None
        scale, left = cancelling(outlook)
        signal = (scale * outlook.previous_hop.mean_signal) ** 2 + outlook.mean_signal**2
        return outlook.best_group(np.log1p(signal / (_variance(outlook, outlook.mean_energy_h0 - 1, scale) + left)))

    def score(self, heard: Heard) -> Array:
        return super().score(heard) if heard.hop == 1 else np.asarray(self.evidence(heard).sum(axis=1))

    @staticmethod
    def evidence(heard: Heard) -> Array:
        """(lanes, wardens) each one's log-likelihood ratio of the difference, on a hop after the first."""
        before = heard.previous_hop
        assert before is not None
        scale, left = cancelling(heard)
        predicted = predicted_energy(heard, scale)
        spread = np.sqrt(_variance(heard, np.maximum((predicted + heard.energy) / 2 - 1, 0), scale) + left)
        difference = (heard.energy - predicted) / spread
        # Silent, the difference is normal. Sending adds one exponential to it and takes another away.
        up, down = (np.maximum(signal / spread, 1e-9) for signal in (heard.mean_signal, scale * before.mean_signal))
        rises = _log_mills_ratio(1 / up - difference)
        falls = _log_mills_ratio(1 / down + difference)
        # np.logaddexp is five times slower.
        lesser = np.exp(-np.minimum(np.abs(rises - falls), 50))
        return np.asarray(np.maximum(rises, falls) + np.log((1 + lesser) / (up + down)))

    def threshold(self, heard: Heard) -> Array | None:
        if heard.hop == 1:
            return super().threshold(heard)
        # Redrawn jamming is far from normal, so the score is then no likelihood ratio.
        return None if heard.network.redraw else np.zeros(heard.lanes)


def cancelling(outlook: Outlook) -> tuple[Array | float, Array | float]:
    """The factor on the hop before that cancels most of this hop's jamming, and the variance of the fading that is left."""
    if not outlook.jamming_change.size or outlook.previous_hop is None:
        return 1.0, 0.0
    before, now, change = (
        np.square(each).sum(axis=2)
        for each in (outlook.previous_hop.mean_jamming, outlook.mean_jamming, outlook.jamming_change)
    )
    shared = np.maximum(before + now - change, 0) / 2
    fading = outlook.network.energy_model.fading.cumulants[0]
    scale = (fading * shared + 1 / outlook.samples) / (fading * before + 1 / outlook.samples)
    return scale, fading * np.maximum(now - 2 * scale * shared + scale**2 * before, 0)


def predicted_energy(heard: Heard, scale: Array | float) -> Array:
    """From the hop before, if nothing is sent."""
    before = heard.previous_hop or heard
    if isinstance(scale, float):
        return before.energy
    return np.asarray(heard.mean_energy_h0 + scale * (before.energy - before.mean_energy_h0))


def _variance(outlook: Outlook, jamming: Array, scale: Array | float) -> Array:
    """Of the difference, from noise and redraws, when so much jamming is received in this hop."""
    network, redrawn = outlook.network, np.zeros(1)
    if network.redraw:
        each = outlook.mean_jamming
        shares = each / np.maximum(each.sum(axis=2, keepdims=True), 1e-100)
        redrawn = jamming**2 * (np.square(shares) @ outlook.redraw_variance)
    now = network.radiometer.variance(jamming, redrawn)
    if isinstance(scale, float):
        return 2 * now
    return np.asarray(now + scale**2 * network.radiometer.variance(jamming / scale, redrawn / scale**2))


def _log_mills_ratio(x: Array) -> Array:
    """log(P(Z > x) / density(x)) of a standard normal."""
    place = np.ascontiguousarray(x.T)
    return _read_off(_MILLS_TABLE, place.ravel()).reshape(place.shape).T


_STEPS_A_UNIT, _REACH = 256, 12
_NODES = np.arange(-_REACH * _STEPS_A_UNIT, _REACH * _STEPS_A_UNIT + 2) / _STEPS_A_UNIT
_MILLS_TABLE = np.log(np.sqrt(np.pi / 2) * special.erfcx(_NODES / np.sqrt(2))) - np.minimum(_NODES, 0) ** 2 / 2


@kernel
def _read_off(table: Array, x: Array) -> Array:
    """Good to 2e-6, and faster than erfcx. The table leaves out x^2 / 2 below 0; far above it, a series serves."""
    out = np.empty_like(x)
    for i in range(len(x)):
        place = (min(max(x[i], -_REACH), _REACH) + _REACH) * _STEPS_A_UNIT
        cell, inverse = np.uint32(place), 1 / max(x[i], 1.0) ** 2
        near = table[cell] + (place - cell) * (table[cell + np.uint32(1)] - table[cell]) + min(x[i], 0.0) ** 2 / 2
        out[i] = near if x[i] <= _REACH else -np.log(x[i]) - inverse * (1 - inverse * (2.5 - 37 / 3 * inverse))
    return out
