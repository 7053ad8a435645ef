"""Searches for the problems on which the fitted budget is furthest above and below the exact one."""

from itertools import product

import timing

import numpy as np

from netsim.channel.fading import Nakagami, Rayleigh, Rician
from netsim.channel.radiometer import Radiometer
from netsim.detection.budget import FittedBudget
from netsim.detection.energy_sum import EnergyModel, GroupSum
from netsim.detection.exact import highest_power
from netsim.numerics.units import to_db

EPSILONS = (0.01, 0.1, 0.25, 0.5)
KEPT, CHILDREN, GENERATIONS = 12, 8, 15


def error_db(budget, logs):
    """`logs` is (jammers + 1, wardens, problems): log10 of the jamming over the noise's spread, then of the gains."""
    jamming, gain = 10 ** logs[:-1] / budget.model.radiometer.samples**0.5, 10 ** logs[-1]
    exact = highest_power(GroupSum(budget.model, jamming, gain, gain > 0), budget.epsilon)
    return to_db(budget.limits(jamming, np.stack([gain, gain])).power_mw[0] / exact)


def extremes(fading, wardens, samples, epsilon, rng):
    whole_group = np.tile(np.arange(wardens, dtype=np.int32), (wardens, 1))
    budget = FittedBudget(EnergyModel(Radiometer(samples), fading), whole_group, epsilon)
    start = rng.normal(size=(max(16 // wardens, 2) + 1, wardens, 600)) * rng.uniform(0, 2, 600)
    start[:-1] += rng.uniform(-3, 3, 600) - 9 * (rng.random(start[:-1].shape) < rng.random(600))
    for sign in (-1, 1):
        logs = start
        for _ in range(GENERATIONS):
            errors = sign * error_db(budget, logs)
            logs = logs[..., np.argsort(-errors)[:KEPT]].repeat(CHILDREN, axis=-1)
            step = rng.choice([0.05, 0.2, 0.6], KEPT * CHILDREN) * (np.arange(KEPT * CHILDREN) % CHILDREN > 0)
            logs = np.ascontiguousarray(logs + rng.normal(size=logs.shape) * step * (rng.random(logs.shape) < 0.3))
        yield sign * errors.max()


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    families = {
        "Rayleigh": [Rayleigh()],
        "Rician, 0 to 30 dB": [Rician(k) for k in (0, 3, 10, 30)],
        "Nakagami, m = 1.3 and 5": [Nakagami(m) for m in (1.3, 5)],
    }
    timing.header("Fading", "Wardens in the group", "Furthest below (dB)", "Nearest (dB)")
    for name, fadings in families.items():
        for wardens in (2, 6):
            cases = product(fadings, (10, 100, 100_000), EPSILONS)
            found = np.array([list(extremes(fading, wardens, *case, rng)) for fading, *case in cases])
            timing.row(name, wardens, f"{found.min():.3f}", f"{found.max():.3f}")
