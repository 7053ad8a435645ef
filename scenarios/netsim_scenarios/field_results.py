"""The results of `classics`, each simulated by an ordinary sweep and laid beside its closed form."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise, permutations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import optimize, special

import netsim
from netsim.arrays import Array
from netsim.numerics.units import from_db, to_db
from netsim.results.plots import COLOURS, MARKERS, new_axes
from netsim_scenarios import classics
from netsim_scenarios.figures import Sweep

EPSILON, SAMPLES = "covertness.epsilon", "radio.samples"
_CALCULATED_DB, _PROBED_DB, _ROUNDING_DB = 0.1, 0.5, 1e-3
_SIGNAL = "signal over noise at the warden (dB)"
_OVER_JAMMING = "signal over jamming at the warden (dB)"


@dataclass(frozen=True)
class FieldResult:
    title: str
    rows: pd.DataFrame
    axes: Axes
    holds: bool
    evidence: str


def _solve_db(excess: Callable[[float], float]) -> float:
    """The power ratio, in dB, at which a rising function is 0."""
    return float(optimize.brentq(lambda db: excess(10 ** (db / 10)), -80, 40, xtol=1e-7))


def _divergence(snr: float, samples: int) -> float:
    return samples * (math.log1p(snr) - snr / (1 + snr))


def square_root_law_db(epsilon: float, samples: int) -> float:
    """xi = 1 - P(N, t) + P(N, t / (1 + s)), with t = N (1 + s) ln(1 + s) / s and P the regularised gamma function."""

    def gap(s: float) -> float:
        t = samples * (1 + s) * math.log1p(s) / s
        return float(special.gammainc(samples, t) - special.gammainc(samples, t / (1 + s)))

    return _solve_db(lambda s: gap(s) - epsilon)


def finite_blocklength_db(epsilon: float, samples: int) -> float:
    """N (ln(1 + s) - s / (1 + s)) = 2 epsilon^2"""
    return _solve_db(lambda s: _divergence(s, samples) - 2 * epsilon**2)


def noise_uncertainty_db(epsilon: float, doubt_db: float) -> float:
    """s = rho^(2 epsilon - 1) - 1 / rho"""
    rho = 10 ** (doubt_db / 10)
    return 10 * math.log10(rho ** (2 * epsilon - 1) - 1 / rho)


def uninformed_jammer_db(epsilon: float, _: object = None) -> float:
    """s = epsilon J"""
    return 10 * math.log10(epsilon)


def full_duplex_db(epsilon: float, _: object = None) -> float:
    """xi = 1 - r ln(1 + 1 / r), with r = s / J"""
    return _solve_db(lambda r: r * math.log1p(1 / r) - epsilon)


def _gain(scenario: netsim.Scenario, a: Any, b: Any) -> float:
    channel = scenario.channel
    loss_db = channel.reference_loss_db + 10 * channel.path_loss_exponent * math.log10(math.dist(a, b))
    return float(from_db(-loss_db))


def _at_warden(scenario: netsim.Scenario, position: Any, power_dbm: Any) -> Array:
    """In dB over its noise."""
    warden: Any = scenario.topology.wardens
    return np.asarray(power_dbm + to_db(_gain(scenario, position, warden[0]) / scenario.noise_mw("warden")))


def _against_epsilon(
    title: str,
    scenario: netsim.Scenario,
    sweep: Sweep,
    closed_form_db: Callable[[float, Any], float],
    series: tuple[str, str, list[Any]],
    jammer: Any = None,
    probed: bool = False,
) -> FieldResult:
    """`series` is a key, its label and its values; `jammer` a position, if the signal is measured against its jamming."""
    key, label, values = series
    epsilons = [0.07, 0.15, 0.3] if probed else [0.01, 0.02, 0.05, 0.1, 0.2, 0.3]
    rows = sweep(scenario, {key: values, EPSILON: epsilons}, replications=200)
    rows["simulated_db"] = _at_warden(scenario, scenario.topology.source, rows.transmit_power_dbm_hop1)
    if jammer is not None:
        rows["simulated_db"] -= _at_warden(scenario, jammer, *scenario.policy.options["jammers"].values())
    rows["closed_form_db"] = list(map(closed_form_db, rows[EPSILON], rows[key]))

    axes = new_axes("covertness ε", _SIGNAL if jammer is None else _OVER_JAMMING)
    fine = np.geomspace(epsilons[0] / 1.3, epsilons[-1] * 1.3, 60)
    for value, colour, marker in zip(values, COLOURS, MARKERS, strict=False):
        own = rows[rows[key] == value]
        axes.plot(fine, [closed_form_db(epsilon, value) for epsilon in fine], color=colour, linewidth=1)
        axes.plot(own[EPSILON], own.simulated_db, marker, color=colour, fillstyle="none", label=label.format(value))
    axes.set(xscale="log")
    axes.set_xticks(epsilons, list(map(str, epsilons)))
    axes.minorticks_off()
    axes.legend()
    below_db = rows.closed_form_db - rows.simulated_db
    most_db = _PROBED_DB if probed else _CALCULATED_DB
    holds = below_db.between(-_ROUNDING_DB, most_db).all() and rows.covert.all()
    evidence = (
        f"The {'probed' if probed else 'calculated'} power is {below_db.min():z.3f} to {below_db.max():z.3f} dB below the "
        f"closed form at {len(rows)} points; 0 to {most_db} dB is allowed. {rows.covert.eq(True).sum()} are covert."
    )
    return FieldResult(title, rows, axes, bool(holds), evidence)


def square_root_law(scenario: netsim.Scenario, sweep: Sweep) -> FieldResult:
    series = SAMPLES, "N = {:,}", [100, 1000, 10_000]
    return _against_epsilon("The square-root law", scenario, sweep, square_root_law_db, series)


def finite_blocklength(scenario: netsim.Scenario, sweep: Sweep) -> FieldResult:
    series = SAMPLES, "N = {:,}", [10, 100, 1000]
    return _against_epsilon("Finite blocklength", scenario, sweep, finite_blocklength_db, series)


def noise_uncertainty(scenario: netsim.Scenario, sweep: Sweep) -> FieldResult:
    series = "wardens.noise_uncertainty_db", "unsure by {} dB", [1, 3]
    return _against_epsilon("Noise uncertainty", scenario, sweep, noise_uncertainty_db, series, probed=True)


def uninformed_jammer(scenario: netsim.Scenario, sweep: Sweep) -> FieldResult:
    jammers: Any = scenario.topology.jammers
    series = SAMPLES, "N = {:,}", [100, 10_000]
    return _against_epsilon("An uninformed jammer", scenario, sweep, uninformed_jammer_db, series, jammers[0])


def full_duplex(scenario: netsim.Scenario, sweep: Sweep) -> FieldResult:
    series = SAMPLES, "N = {:,}", [scenario.radio.samples]
    destination = scenario.topology.destination
    return _against_epsilon("A full-duplex receiver", scenario, sweep, full_duplex_db, series, destination, probed=True)


def best_route_rate(scenario: netsim.Scenario, most_hops: int) -> float:
    """Over every path: the rate at the common SINR at which its hops' relative entropies add up to 2 epsilon^2."""
    topology: Any = scenario.topology
    allowed, samples = 2 * scenario.covertness.epsilon**2, scenario.radio.samples

    def sinr_db(path: list[Any]) -> float:
        exposures = [_gain(scenario, a, topology.wardens[0]) / _gain(scenario, a, b) for a, b in pairwise(path)]
        return _solve_db(lambda sinr: sum(_divergence(sinr * each, samples) for each in exposures) - allowed)

    routes = (relays for count in range(most_hops) for relays in permutations(topology.relays, count))
    return math.log2(
        1 + 10 ** (max(sinr_db([topology.source, *relays, topology.destination]) for relays in routes) / 10)
    )


