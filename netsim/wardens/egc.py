import numpy as np
from pydantic import FiniteFloat

from netsim.arrays import Array
from netsim.network.network import Network
from netsim.scenario import Scenario
from netsim.wardens.base import WardenStrategy
from netsim.wardens.heard import Heard


class EqualGain(WardenStrategy):
    """Adds the energies of the best group of at most m wardens, and tests at the best threshold.

    Args:
        threshold: a fixed one, in units of noise power. The verdict stays that of the best.
    """

    remembers, covered_by_budget = False, True
    _fixed: float | None = None
    _knows_channel = True  # If not, the threshold is fitted.

    def __init__(self, threshold: FiniteFloat | None = None) -> None:
        self._fixed = threshold

    @classmethod
    def applies_to(cls, scenario: Scenario) -> bool:
        """It judges single hops, and has no part in a longer window."""
        return (
            not cls.covered_by_budget
            or (scenario.covertness.window_slots or 1) == 1
            or scenario.covertness.measure == "kl"
        )

    def prepare(self, network: Network) -> None:
        self._knows_channel = network.has_exact_budget

    def score(self, heard: Heard) -> Array:
        total: Array = (heard.energy * heard.engaged).sum(axis=1)
        return total

    def threshold(self, heard: Heard) -> Array | None:
        if self._fixed is not None:
            return np.full(heard.lanes, self._fixed)
        return heard.best_sum_threshold(heard.engaged) if self._knows_channel else None
