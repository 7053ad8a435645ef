"""A warden walks past the source and back. The budget follows it."""

import numpy as np

import netsim

patrol = {"kind": "path", "waypoints": [[-10, 20]], "speed_m_s": 2}
scenario = netsim.load("paper").with_changes({"motion.W1": patrol, "radio.slot_interval_s": 10})
simulation = netsim.Simulation(scenario, replications=500)
for _ in range(11):
    record = simulation.step()
    x, y, _ = record.positions_m[0, record.network.names.index("W1")]
    power_dbm = 10 * np.log10(record.power_mw[:, 0]).mean()
    print(f"W1 at ({x:3.0f}, {y:3.0f}): source at {power_dbm:5.1f} dBm, {record.offered_rate.mean():.2f} bit/s/Hz")
print(simulation.result().verdict)
