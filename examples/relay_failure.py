"""Step a simulation, and switch relays off from a SimPy process of your own."""

import numpy as np

import netsim

simulation = netsim.Simulation("paper", policy="rlrs", replications=500)
rates = []
simulation.on_slot(lambda record: rates.append(record.rate[record.active].mean()))


def failure():
    yield simulation.at(20)
    for relay in ("R1", "R2", "R3", "R4"):
        simulation.switch_off(relay)


simulation.env.process(failure())
simulation.run(40)
print(f"8 relays: {np.mean(rates[:20]):.2f} bit/s/Hz; 4 relays: {np.mean(rates[20:]):.2f} bit/s/Hz")
