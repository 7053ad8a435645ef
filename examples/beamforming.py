"""A source with four antennas beamforms to its receiver. The wardens, whose channels it does not know, gain nothing."""

import math

import netsim

ANTENNAS = 4
plain = netsim.load("paper").with_changes({"topology.relays": 0, "policy": "fixed"})
# The beam adds up the antennas' Rayleigh power gains: a gamma variate, which is Nakagami's law.
beam = {"between": ["S", "D"], "fading": {"kind": "nakagami", "m": ANTENNAS}, "gain_db": 10 * math.log10(ANTENNAS)}

for name, scenario in {"one antenna": plain, "four": plain.with_changes({"channel.links": [beam]})}.items():
    result = netsim.run(scenario)
    print(
        f"{name:12} {result.covert_rate.mean:.3f} bit/s/Hz at {result.transmit_power_dbm.hop1:.1f} dBm, {result.verdict}"
    )