def covert_routing(scenario: netsim.Scenario, sweep: Sweep) -> FieldResult:
    rows = sweep(scenario, {"routing.hops": (hops := [1, 2, 3, 4, 5])}, replications=200)
    rows["best_of_all_paths"] = [best_route_rate(scenario, most) for most in hops]
    axes = new_axes("most hops allowed", "covert rate (bit/s/Hz)")
    axes.plot(hops, rows.best_of_all_paths, color=COLOURS[0], linewidth=1, label="the best of all paths")
    axes.plot(hops, rows.covert_rate, "o", color=COLOURS[0], fillstyle="none", label="shortest-path")
    axes.set_xticks(hops)
    axes.legend()
    below_db = to_db(np.asarray((2**rows.best_of_all_paths - 1) / (2**rows.covert_rate - 1), float))
    evidence = f"Its SINR is {below_db.min():z.3f} to {below_db.max():z.3f} dB below the best of all paths."
    holds = ((below_db > -_ROUNDING_DB) & (below_db < _CALCULATED_DB)).all()
    return FieldResult("Covert routing", rows, axes, bool(holds), evidence)


def poisson_field(scenario: netsim.Scenario, sweep: Sweep) -> FieldResult:
    key, powers_dbm = "interference.power_dbm", [-50, -40, -30, -20, -10, 0, 10, 20, 30, 40]
    rows = sweep(scenario, {key: powers_dbm}, replications=2000)
    loud = rows[rows[key] >= 10].covert_rate
    axes = new_axes("each interferer's power (dBm)", "covert rate (bit/s/Hz)")
    axes.axhline(loud.iloc[-1], color=COLOURS[0], linewidth=1, label="a constant")
    half = (rows.covert_rate_high - rows.covert_rate_low) / 2
    axes.errorbar(powers_dbm, rows.covert_rate, half, fmt="o", color=COLOURS[0], fillstyle="none", label="simulated")
    axes.set_ylim(bottom=0)
    axes.legend()
    spread = (loud.max() - loud.min()) / loud.max()
    evidence = f"From 10 to 40 dBm, far above the noise, the covert rate varies by {spread:.2%}; 1% is allowed."
    return FieldResult("A Poisson field of interferers", rows, axes, bool(spread <= 0.01), evidence)


RESULTS: Mapping[str, tuple[Callable[[], netsim.Scenario], Callable[[netsim.Scenario, Sweep], FieldResult]]] = {
    "square-root-law": (classics.square_root_law, square_root_law),
    "finite-blocklength": (classics.finite_blocklength, finite_blocklength),
    "noise-uncertainty": (classics.noise_uncertainty, noise_uncertainty),
    "uninformed-jammer": (classics.uninformed_jammer, uninformed_jammer),
    "full-duplex": (classics.full_duplex, full_duplex),
    "covert-routing": (classics.covert_routing, covert_routing),
    "poisson-field": (classics.poisson_field, poisson_field),
}
