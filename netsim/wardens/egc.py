from netsim.arrays import Array
from netsim.wardens.base import WardenStrategy
from netsim.wardens.heard import Heard


class EqualGain(WardenStrategy):
    """Adds the energies of the best group of at most m wardens, and tests at the best threshold."""

    remembers = False

    def score(self, heard: Heard) -> Array:
        total: Array = (heard.energy * heard.engaged).sum(axis=1)
        return total

    def threshold(self, heard: Heard) -> Array | None:
        return heard.best_sum_threshold(heard.engaged)
