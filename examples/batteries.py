"""Relays whose batteries run down, each at its own pace in each replication."""

import netsim


class Battery(netsim.Process):
    capacity_j = 2e-5

    def run(self, node):
        while True:
            node.switch(node.energy_j < self.capacity_j)
            node.log(charge=1 - node.energy_j / self.capacity_j)
            yield node.next_slot()


simulation = netsim.Simulation(netsim.load("paper").with_changes({"processes.relays": Battery()}), replications=300)
for _ in range(4):
    records = [simulation.step() for _ in range(25)]
    alive = records[-1].available[:, :8].sum(axis=1).mean()
    rate = sum(record.offered_rate.mean() for record in records) / len(records)
    print(f"after {simulation.slot} slots: {alive:.1f} relays alive, {rate:.3f} bit/s/Hz")
