"""Slots per second through `netsim.run` and `netsim.Simulation`, interleaved with the two plain baselines."""

import tempfile
from functools import partial

import timing

import numpy as np

import netsim

PAPER = netsim.load("paper").with_changes({"policy": "rrs"})
TRAITORS = {"trust.enabled": True, "insiders": {"drop": ["R1", "R2"], "lie": ["R1", "R2"]}}
ROUNDS = 5


class StrongestLink(netsim.Actor):
    def bid(self, view):
        return np.minimum(view.gain_from_source, view.gain_to_destination)

    def jam(self, view):
        return np.where(view.gain_to_forwarder < view.mean_gain_to_wardens.max(axis=1), 0.0, -np.inf)


def run(changes, replications=10_000, slots=200, jobs=1, traced=False):
    with tempfile.TemporaryDirectory() as folder:
        options = {"replications": replications, "slots": slots, "jobs": jobs, "trace": folder if traced else None}
        return replications * slots / timing.seconds(lambda: netsim.run(PAPER.with_changes(changes), **options))


def stepped(changes, slots):
    def work():
        simulation = netsim.Simulation(PAPER.with_changes(changes))
        return [simulation.step().rate for _ in range(slots)], simulation.result()

    return slots / timing.seconds(work)


BESIDE_NUMPY = {
    "`rrs`, 10,000 replications of 200 slots": partial(run, {}),
    "The same with default options, on 2 cores": partial(run, {}, jobs=None),
    "The same with `jobs=2`, once its workers have started": partial(run, {}, jobs=2),
    "One replication of 2,000,000 slots": partial(run, {}, 1, 2_000_000),
    "1,000,000 replications of one slot": partial(run, {}, 1_000_000, 1),
}
BESIDE_SIMPY = {
    "Shipped `rlrs`": partial(run, {"policy": "rlrs"}, slots=25),
    "The same with default options, on 2 cores": partial(run, {"policy": "rlrs"}, slots=25, jobs=None),
    "Trust, with two traitors, 1,000 replications": partial(run, TRAITORS, 1000),
    "A user's five-line policy": partial(run, {"policy": StrongestLink()}, slots=40),
    "`rrs` with a full trace": partial(run, {}, 4000, 25, traced=True),
    "A `Simulation` of one replication, `rrs`": partial(stepped, {}, 2000),
    "The same, `rlrs`": partial(stepped, {"policy": "rlrs"}, 2000),
    "The same, a user's policy": partial(stepped, {"policy": StrongestLink()}, 200),
}

if __name__ == "__main__":
    for name, baseline, works in (
        ("Plain NumPy", timing.plain_numpy, BESIDE_NUMPY),
        ("Plain SimPy", timing.plain_simpy, BESIDE_SIMPY),
    ):
        timing.header("Work on `paper`", "Slots/s", name, "Ratio")
        for label, work in works.items():
            work()
            ours, theirs, ratio = timing.side_by_side(work, baseline, ROUNDS)
            timing.row(label, *(f"{float(f'{rate:.3g}'):,.0f}" for rate in (ours, theirs)), f"{ratio:.3g}")
