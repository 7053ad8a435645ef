"""Find out which wardens would catch a design, and what hiding from them costs."""

import netsim

for result in netsim.audit("paper", ["egc", "vote", "hop-difference"], policy="greedy", replications=300):
    after = result.backed_off
    print(f"{result.verdict}; with {after.backoff_db} dB less, {after.covert_rate.mean:.3f} bit/s/Hz are left")
