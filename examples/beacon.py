"""A beacon that sends for a fifth of the time, beside the destination. It hurts, and buys no cover."""

import netsim


class Beacon(netsim.Process):
    def run(self, node):
        while True:
            yield node.wait(0.008)
            yield node.transmit(power_dbm=10, duration_s=0.002)


quiet = netsim.load("paper").with_changes({"topology.interferers": [[60, 40]]})
without, beside = (
    netsim.run(each, replications=500) for each in (quiet, quiet.with_changes({"processes.I1": Beacon()}))
)
print(f"outage: {without.outage.mean:.3f} without the beacon, {beside.outage.mean:.3f} with it")
print(f"the source's power: {without.transmit_power_dbm.hop1:.2f} dBm, and {beside.transmit_power_dbm.hop1:.2f} dBm")
