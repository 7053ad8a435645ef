"""Interrupts commands at random moments, by Ctrl-C and by SIGTERM, and resumes them.

Each must stop within 2 s with no traceback, and end with what an unbroken command gives. Arguments: how many
interrupts for each command (50), and then the commands to try (all).
"""

import json
import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import timing

import psutil

import netsim

UPDATES, LIMIT_S = 600, 2.0
SWEEP = "sweep paper --policy greedy --policy rlrs --vary topology.relays=3,4,5,6,7,8 --replications 1000 --out work"


def sweep_table():
    return Path("work/results.csv").read_text()


def traced_run():
    return json.dumps(netsim.read_trace("work").manifest.result)


def trained_weights():
    return json.loads(Path("work/policy.json").read_text())["files"]


def run_line():
    """A run starts again, but what it had traced must open."""
    if Path("work/manifest.json").exists():
        trace = netsim.read_trace("work")
        assert len(trace["slots"]) == len(trace)
    shutil.rmtree("work", ignore_errors=True)
    return "run paper --replications 4000 --trace work"


def training_line():
    if not Path("work/policy.json").exists():
        return f"train paper --out work --updates {UPDATES}"
    manifest = json.loads(Path("work/policy.json").read_text())
    return (
        manifest["updates"] < UPDATES and f"train paper --out work --updates {UPDATES - manifest['updates']} --resume"
    )


COMMANDS = {
    "sweep": (lambda: SWEEP, sweep_table),
    "sweep-on-workers": (lambda: f"{SWEEP} --jobs 2", sweep_table),
    "run": (run_line, traced_run),
    "train": (training_line, trained_weights),
}


def attempt(line, after_s):
    """Seconds from the signal to the end, or None if the command finished first."""
    process = subprocess.Popen(
        [sys.executable, "-m", "netsim", *shlex.split(line)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        errors = process.communicate(timeout=after_s)[1]
        assert process.returncode == 0, errors
        return None
    except subprocess.TimeoutExpired:
        children = psutil.Process(process.pid).children(True)
        number = random.choice([signal.SIGINT, signal.SIGTERM])
        random.choice([os.kill, os.killpg])(process.pid, number)
        sent = time.perf_counter()
        errors = process.communicate()[1]
        stopped_s = time.perf_counter() - sent
    is_clean = not errors or (errors.startswith("Stopped.") and errors.count("\n") == 1)
    assert is_clean and process.returncode in (0, 130, -number, -signal.SIGINT), (
        line,
        after_s,
        number,
        process.returncode,
        errors[:2000],
    )
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, 1)[1]), (
        "a worker is left"
    )
    return stopped_s


def interrupt(next_line, outcome, count):
    attempt(next_line(), None)  # Fills the caches.
    shutil.rmtree("work")
    whole_s = timing.seconds(lambda: attempt(next_line(), None))
    unbroken, stops, compared = outcome(), [], 0
    while len(stops) < count:
        shutil.rmtree("work")
        while line := next_line():
            # The first 50 ms are Python's own start.
            stopped_s = attempt(
                line, random.uniform(0.05, whole_s) if len(stops) < count and random.random() < 0.85 else None
            )
            if stopped_s is None:
                break
            stops.append(stopped_s)
        assert outcome() == unbroken
        compared += 1
    shutil.rmtree("work")
    return stops, compared


if __name__ == "__main__":
    random.seed(0)
    slowest_s = 0
    timing.header("Command", "Interrupts", "Slowest stop (s)", "Resumed to the unbroken result")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[2:] or COMMANDS:
            stops, compared = interrupt(*COMMANDS[name], int(sys.argv[1]) if sys.argv[1:] else 50)
            timing.row(name, len(stops), f"{max(stops):.2f}", f"{compared} of {compared}")
            slowest_s = max(slowest_s, *stops)
    sys.exit(slowest_s > LIMIT_S)
