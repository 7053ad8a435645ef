"""The destinations."""

import numpy as np

from netsim.engine.medium import Medium
from netsim.processes.base import Events


def destinations(medium: Medium) -> Events:
    """Each listens in whichever hop ends its flow's route, and acknowledges what it decoded."""
    destination = np.array(medium.network.destinations)[:, None]
    routes = yield from medium.election
    delivered = np.zeros((len(destination), medium.lanes), bool)
    for receiver in routes.receivers:
        hop = yield from medium.hop_end
        delivered |= hop.decoded & (receiver == destination)
    medium.delivery.send(delivered)
