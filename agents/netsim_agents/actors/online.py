"""Learning during a run: what interference each node suffers beyond the plan."""

import numpy as np

from netsim.arrays import Array
from netsim.network.feedback import Feedback
from netsim.network.network import Network

_MEMORY = 0.8  # The share of the evidence that is kept at a new pilot.
_FORGETTING = 0.99  # The share of the estimate that is kept from slot to slot.


class InterferenceMap:
    """A running mean, in each lane, of what pilots show. It never reads acknowledgements, which would follow the messages.

    A relay that is avoided shows no pilots. So its estimate fades, until it is tried again.
    """

    def __init__(self, network: Network, lanes: int) -> None:
        self._sum_mw, self._evidence = np.zeros((2, network.first_warden, lanes))

    @property
    def extra_mw(self) -> Array:
        """(nodes, lanes)"""
        return np.asarray(np.maximum(self._sum_mw, 0) / np.maximum(self._evidence, 1))

    def add(self, feedback: Feedback) -> None:
        self._sum_mw *= _FORGETTING
        for receiver, unplanned_mw in zip(feedback.receiver.T, feedback.unplanned_mw.T, strict=True):
            lanes = np.flatnonzero(receiver >= 0)
            at = receiver[lanes], lanes
            self._sum_mw[at] = _MEMORY * self._sum_mw[at] + unplanned_mw[lanes]
            self._evidence[at] = _MEMORY * self._evidence[at] + 1
