"""The energy that each node has radiated, for users' processes."""

import numpy as np

from netsim.channel.air import Kind
from netsim.engine.medium import Medium
from netsim.processes.base import Events


class EnergyMeter:
    """A signal counts whether or not it is sent: a battery that drained faster in active slots would give them away."""

    def __init__(self, medium: Medium) -> None:
        self._medium = medium
        self.energy_j = np.zeros((len(medium.network.names), medium.lanes))

    def run(self) -> Events:
        medium, lanes = self._medium, np.arange(self._medium.lanes)
        joules_a_mw = medium.network.scenario.radio.hop_duration_s / 1000
        while True:
            air = (yield from medium.hop_end).air
            for each in air.transmissions:
                if each.kind is not Kind.OTHER:
                    planned = medium.election.latest.used_by_flow[air.hop - 1] if each.kind is Kind.SIGNAL else True
                    for node, power_mw in zip(
                        np.broadcast_to(each.node, each.power_mw.shape), each.power_mw * planned, strict=True
                    ):
                        self.energy_j[node, lanes] += power_mw * joules_a_mw
