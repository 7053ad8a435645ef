"""Covert rates of the policies, on seeds that no training uses. `--train` also trains from scratch."""

import sys
import tempfile

import timing

import numpy as np

import netsim
from netsim.results.tables import with_interval
from netsim_agents.training.train import train

PAPER = netsim.load("paper")


def rate(policy, changes=None, replications=40_000):
    result = netsim.run(PAPER.with_changes(changes or {}), policy=policy, replications=replications, slots=10, seed=1)
    assert result.covert
    return result.covert_rate


def standings():
    timing.header("Policy", "Covert rate on `paper`")
    timing.row("rrs, no jamming", with_interval(rate("rrs", {"jamming.enabled": False})))
    for policy in ("rrs", "max-min", "greedy", "rlrs", "search"):
        timing.row(policy, with_interval(rate(policy)))
    timing.header("Change", "greedy", "rlrs")
    for key, values in (("topology.relays", (4, 16)), ("covertness.epsilon", (0.05, 0.3))):
        for value in values:
            timing.row(f"{key} = {value}", *(with_interval(rate(p, {key: value}, 10_000)) for p in ("greedy", "rlrs")))
    ratios = [
        np.divide(*(rate(p, {"topology.wardens": n}, 4000).mean for p in ("rlrs", "greedy"))) for n in range(1, 9)
    ]
    print("\nrlrs over greedy with 1 to 8 wardens at random:", *(f"{ratio:.2f}" for ratio in ratios))


def from_scratch():
    timing.header("Preset", "Rounds", "Seconds", "Covert rate")
    for preset, rounds, seconds in [("shared", 1, 20), ("shared", 2, 20), ("paper", 1, 180)]:
        with tempfile.TemporaryDirectory() as folder:
            train(
                PAPER.with_changes(changes := {"control.rounds": rounds}),
                folder,
                preset=preset,
                seed=1,
                seconds=seconds,
            )
            timing.row(preset, rounds, seconds, with_interval(rate(folder, changes)))


if __name__ == "__main__":
    from_scratch() if "--train" in sys.argv else standings()
