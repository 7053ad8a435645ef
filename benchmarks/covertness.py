"""What real covertness costs: in time, and with `threats` as the argument, in rate."""

import sys
from functools import partial

import timing

import netsim
from netsim.engine.setup import Setup
from netsim.results.tables import with_interval
from netsim.running.job import Extent
from netsim.running.split import measure
from netsim.running.workers import Workers
from netsim.verdict.designer import designed

PAPER = netsim.load("paper")
CHANGES = {
    "`jamming.redraw_range_db = 10`": {"jamming.redraw_range_db": 10},
    '`jamming.redraw = "uniform"`': {"jamming.redraw": "uniform"},
    '`covertness.measure = "kl"`': {"covertness.measure": "kl"},
    "`covertness.epsilon = 0.005`": {"covertness.epsilon": 0.005},
    "Nakagami, m = 0.5": {"channel.fading": {"kind": "nakagami", "m": 0.5}},
}
BLIND = ["hop-difference", "learned", "adaptive", "likelihood", "vote", "weighted", "selection"]
THREATS = {
    "`egc`": {},
    "Any of ours that does not know the fading": {"covertness.design_against": BLIND},
    "One that does (`informed`)": {"wardens.strategy": "informed"},
    "Any test at all (`kl`)": {"covertness.measure": "kl"},
}


def cost_ratio(ours, default, rounds=5):
    ours(), default()
    return timing.side_by_side(lambda: timing.seconds(ours), lambda: timing.seconds(default), rounds)


def runner(changes, **options):
    return lambda: netsim.run(PAPER.with_changes(changes), jobs=1, **options)


def times():
    timing.header("Change to `paper`", "`rrs`", "`rlrs`")
    for name, changes in CHANGES.items():
        sizes = {"policy": "rrs", "replications": 10_000}, {"policy": "rlrs", "replications": 4000}
        timing.row(name, *(f"{cost_ratio(runner(changes, **size), runner({}, **size))[2]:.1f}" for size in sizes))
    timing.header("Policy", "Slots", "Messages of 1,000 (s)", "Of 1, against `likelihood` (s)", "Ratio")
    for policy, replications in (("rrs", 1), ("rrs", 100), ("rlrs", 100)):
        size = {"policy": policy, "replications": replications, "slots": 1000}
        long = runner({"source.message_slots": 1000}, **size)
        short = runner({}, warden="likelihood", **size)
        timing.row(f"`{policy}`", f"{replications * 1000:,}", *(f"{each:.1f}" for each in cost_ratio(long, short, 3)))

    timing.header("`coherent` on Gaussian signals, with its design made", "Share of `egc`'s speed")
    for policy, replications in (("rrs", 10_000), ("rlrs", 4000)):
        scenario = PAPER.with_changes({"policy": policy, "radio.waveform": "gaussian"})
        coherent, egc = (
            partial(
                measure,
                designed(Setup.of(scenario.with_changes({"wardens.strategy": name})), 50, 0),
                Extent(range(replications), 50, 0),
                Workers(1),
            )
            for name in ("coherent", "egc")
        )
        timing.row(f"`{policy}`", f"{1 / cost_ratio(coherent, egc)[2]:.2f}")


def threats():
    policies = "rrs", "max-min", "greedy", "rlrs"
    timing.header("Covert against", *(f"`{policy}`" for policy in policies))
    for name, changes in THREATS.items():
        results = netsim.compare(PAPER.with_changes(changes), policies)
        timing.row(
            name, *(with_interval(result.covert_rate) + " (not covert)" * (not result.covert) for result in results)
        )


if __name__ == "__main__":
    threats() if sys.argv[1:] == ["threats"] else times()
