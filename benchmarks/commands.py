"""Wall time and peak memory of the commands, as users call them. Name sections to run only those."""

import os
import shlex
import subprocess
import sys
import tempfile
import time

import timing

import netsim

SMALL = {"replications": 20, "slots": 5}


def command(line, repeats=1):
    """The median seconds and the peak MiB of a fresh process."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "netsim", *shlex.split(line)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, line
        runs.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return sorted(runs)[repeats // 2]


def table(*lines):
    timing.header("Command", "Seconds", "Peak MiB", "Target")
    for line, target, *repeats in lines:
        seconds, mebibytes = command(line, *repeats)
        timing.row(f"`{line}`", f"{seconds:.2f}" if seconds < 10 else f"{seconds:.0f}", f"{mebibytes:.0f}", target)


def everyday():
    command("run paper --replications 2")  # Fills numba's cache.
    table(
        ("--help", "0.3 s", 5),
        ("run paper --policy rrs --replications 20 --slots 5", "1.5 s", 5),
        ("compare paper", "30 s", 3),
        ("audit paper --policy rrs --warden vote --replications 20", ""),
        ("audit paper", "90 s"),
        ("train paper --updates 1000 --out trained", ""),
        ("export rlrs", ""),
        ("reproduce --quick --out quick", "45 s"),
        ("reproduce --out figures", "300 s"),
        ("reproduce --field --out field", "no longer"),
    )


def traces():
    table(
        ("run paper --policy rrs --trace small", ""),
        ("run paper --policy rrs --replications 20000 --trace million", "flat memory"),
        ("inspect million --replication 12345 --slot 17", "2 s", 3),
        ("inspect million", ""),
        ("inspect million --where outage", ""),
        ("inspect million --html million.html", ""),
    )


def workers():
    sweep = "sweep paper --policy search --vary covertness.epsilon=0.05,0.1,0.2,0.3 --vary source.activity=0.5,1"
    table((f"{sweep} --out one", ""), (f"{sweep} --out two --jobs 2", "1.7 times as fast"))


def scale():
    table(
        ("run paper --policy rrs --replications 500000 --slots 200", "1 GiB"),
        ("run large --policy rrs --replications 5000 --slots 200", ""),
        ("run large --replications 1000", ""),
        ("run paper --set topology.relays=1000 --replications 200", "runs"),
    )


def hundred_million():
    table(("run large --policy rrs --replications 500000 --slots 200", "1 GiB"))


def parts():
    """From Python, once imports and compiling are done: a tiny run, and one of the default size."""
    from netsim.registry.entry_points import registered  # Late: a child's peak memory starts at its parent's.

    timing.header("Part", "100 slots (s)", "100,000 slots (s)")
    cases = [{"policy": name} for name in registered("policies")]
    cases += [{"policy": "rrs", "warden": name} for name in registered("wardens") if name != "coherent"]
    netsim.run("paper", warden="learned", design_against="egc", **SMALL)
    for case in cases:
        times = (
            timing.seconds(lambda size=size, case=case: netsim.run("paper", **case, **size)) for size in (SMALL, {})
        )
        timing.row(" against ".join(f"`{name}`" for name in case.values()), *(f"{seconds:.2f}" for seconds in times))


if __name__ == "__main__":
    sections = {section.__name__: section for section in (everyday, traces, workers, scale, parts, hundred_million)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or list(sections)[:-1]:
            sections[name]()
