import numpy as np

from netsim.arrays import Array
from netsim.wardens.base import WardenStrategy
from netsim.wardens.heard import Heard


class Weighted(WardenStrategy):
    """The linear combination with the best deflection: each energy weighs its signal over its variance."""

    remembers = False

    def score(self, heard: Heard) -> Array:
        weight = heard.mean_signal / heard.variance_h0
        spread = np.sqrt((weight * heard.mean_signal).sum(axis=1))
        return np.asarray((weight * (heard.energy - heard.mean_energy_h0)).sum(axis=1) / spread)
