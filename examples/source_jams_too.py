"""A protocol of your own: two hops, in which the source sends in the first and jams in the second."""

import numpy as np

import netsim


class SourceCoversTheRelay(netsim.Actor):
    remembers = False

    def bid(self, view):
        return np.minimum(view.gain_from_source, view.gain_to_destination)

    def jam(self, view):
        jam_dbm = np.full((view.lanes, 2), -np.inf)  # A column for each hop.
        if view.name == "S":
            second = view.hops[1]  # Arrive 3 dB under the destination's noise, whatever the fading.
            jam_dbm[:, 1] = 10 * np.log10(second.noise_mw / second.gain_to_receiver) - 3
        return jam_dbm


scenario = netsim.load("paper").with_changes({"jamming.by_source": True, "topology.wardens": [[-30, 40]]})
quiet, jamming = netsim.compare(scenario, ["max-min", SourceCoversTheRelay()], replications=500)
gain_db = jamming.transmit_power_dbm.hop2 - quiet.transmit_power_dbm.hop2
print(f"With the source's cover the relay may send {gain_db:.1f} dB louder, and the run is {jamming.verdict}.")
