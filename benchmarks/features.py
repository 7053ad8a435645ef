"""What each feature costs: alone, in pairs, at ten times its usual size, and as a command. Name some tables, or none."""

import resource
import sys
import tempfile
import time
from functools import partial
from itertools import combinations
from pathlib import Path

import timing

import numpy as np

import netsim
from netsim.engine.setup import Setup
from netsim.running.job import Extent
from netsim.running.split import measure
from netsim.running.workers import Workers
from netsim.scenario.model import as_data
from netsim.scenario.toml import format_value
from netsim.verdict.designer import Designer, designed

PAPER = netsim.load("paper").with_changes({"policy": "rrs"})
REPLICATIONS = 2000
ENOUGH_S = 0.04
WALK = {"kind": "random-waypoint", "area": [[-20, 120], [-100, 100]], "speed_m_s": 1.5}
POISSON = {"kind": "poisson", "rate_hz": 100, "message_bits": 50}
CALCULATED = {
    "Rician fading": {"channel.fading": "rician"},
    "Shadowing": {"channel.shadowing_db": 6},
    "Correlated fading, late CSI": {"channel.correlation": 0.9, "csi.delay_slots": 1},
    "Gaussian signals": {"radio.waveform": "gaussian"},
    "Redraw over 10 dB": {"jamming.redraw_range_db": 10},
    "`kl`": {"covertness.measure": "kl"},
    "Shortest path of 4 hops": {"routing": {"kind": "shortest-path", "hops": 4}},
    "2 flows": {"flows": netsim.load("two-flows").flows},
    "10 interferers": {"topology.interferers": 10, "interference.power_dbm": -20},
    "A queue": {"source.traffic": POISSON, "covertness.window_slots": 1},
    "Trust": {"trust.enabled": True},
    "Random waypoint, 1 s a slot": {"motion.relays": WALK, "radio.slot_interval_s": 1},
}
OTHERS = {
    "Random waypoint, 3,600 s a slot": {"motion.relays": WALK, "radio.slot_interval_s": 3600},
    "No fading": {"channel.fading": "none"},
    "Noise uncertainty, 1 dB": {"wardens.noise_uncertainty_db": 1},
    "Impulses": {"channel.impulse_share": 0.01},
    **{f"`{name}`": {"policy": name} for name in ("greedy", "search")},
    **{f"`{name}`": {"wardens.strategy": name} for name in ("vote", "hop-difference", "likelihood", "informed")},
}


PROBED = ("vote", "adaptive", "hop-difference", "likelihood", "informed")


def cost(changes, replications=REPLICATIONS, slots=1, probe=True):
    """Seconds before the first slot, on all cores; and then for each slot, on one."""
    start = time.perf_counter()
    setup = Setup.of(PAPER.with_changes(changes))
    setup = designed(setup, 50, 0) if probe else Designer(setup, 50, 0).unprobed(setup.network.scenario.strategy)
    design_s = time.perf_counter() - start

    def run_s():
        return timing.seconds(partial(measure, setup, Extent(range(replications), slots, 0), Workers(1)))

    run_s()  # Compiles what it needs.
    while (first_s := run_s()) < ENOUGH_S:
        slots *= 4
    return design_s, min(first_s, run_s()) / (replications * slots)


def alone():
    timing.header("`paper` and `rrs`, with", "Before the first slot (s)", "A slot, over the default's")
    for name, changes in (CALCULATED | OTHERS).items():
        design_s, slot_s = cost(changes, slots=5)
        timing.row(name, f"{design_s:.1f}", f"{slot_s / cost({})[1]:.1f}")


def pairs():
    default_s, found = min(cost({})[1] for _ in range(3)), []
    each = {name: cost(changes)[1] / default_s for name, changes in CALCULATED.items()}
    for a, b in combinations(CALCULATED, 2):
        ratio = cost(CALCULATED[a] | CALCULATED[b])[1] / default_s
        found.append((ratio, f"{a}; {b}", each[a] * each[b]))
    timing.header("The pairs that cost over 10 times the default", "A slot, over the default's", "Product of the two")
    for ratio, name, product in sorted(found, reverse=True):
        if ratio > 10:
            timing.row(name, f"{ratio:.0f}", f"{product:.0f}")


def wardens():
    """A back-off adds little to a slot, so these runs leave the probe out."""
    default_s = min(cost({})[1] for _ in range(3))
    timing.header("A slot, over the default's", *(f"`{name}`" for name in PROBED))
    for name, changes in ({"Alone": {}} | CALCULATED).items():
        each_s = [cost(changes | {"wardens.strategy": warden}, probe=False)[1] for warden in PROBED]
        timing.row(name, *(f"{slot_s / default_s:.0f}" for slot_s in each_s))


def commands():
    """The same features as users type them, at the default size."""
    timing.header("`netsim run paper --policy rrs`, with", "Seconds", "Longest time with no bar")
    for name, changes in (CALCULATED | OTHERS).items():
        settings = [f"--set={key}={format_value(as_data(value))}" for key, value in changes.items()]
        seconds, _, silent_s = timing.command(["run", "paper", "--policy", "rrs", *settings])
        timing.row(name, f"{seconds:.1f}", f"{silent_s:.1f}")


def large():
    resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30,) * 2)
    with tempfile.TemporaryDirectory() as folder:

        def recording(rows):
            np.save(file := Path(folder, f"{rows}.npy"), np.random.default_rng(0).exponential(size=rows))
            return {"channel.links": [{"between": ["S", "relays"], "fading": {"kind": "recorded", "file": str(file)}}]}

        def flows(count):
            ends = [{"source": [0, 5 * n], "destination": [100, 5 * n]} for n in range(count)]
            return {"flows": ends, "topology.relays": 32}

        def route(hops):
            path = ["S", *(f"R{n}" for n in range(1, hops)), "D"]
            return {"topology.relays": 32, "routing": {"kind": "fixed", "path": path}}

        def queue(size):
            return CALCULATED["A queue"] | {"source.traffic": POISSON | {"rate_hz": 1e5, "queue_messages": size}}

        timing.header("Under a cap of 4 GiB", "Size", "µs a slot", "Ten times the size", "µs a slot")
        for name, usual, changes in (
            ("Flows", 3, flows),
            ("Hops", 3, route),
            ("Interferers", 100, lambda count: {"topology.interferers": count, "interference.power_dbm": -30}),
            ("Messages in a full queue", 1000, queue),
            ("Rows in a recording", 10**6, recording),
        ):
            small, big = (f"{cost(changes(size), 200, 50)[1] * 1e6:.1f}" for size in (usual, 10 * usual))
            timing.row(name, f"{usual:,}", small, f"{10 * usual:,}", big)


if __name__ == "__main__":
    for table in sys.argv[1:] or ("alone", "pairs", "wardens", "commands", "large"):
        globals()[table]()
