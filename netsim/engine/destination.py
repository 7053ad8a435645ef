"""The destination."""

import numpy as np

from netsim.engine.medium import Medium
from netsim.processes.base import Events


def destination(medium: Medium) -> Events:
    """Listen in whichever hop ends the lane's route, and acknowledge what was decoded."""
    network = medium.network
    while True:
        route = yield from medium.election
        delivered = np.zeros(medium.lanes, bool)
        for receiver in route.receivers:
            hop = yield from medium.hop_end
            delivered |= hop.decoded & (receiver == network.destination)
        medium.delivery.send(delivered)
