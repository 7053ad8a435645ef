"""Searches for the problems on which the fast budgets are furthest above and below the exact one."""

import sys
from itertools import product

import timing

import numpy as np

from netsim.channel.fading import Nakagami, Rayleigh, Rician
from netsim.channel.radiometer import Radiometer
from netsim.channel.redraw import Redraw
from netsim.detection.budget import choose_budget
from netsim.detection.energy_sum import EnergyModel, GroupSum
from netsim.detection.exact import highest_power
from netsim.numerics.units import to_db

TRIED, KEPT, CHILDREN, GENERATIONS = 300, 8, 8, 12


def error_db(budget, logs, senders):
    """`logs` is (jammers + senders, wardens, problems): log10 of the jamming over the noise's spread, then of the gains."""
    jamming = 10 ** logs[:-senders] / budget.model.radiometer.samples**0.5
    gain = 10 ** logs[-senders:]
    exact = highest_power(GroupSum(budget.model, jamming, gain, gain[0] > 0), budget.epsilon)
    return to_db(budget.limits(jamming, np.stack([gain, gain])).power_mw[0] / exact)


def extremes(model, wardens, senders, epsilon, rng):
    budget = choose_budget(model, np.tile(np.arange(wardens, dtype=np.int32), (wardens, 1)), epsilon)
    start = rng.normal(size=(max(8 // wardens, 2) + senders, wardens, TRIED)) * rng.uniform(0, 2, TRIED)
    start[:-senders] += rng.uniform(-3, 5, TRIED) - 9 * (rng.random(start[:-senders].shape) < rng.random(TRIED))
    for sign in (-1, 1):
        logs = start
        for _ in range(GENERATIONS):
            errors = sign * error_db(budget, logs, senders)
            logs = logs[..., np.argsort(-errors)[:KEPT]].repeat(CHILDREN, axis=-1)
            step = rng.choice([0.05, 0.2, 0.6], KEPT * CHILDREN) * (np.arange(KEPT * CHILDREN) % CHILDREN > 0)
            logs = np.ascontiguousarray(logs + rng.normal(size=logs.shape) * step * (rng.random(logs.shape) < 0.3))
        yield sign * errors.max()


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    fitted, saddlepoint, steady = (0.01, 0.1, 0.25, 0.5), (1e-5, 0.005, 0.07, 0.3), Redraw()
    families = {
        "Rayleigh": ([Rayleigh()], steady, fitted),
        "Rician, 0 to 30 dB": ([Rician(k) for k in (0, 3, 10, 30)], steady, fitted),
        "Nakagami, m = 1.3 and 5": ([Nakagami(m) for m in (1.3, 5)], steady, fitted),
        "Rayleigh and Rician, epsilon below 0.01": ([Rayleigh(), Rician(6)], steady, saddlepoint[:2]),
        "Nakagami, m = 0.5": ([Nakagami(0.5)], steady, saddlepoint),
        "Rayleigh, redraw over 10 dB": ([Rayleigh()], Redraw(10), saddlepoint),
        "Rayleigh, redraw over 40 dB": ([Rayleigh()], Redraw(40), saddlepoint[1:]),
        "Rayleigh, uniform redraw": ([Rayleigh()], Redraw(uniform=True), saddlepoint[1:]),
        "Rician at 12 dB and Nakagami 0.5, redraw over 10 dB": (
            [Rician(12), Nakagami(0.5)],
            Redraw(10),
            saddlepoint[1:],
        ),
    }
    timing.header("Channel", "Wardens in the group", "Flows", "Furthest below (dB)", "Nearest (dB)")
    for name, (fadings, redraw, epsilons) in list(families.items())[int(sys.argv[1]) if sys.argv[1:] else 0 :]:
        for wardens, senders in ((2, 1), (4, 1), (12, 1), (2, 2), (4, 32)):
            models = (
                EnergyModel(Radiometer(samples), fading, redraw) for fading, samples in product(fadings, (10, 100_000))
            )
            found = np.array(
                [list(extremes(model, wardens, senders, epsilon, rng)) for model, epsilon in product(models, epsilons)]
            )
            timing.row(name, wardens, senders, f"{found.min():.3f}", f"{found.max():.3f}")
