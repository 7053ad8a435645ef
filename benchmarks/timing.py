"""What the benchmarks share. Import it first: it limits the numerical libraries to one thread."""

import contextlib
import itertools
import json
import os
import pty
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


def command(arguments, cwd=None, **environment):
    """A fresh `netsim` on a terminal: its seconds, its largest process's MiB, and its longest silence in seconds."""
    screen, terminal = pty.openpty()
    times_s = [time.perf_counter()]
    process = subprocess.Popen(
        [sys.executable, "-m", "netsim", *arguments],
        stdout=terminal,
        stderr=terminal,
        cwd=cwd,
        env=os.environ | {"TERM": "xterm", **environment},
    )
    os.close(terminal)
    with contextlib.suppress(OSError):  # That is how a terminal ends on Linux.
        while os.read(screen, 2**16):
            times_s.append(time.perf_counter())
    _, status, usage = os.wait4(process.pid, 0)
    os.close(screen)
    assert status == 0, arguments
    times_s.append(time.perf_counter())
    return times_s[-1] - times_s[0], usage.ru_maxrss / 1024, max(b - a for a, b in itertools.pairwise(times_s))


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
