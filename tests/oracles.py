"""Independent answers, written from the model's equations with none of the product's physics."""

from itertools import combinations
from pathlib import Path

import numpy as np
from scipy import optimize

import netsim

REFERENCE = Path(__file__).parent / "reference"
NOISE_MW = 10 ** (-111 / 10)


def reference(name, changes=None):
    return netsim.load(REFERENCE / f"{name}.toml").with_changes(changes or {})


def records_of(scenario, slots=1, **options):
    simulation = netsim.Simulation(scenario, **options)
    return [simulation.step() for _ in range(slots)]


def gain_over_noise(a, b, exponent=3.0):
    return 1e-4 * np.maximum(np.linalg.norm(np.subtract(a, b), axis=-1), 1) ** -exponent / NOISE_MW


def fft_detection_error(jamming, signal, samples, points=2**15, wardens=None):
    """xi at the best threshold under Rayleigh fading, by one dense damped FFT."""
    jamming, signal, n = np.ravel(jamming), np.ravel(signal), wardens or np.size(signal)
    sigma = np.sqrt((jamming**2).sum() + (n + 2 * jamming.sum()) / samples)
    start, period = n + jamming.sum() - 10 * sigma, 60 * sigma
    s = (14 + 2j * np.pi * np.arange(points // 2 + 1)) / period
    z = s / (1 + s / samples)
    silent = np.exp(s * start - n * samples * np.log(1 + s / samples) - sum(np.log(1 + a * z) for a in jamming))
    gap = np.fft.irfft(silent * (1 - np.prod([1 / (1 + b * z) for b in signal], axis=0)) / s) * points / period
    return 1 - (gap * np.exp(14 * np.arange(points) / points))[: points // 2].max()


def groups_of(wardens, colluding):
    return [list(group) for size in range(1, colluding + 1) for group in combinations(range(wardens), size)]


def best_group_error(jamming, signal, samples, colluding, **options):
    groups = groups_of(len(signal), colluding)
    return min(fft_detection_error(jamming[:, group], signal[group], samples, **options) for group in groups)


def fft_budget_dbm(jamming, gain, samples, colluding, epsilon):
    def miss(dbm):
        return best_group_error(jamming, gain * 10 ** (dbm / 10), samples, colluding) - (1 - epsilon)

    return optimize.brentq(miss, -80, 60, xtol=1e-4)


def iq_energy(rng, mean_powers, samples, trials, fade=None, gaussian=False):
    """Summed energy from I/Q noise and QPSK or Gaussian symbols; `mean_powers` is (transmitters, wardens)."""

    def complex_normal(*shape):
        return (rng.standard_normal(shape, np.float32) + 1j * rng.standard_normal(shape, np.float32)) / 2**0.5

    wardens = np.shape(mean_powers)[1]
    received = complex_normal(trials, wardens, samples)
    for powers in mean_powers:
        channel = complex_normal(trials, wardens, 1) if fade is None else fade((trials, wardens, 1))
        qpsk = np.array([1, 1j, -1, -1j], np.complex64)[rng.integers(4, size=(trials, 1, samples))]
        symbols = complex_normal(trials, 1, samples) if gaussian else qpsk
        received += (np.sqrt(powers)[:, None] * channel).astype(np.complex64) * symbols
    return (np.abs(received) ** 2).mean(axis=2, dtype=float).sum(axis=1)


def sampled_error(silent, sending):
    """xi at the best threshold on two samples of equal size, and its standard error."""
    order = np.argsort(np.concatenate([silent, sending]))
    gap = np.cumsum(np.where(order < len(silent), 1, -1)).max() / len(silent)
    return 1 - gap, np.sqrt(0.5 / len(silent))


def powers_at_wardens(record, lane, exponent=3.0):
    """For one lane: mean jamming (jammers, wardens) and each hop's mean signal (2, wardens), over noise."""
    network, positions = record.network, record.positions_m[lane]
    gain = gain_over_noise(positions[:, None], positions[network.first_warden :], exponent)
    jamming = (record.jam_mw[lane, :, None] * gain[: network.helpers])[record.jam_mw[lane] > 0]
    return jamming, record.power_mw[lane, :, None] * gain[[network.source, record.forwarder[lane]]]


def within(estimate, truth, errors=4.0):
    """Whether an estimate lies within so many standard errors of the truth."""
    half = max(estimate.ci95[1] - estimate.mean, estimate.mean - estimate.ci95[0])
    return abs(estimate.mean - truth) <= errors * half / 1.96


def random_lanes(rng, jammers, wardens, lanes, spread_db=50, senders=1):
    warden_at = rng.uniform(-150, 150, (wardens, lanes, 2))
    gain = gain_over_noise(rng.uniform(-120, 120, (jammers + 2 * senders, 1, lanes, 2)), warden_at)
    power_mw = 10 ** (rng.uniform(20 - spread_db, 20, (jammers, 1, lanes)) / 10)
    return gain[2 * senders :] * power_mw, gain[: 2 * senders].reshape(2, senders, wardens, lanes)


def random_flows(seed, count):
    ends = np.random.default_rng(seed).uniform([[-20, -80], [70, -80]], [[30, 80], [120, 80]], (count, 2, 2))
    return [{"source": source, "destination": destination} for source, destination in ends.round().tolist()]
