"""How long does a message of 10 kB take, and what does it cost, if no test at all may detect it within a window?"""

import netsim

link = netsim.load("finite-blocklength").with_changes(
    {
        "topology.destination": [10, 0],
        "source.traffic": {"kind": "periodic", "rate_hz": 0.01, "message_bits": 80_000},  # One message, at the start.
    }
)
for window, slots in ((1, 250), (100, 600), (10_000, 3200)):  # Enough for the message to arrive.
    result = netsim.run(link.with_changes({"covertness.window_slots": window}), replications=2, slots=slots)
    assert result.covert and not result.messages.queued
    latency_ms = result.latency_s.mean * 1e3
    energy_nj = result.energy_j_per_bit.mean * 80_000 * 1e9
    print(f"{window:6,} slots: {latency_ms:5.1f} ms and {energy_nj:4.1f} nJ")
