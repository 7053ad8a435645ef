"""Queued traffic: its speed beside the default's, and its memory in an overloaded run."""

import tracemalloc

import timing

import netsim

QUEUED = netsim.load("queued")

if __name__ == "__main__":
    timing.header("1,000 replications of 1,000 slots", "Share of the default's speed")
    for policy in ("rrs", "rlrs"):
        queued, default = (
            lambda name=name, policy=policy: timing.seconds(
                lambda: netsim.run(name, policy=policy, replications=1000, slots=1000, jobs=1)
            )
            for name in (QUEUED, "paper")
        )
        timing.row(f"`{policy}`", f"{timing.side_by_side(default, queued, 5)[2]:.2f}")
    timing.header("Slots, overloaded", "Peak MiB")
    for slots in (500, 5000):
        tracemalloc.start()
        netsim.run(
            QUEUED.with_changes({"source.traffic.rate_hz": 20_000}), policy="rrs", replications=1000, slots=slots
        )
        timing.row(f"{slots:,}", f"{tracemalloc.get_traced_memory()[1] / 2**20:.1f}")
        tracemalloc.stop()
