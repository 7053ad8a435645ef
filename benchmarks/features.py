"""What each feature costs: alone, in pairs, and at ten times its usual size. Name some tables, or none for all."""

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
from netsim.verdict.designer import designed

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


def cost(changes, replications=REPLICATIONS, slots=1):
    """Seconds before the first slot, on all cores; and then for each slot, on one."""
    start = time.perf_counter()
    setup = designed(Setup.of(PAPER.with_changes(changes)), 50, 0)
    design_s = time.perf_counter() - start
    measure(setup, Extent(range(2), 1, 0), Workers(1))
    while (
        run_s := timing.seconds(partial(measure, setup, Extent(range(replications), slots, 0), Workers(1)))
    ) < ENOUGH_S:
        slots *= 4
    return design_s, run_s / (replications * slots)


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
    for table in sys.argv[1:] or ("alone", "pairs", "large"):
        globals()[table]()
