"""MADDPG updates per second against TorchRL, at the same network sizes. Needs `pip install torchrl`."""

import time
from functools import partial

import timing

import torch

from netsim_agents.training.critics import JointCritics
from netsim_agents.training.maddpg import Maddpg
from netsim_agents.training.modules import OneStepActors
from netsim_agents.training.replay import Replay

AGENTS, FEATURES, TRANSITIONS, SECONDS = 8, 16, 20_000, 2.0


def updates_per_s(shared, batch):
    """The `paper` preset's classes and update, on random transitions as the baseline's are."""
    copies = 1 if shared else AGENTS
    learner = Maddpg(
        OneStepActors(copies, [FEATURES, 64, 64, 2]), JointCritics(copies, AGENTS, FEATURES, [128, 128]), 0.99, 0.001
    )
    learner.set_learning_rates(3e-4, 3e-4)
    replay, generator = Replay(TRANSITIONS, torch.device("cpu")), torch.Generator()
    states = {name: torch.randn(TRANSITIONS, AGENTS, FEATURES) for name in ("bid_features", "next.bid_features")}
    replay.add({**states, "action": torch.randn(TRANSITIONS, AGENTS, 2).tanh(), "reward": torch.randn(TRANSITIONS)})
    for _ in range(10):
        learner.update(replay.sample(batch, generator))
    updates, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS:
        learner.update(replay.sample(batch, generator))
        updates += 1
    return updates / elapsed


if __name__ == "__main__":
    torch.set_num_threads(1)
    timing.header("Networks", "Batch", "Updates/s", "TorchRL", "Ratio")
    for shared, batch in [(False, 128), (False, 1024), (True, 128), (True, 1024)]:
        options = ["--batch", batch, "--seconds", SECONDS, *["--shared"] * shared]
        theirs = partial(timing.baseline, "torchrl_maddpg.py", "updates_per_s", *options)
        ours, peer, ratio = timing.side_by_side(partial(updates_per_s, shared, batch), theirs, rounds=3)
        timing.row("shared" if shared else "separate", batch, f"{ours:.0f}", f"{peer:.0f}", f"{ratio:.2f}")
