"""The paper's Figures 2 to 6, each an ordinary sweep with a plot and the paper's claims. Copy one to start your own.

`sweep` is `netsim.sweep` with the sizes, the folder and the workers filled in.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

import netsim
from netsim.detection.energy_sum import GroupSum
from netsim.detection.exact import error_at_thresholds
from netsim.experiments.sweeps.plot import draw_lines
from netsim.results.columns import METRICS
from netsim.results.plots import COLOURS, new_axes
from netsim_scenarios.claims import Finding, check, dips, falls, is_flat, peaks, rises

Sweep = Callable[..., pd.DataFrame]
POLICIES = ["rlrs", "rrs"]
RELAYS, EPSILON = "topology.relays", "covertness.epsilon"


@dataclass(frozen=True)
class Figure:
    title: str
    rows: pd.DataFrame
    axes: Axes
    findings: list[Finding]


def _plot(rows: pd.DataFrame, x: str, x_label: str, metric: str, *series: str, joined: bool = True) -> Axes:
    axes = new_axes(x_label, METRICS[metric], wide=True)
    draw_lines(axes, rows, x, metric, series, joined)
    return axes


def _exact_law(scenario: netsim.Scenario) -> GroupSum:
    """The summed energy of the wardens that egc engages on hop 1."""
    record = netsim.Simulation(scenario).step()
    group = record._conduct.fusion.everyone(1)
    engaged = group.engaged[:, 0]
    signal = group.mean_signal(1, record.power_mw.T)[0][engaged]
    return GroupSum(record.network.energy_model, group.mean_jamming(1)[:, engaged], signal, signal >= 0)


def fig2(base: netsim.Scenario, sweep: Sweep) -> Figure:
    power = "source.power_dbm"
    threshold = "wardens.strategy.threshold"
    metric = "detection_error_hop1"
    plan = {"kind": "fixed", "forwarder": "R1", "jammers": {"R2": 0.0, "R3": 0.0}}
    scenario = base.with_changes({RELAYS: [[50, 0], [-10, 60], [-10, -60]], "policy": plan, "wardens.strategy": "egc"})
    laws = {dbm: _exact_law(scenario.with_changes({power: dbm})) for dbm in (0, 5, 10)}
    reach = float(laws[10].mean[0] + 4 * (laws[10].sigma[0] + laws[10].gain[0]))
    levels = [float(f"{level:.3g}") for level in reach * np.linspace(0, 1, 17) ** 1.5]
    rows = sweep(scenario, {power: list(laws), threshold: levels})
    rows["exact"] = np.concatenate([error_at_thresholds(law, levels) for law in laws.values()])

    axes = _plot(rows, threshold, "threshold (units of noise power)", metric, power, joined=False)
    fine = np.linspace(0, reach, 400)
    for law, colour in zip(laws.values(), COLOURS, strict=False):
        axes.plot(fine, error_at_thresholds(law, fine), color=colour, linewidth=1)
    best = rows.sort_values(metric).drop_duplicates(power).sort_values(power)
    findings = [
        check(
            "The detection error is U-shaped in the threshold.",
            rows,
            metric,
            dips,
            threshold,
            [power],
            "The signal is too faint there to show.",
        ),
        check(
            "Its minimum is lower at higher source power.",
            best,
            metric,
            falls,
            power,
            (),
            "The minima lie too near 0 or 1 to differ.",
        ),
    ]
    return Figure("Detection error against the threshold (lines: exact)", rows, axes, findings)


def fig3(base: netsim.Scenario, sweep: Sweep) -> Figure:
    rows = sweep(base, {RELAYS: [2, 4, 6, 8, 12, 16], EPSILON: [0.05, 0.1, 0.2]}, policies=POLICIES)
    learned, random = (rows[rows.policy == policy] for policy in POLICIES)
    findings = [
        check(
            "With rlrs the rate rises with the relays.",
            learned,
            "covert_rate",
            rises,
            RELAYS,
            [EPSILON],
            "No choice of relay helps when all are in outage.",
        ),
        check(
            "With rrs it is flat.",
            random,
            "covert_rate",
            is_flat,
            RELAYS,
            [EPSILON],
            "It is flat only while all helpers are placed alike; a small gap can be chance.",
        ),
    ]
    axes = _plot(rows, RELAYS, "relays", "covert_rate", "policy", EPSILON)
    return Figure("Covert rate against the number of relays", rows, axes, findings)


def fig4(base: netsim.Scenario, sweep: Sweep) -> Figure:
    cap = "source.max_power_dbm"
    rows = sweep(base, {cap: [-40, -35, -30, -25, -20, -15, -10, 0, 10, 20], RELAYS: [4, 8, 16]}, policies=POLICIES)
    learned, random = (rows[(rows.policy == policy) & (rows[cap] >= -30)] for policy in POLICIES)
    findings = [
        check(
            "Outage falls with the source's power cap.",
            rows,
            "outage",
            falls,
            cap,
            ["policy", RELAYS],
            "Above the covert budget, the cap no longer sets the power.",
        ),
        check(
            "With rlrs, more relays lower it (from a cap of -30 dBm).",
            learned,
            "outage",
            falls,
            RELAYS,
            [cap],
            "At too low a power no relay is in reach.",
        ),
        check(
            "With rrs they do not (from the same cap).",
            random,
            "outage",
            is_flat,
            RELAYS,
            [cap],
            "It is flat only while all helpers are placed alike; a small gap can be chance.",
        ),
    ]
    axes = _plot(rows, cap, "cap on the source and the forwarder (dBm)", "outage", "policy", RELAYS)
    return Figure("Outage against source power", rows, axes, findings)


def fig5(base: netsim.Scenario, sweep: Sweep) -> Figure:
    power, noise = "jamming.power_dbm", "radio.relay_noise_figure_db"
    scenario = base.with_changes({"source.max_power_dbm": -10})
    rows = sweep(scenario, {power: list(range(-40, 21, 5)), noise: [3, 13, 23]}, policies=POLICIES)
    best = rows.sort_values("covert_rate", ascending=False).drop_duplicates(["policy", noise]).sort_values(noise)
    no_peak = "Jamming pays only while the budget is under the source's cap and the receivers' own noise outweighs it."
    findings = [
        *(
            check(
                f"With {policy} the rate rises to a peak with jamming power, and falls.",
                own,
                "covert_rate",
                peaks,
                power,
                [noise],
                no_peak,
            )
            for policy, own in rows.groupby("policy")
        ),
        check(
            "Its peak is lower with more noise at the relay.",
            best,
            "covert_rate",
            falls,
            noise,
            ["policy"],
            "Noise matters only where it is not swamped by jamming.",
        ),
    ]
    axes = _plot(rows, power, "power of each jammer (dBm)", "covert_rate", "policy", noise)
    axes.set_yscale("log")
    return Figure("Covert rate against jamming power (source capped at -10 dBm)", rows, axes, findings)


def fig6(base: netsim.Scenario, sweep: Sweep) -> Figure:
    jamming = "jamming.enabled"
    rows = sweep(base, {EPSILON: [0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5], jamming: [True, False]}, policies=POLICIES)
    findings = [
        check(
            "The rate rises with epsilon.",
            rows,
            "covert_rate",
            rises,
            EPSILON,
            ["policy", jamming],
            "Once the cap binds, a looser promise buys nothing.",
        ),
        check(
            "rlrs is above rrs.",
            rows,
            "covert_rate",
            falls,
            "policy",
            [EPSILON, jamming],
            "Where nearly all slots are in outage, the two cannot be told apart.",
        ),
        *(
            check(
                f"With {policy}, jamming is above no jamming.",
                own,
                "covert_rate",
                falls,
                jamming,
                [EPSILON],
                "A jammer also drowns the receivers, which can cost more than the budget gains.",
            )
            for policy, own in rows.groupby("policy")
        ),
    ]
    axes = _plot(rows, EPSILON, "covertness ε", "covert_rate", "policy", jamming)
    return Figure("Covert rate against ε", rows, axes, findings)


FIGURES = {2: fig2, 3: fig3, 4: fig4, 5: fig5, 6: fig6}
