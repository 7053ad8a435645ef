"""Fine-tune the shipped relays on your own scenario, and run them."""

import tempfile

import netsim
from netsim import train

scenario = netsim.load("paper").with_changes({"topology.wardens": [[50, 60], [50, -60]]})
with tempfile.TemporaryDirectory() as folder:
    train(scenario, folder, start_from="rlrs", updates=500)
    shipped, tuned = netsim.compare(scenario, ["rlrs", folder], replications=1000, slots=10)
print(f"shipped: {shipped.covert_rate.mean:.3f} bit/s/Hz; fine-tuned: {tuned.covert_rate.mean:.3f}")
