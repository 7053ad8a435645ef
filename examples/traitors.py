"""Two relays lie in their bids and drop the message. A trust score shuts them out."""

import netsim

traitors = {"insiders": {"drop": ["R7", "R8"], "lie": ["R7", "R8"]}}
VARIANTS = {
    "six honest relays alone": {"topology.relays": 6},
    "and two traitors": traitors,
    "and two traitors, with trust": {**traitors, "trust.enabled": True},
    "eight honest relays": {},
    "eight honest relays, with trust": {"trust.enabled": True},
    "one jammer stays silent": {"insiders.silent": ["R1"]},
}
for name, changes in VARIANTS.items():
    result = netsim.run(netsim.load("paper").with_changes(changes), replications=1000)
    print(f"{name:32} {result.rate.mean:.3f} bit/s/Hz, {result.verdict}")
