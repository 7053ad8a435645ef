"""Speed beside an earlier commit, of runs on one core and of commands; and by hops. Argument: the commit (0.1.0's)."""

import os
import subprocess
import sys
import tempfile
from functools import partial

import timing

import netsim

RELEASE, ROUNDS = "f4a86cd", 7
TIMED = """
import netsim, sys, time
options = {options} | {{"jobs": 1}}
netsim.run("paper", **options | {{"replications": 9000, "slots": 2}})
for _ in sys.stdin:
    start = time.process_time()
    netsim.run("paper", **options)
    print(options["replications"] * options["slots"] / (time.process_time() - start), flush=True)
"""
WORK = {
    "`rrs`, 10,000 replications of 200 slots": {"policy": "rrs", "replications": 10_000, "slots": 200},
    "`rrs`, replications of one slot": {"policy": "rrs", "replications": 1_000_000, "slots": 1},
    "`greedy`": {"policy": "greedy", "replications": 2000, "slots": 50},
    "`rlrs`": {"policy": "rlrs", "replications": 8000, "slots": 40},
}
COMMANDS = ("run paper --policy search", "audit paper", "reproduce --out figures")


def install(commit, folder):
    url = f"git+{timing.HERE.parent.resolve().as_uri()}@{commit}"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder, url], check=True)


def timer(options, folder, **environment):
    """Each call runs the work once more, in a process that stays warm."""
    process = subprocess.Popen(
        [sys.executable, "-c", TIMED.format(options=options)],
        cwd=folder,
        env=os.environ | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def slots_per_s():
        print(file=process.stdin, flush=True)
        return float(process.stdout.readline())

    slots_per_s()
    return slots_per_s


def command_s(line, **environment):
    with tempfile.TemporaryDirectory() as folder:
        return timing.command(line.split(), folder, **environment)[0]


def on_route(hops):
    path = ["S", *(f"R{n}" for n in range(1, hops)), "D"]
    changes = {"policy": "rrs", "topology.relays": 20, "routing": {"kind": "fixed", "path": path}}
    scenario, replications = netsim.load("paper").with_changes(changes), 4000
    netsim.run(scenario, replications=2)
    return lambda: timing.seconds(lambda: netsim.run(scenario, replications=replications, jobs=1)) / (replications * 50)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as earlier, tempfile.TemporaryDirectory() as empty:
        install(sys.argv[1] if sys.argv[1:] else RELEASE, earlier)
        timing.header("Work on `paper`", "Slots/s", "Earlier commit", "Ratio")
        for name, options in WORK.items():
            ours, theirs, ratio = timing.side_by_side(
                timer(options, empty), timer(options, empty, PYTHONPATH=earlier), ROUNDS
            )
            timing.row(name, f"{round(ours, -3):,.0f}", f"{round(theirs, -3):,.0f}", f"{ratio:.2f}")
        timing.header("Command", "Seconds", "Earlier commit", "Times as fast")
        for line in COMMANDS:
            ours, theirs, ratio = timing.side_by_side(
                partial(command_s, line), partial(command_s, line, PYTHONPATH=earlier), 3
            )
            timing.row(f"`{line}`", f"{ours:.1f}", f"{theirs:.1f}", f"{1 / ratio:.2f}")
    timing.header("Hops", "µs a slot", "Times that of two hops")
    for hops in (1, 2, 4, 8, 16):
        own_s, _, ratio = timing.side_by_side(on_route(hops), on_route(2), ROUNDS)
        timing.row(hops, f"{own_s * 1e6:.2f}", f"{ratio:.2f}")
