"""What the learned relays reach, on seeds that no training uses. Give the names of some tables, or none for all."""

import runpy
import sys
import tempfile
import time

import timing

import numpy as np

import netsim
from netsim.results.tables import with_interval

PAPER, EXAMPLES = netsim.load("paper"), timing.HERE.parent / "examples"


def rate(scenario, policy=None):
    result = netsim.run(scenario, policy=policy, replications=20_000, slots=8, seed=1)
    assert result.covert
    return result.covert_rate


def slots():
    four = [{"source": [0, y], "destination": [100, y]} for y in (60, 20, -20, -60)]
    timing.header("`paper` with", "`rlrs`", "`greedy`", "Ratio")
    for name, changes in {
        "nothing changed": {},
        "2 rounds": {"control.rounds": 2},
        "3 rounds": {"control.rounds": 3},
        "a direct link": {"routing": "direct"},
        "a direct link, and a full-duplex destination": {"routing": "direct", "jamming.full_duplex": True},
        "the shortest path of 3 hops": {"routing": {"kind": "shortest-path", "hops": 3}},
        "2 flows": {"flows": netsim.load("two-flows").flows},
        "4 flows": {"flows": four},
    }.items():
        ours, greedy = (rate(PAPER.with_changes(changes), policy) for policy in ("rlrs", "greedy"))
        timing.row(name, with_interval(ours), with_interval(greedy), f"{ours.mean / greedy.mean:.2f}")


def hardened():
    scenario = netsim.load("hardened")
    informed = scenario.with_changes({"covertness.design_against": ["informed", *scenario.covertness.design_against]})
    timing.header("Scenario", "Actors", "Covert rate")
    timing.row("`hardened`", "its own", with_interval(rate(scenario)))
    timing.row("", "those of `paper`", with_interval(rate(scenario.with_changes({"policy.weights": "paper"}))))
    with tempfile.TemporaryDirectory() as folder:
        netsim.train(scenario, folder, warden="informed", start_from="rlrs", updates=2000)
        timing.row("and against `informed`", "fine-tuned, 2,000 updates", with_interval(rate(informed, folder)))


def online():
    example = runpy.run_path(str(EXAMPLES / "learning_online.py"))
    timing.header("Relays", "Before the interferer", "After")
    with tempfile.TemporaryDirectory() as folder:
        netsim.train(
            example["QUIET"].with_changes({"processes.I1": example["LateInterferer"](0)}),
            folder,
            start_from="rlrs",
            updates=3000,
        )
        for name, policy in {
            "shipped": "rlrs",
            "online": {"kind": "rlrs", "online": True},
            "retrained for it": folder,
        }.items():
            timing.row(name, *(f"{each:.3f}" for each in example["rates"](policy)))


def environment():
    env = netsim.RelayVectorEnv(lanes=1024)
    env.reset(seed=0)
    actions = np.random.default_rng(0).uniform(-1, 0.3, env.action_space.shape)

    def slots_per_s():
        return 100 * env.lanes / timing.seconds(lambda: [env.step(actions)[1] for _ in range(200)])

    slots_per_s()
    timing.header("`RelayVectorEnv`, slots/s", "Plain SimPy", "Ratio")
    timing.row(*(f"{figure:,.1f}" for figure in timing.side_by_side(slots_per_s, timing.plain_simpy, 5)))
    start, sys.argv[1:] = time.perf_counter(), []
    runpy.run_path(str(EXAMPLES / "own_algorithm.py"))
    print(f"PPO took {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    for table in sys.argv[1:] or ("slots", "hardened", "online", "environment"):
        globals()[table]()
