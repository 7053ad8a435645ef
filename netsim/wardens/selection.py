from netsim.arrays import Array
from netsim.wardens.base import WardenStrategy
from netsim.wardens.heard import Heard


class Selection(WardenStrategy):
    """Trusts the loudest warden, each reading taken relative to its silent mean."""

    remembers = False

    def score(self, heard: Heard) -> Array:
        loudest: Array = (heard.energy / heard.mean_energy_h0).max(axis=1)
        return loudest
