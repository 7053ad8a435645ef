"""Slots per second on one core, interleaved with the plain SimPy baseline."""

import dataclasses
import tempfile

import timing

import numpy as np

import netsim
from netsim.engine.setup import Setup
from netsim.running.job import Extent, measure
from netsim.verdict.designer import designed

PAPER = netsim.load("paper").with_changes({"policy": "rrs"})
ROUNDS = 5


class StrongestLink(netsim.Actor):
    def bid(self, view):
        return np.minimum(view.gain_from_source, view.gain_to_destination)

    def jam(self, view):
        return np.where(view.gain_to_forwarder < view.mean_gain_to_wardens.max(axis=1), 0.0, -np.inf)


class Loudest(netsim.WardenStrategy):
    def score(self, heard):
        return (heard.energy / heard.mean_energy_h0).max(axis=1)


@dataclasses.dataclass
class Work:
    name: str
    target: object
    changes: dict
    replications: int = 10_000
    slots: int = 200
    traced: bool = False

    def timer(self):
        """Calibration is done once, outside the timing."""
        scenario = PAPER.with_changes(self.changes)
        setup = Setup.of(scenario)
        setup = designed(setup, self.slots, 0)
        extent = Extent(range(self.replications), self.slots, 0)
        measure(setup, Extent(range(2), 2, 0))

        def traced():
            with tempfile.TemporaryDirectory() as folder:
                netsim.run(scenario, replications=self.replications, slots=self.slots, trace=folder)

        return lambda: extent.total / timing.seconds(traced if self.traced else lambda: measure(setup, extent))


WORK = [
    Work("`rrs`, 10,000 replications of 200 slots", 50, {}),
    Work("The same slots as one replication", 25, {}, 1, 2_000_000),
    Work("The same slots as replications of one slot", 25, {}, 2_000_000, 1),
    Work("Shipped `rlrs`", 6, {"policy": "rlrs"}, slots=50),
    Work(
        "Trust, with two traitors, 1,000 replications",
        10,
        {"trust.enabled": True, "insiders": {"drop": ["R1", "R2"], "lie": ["R1", "R2"]}},
        1000,
    ),
    Work("Correlated fading (0.9), 1,000 replications", 10, {"channel.correlation": 0.9}, 1000),
    Work("A user's five-line policy", 20, {"policy": StrongestLink()}, slots=100),
    Work("A user's five-line warden", 20, {"wardens.strategy": Loudest()}, slots=100),
    Work("`rrs` with a full trace", 3, {}, 4000, 50, traced=True),
    Work("`rlrs` with a full trace", 3, {"policy": "rlrs"}, 4000, 25, traced=True),
]

if __name__ == "__main__":
    timing.header("Work on `paper`", "Slots/s", "Baseline", "Ratio", "Target")
    for work in WORK:
        ours, theirs, ratio = timing.side_by_side(work.timer(), timing.plain_simpy, ROUNDS)
        timing.row(work.name, f"{round(ours, -3):,.0f}", f"{round(theirs, -3):,.0f}", f"{ratio:.1f}", work.target)
