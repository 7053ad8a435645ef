"""Script a scenario, and compare policies on the same fading."""

import netsim

scenario = netsim.load("paper").with_changes({"topology.relays": 12, "covertness.epsilon": 0.05})
for result in netsim.compare(scenario, ["rrs", "greedy", "rlrs"], replications=500, slots=20, seed=1):
    low, high = result.covert_rate.ci95
    print(f"{result.policy:7} {result.covert_rate.mean:.3f} ({low:.3f} to {high:.3f})  {result.verdict}")
