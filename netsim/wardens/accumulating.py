import numpy as np

from netsim.arrays import Array
from netsim.network.network import Network
from netsim.wardens.heard import Heard
from netsim.wardens.likelihood import Likelihood


class Accumulating(Likelihood):
    """Adds up each hop's log-likelihood ratios over a whole message, and decides at its end."""

    judges_messages = True

    def prepare(self, network: Network) -> None:
        self._message_slots = network.scenario.source.message_slots
        self.remembers = self._message_slots > 1
        self._evidence: dict[int, Array] = {}

    def score(self, heard: Heard) -> Array:
        going_on = heard.slot % self._message_slots > 0
        earlier = self._evidence.get(heard.hop, 0.0) if going_on.any() else 0.0
        self._evidence[heard.hop] = super().score(heard) + np.where(going_on, earlier, 0.0)
        return self._evidence[heard.hop]
