"""Wall time and peak memory of the commands, as users call them. Name sections to run only those."""

import os
import shlex
import sys
import tempfile

import timing


def table(*lines):
    """A line may come with a number of repeats, whose median is then given."""
    timing.header("Command", "Seconds", "Peak MiB", "Longest time with no bar")
    for line, repeats in (each if isinstance(each, tuple) else (each, 1) for each in lines):
        seconds, mebibytes, silent_s = sorted(timing.command(shlex.split(line)) for _ in range(repeats))[repeats // 2]
        shown_s = f"{seconds:.2f}" if seconds < 10 else f"{seconds:.0f}"
        timing.row(f"`{line}`", shown_s, f"{mebibytes:.0f}", f"{silent_s:.1f}")


def everyday():
    timing.command(["run", "paper", "--replications", "2"])  # Fills numba's cache.
    table(
        ("--help", 5),
        ("run paper --policy rrs --replications 20 --slots 5", 5),
        ("compare paper", 3),
        "audit paper --policy rrs --warden vote --replications 20",
        "audit paper --plot roc.png",
        "train paper --updates 1000 --out trained",
        "export rlrs",
        "run paper --policy search",
        "reproduce --quick --out quick",
        "reproduce --out figures",
        "reproduce --field --out field",
    )


def traces():
    table(
        "run paper --policy rrs --trace small",
        "run paper --policy rrs --replications 20000 --trace million",
        ("inspect million --replication 12345 --slot 17", 3),
        "inspect million",
        "inspect million --where outage",
        "inspect million --html million.html",
    )


def workers():
    sweep = "sweep paper --policy greedy --vary covertness.epsilon=0.05,0.1,0.2,0.3 --vary source.activity=0.5,1"
    table(f"{sweep} --out one --jobs 1", f"{sweep} --out default", f"{sweep} --out two --jobs 2")


def scale():
    table(
        "run paper --policy rrs --replications 500000 --slots 200",
        "run large --policy rrs --replications 5000 --slots 200",
        "run large --replications 1000",
        "run paper --set topology.relays=1000 --replications 200",
    )


if __name__ == "__main__":
    sections = {section.__name__: section for section in (everyday, traces, workers, scale)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or sections:
            sections[name]()
