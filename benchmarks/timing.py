"""What the benchmarks share. Import it first: it limits the numerical libraries to one thread."""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
HERE = Path(__file__).parent


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def baseline(script, key, *arguments):
    """One figure from a baseline script, run in a process of its own."""
    command = [sys.executable, HERE / script, *map(str, arguments)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)[key]


def plain_simpy():
    return baseline("plain_simpy.py", "slots_per_s", 15_000)


def plain_numpy():
    return baseline("plain_numpy.py", "slots_per_s", 2_000_000)


def side_by_side(ours, theirs, rounds):
    """Median rates of interleaved runs, and the median of their ratios."""
    pairs = [(ours(), theirs()) for _ in range(rounds)]
    return *map(statistics.median, zip(*pairs, strict=True)), statistics.median(a / b for a, b in pairs)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
