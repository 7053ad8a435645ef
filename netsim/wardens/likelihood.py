from netsim.arrays import Array
from netsim.wardens.base import OwnZeroThreshold
from netsim.wardens.heard import Heard


class Likelihood(OwnZeroThreshold):
    """The optimal test on one hop's energies, for wardens that know only the fading's statistics."""

    remembers, is_likelihood_ratio = False, True

    def score(self, heard: Heard) -> Array:
        total: Array = heard.log_likelihood_ratio().sum(axis=1)
        return total
