"""Runs that were once called covert and were not. Each is judged by a test that is written out here."""

import numpy as np
import pytest
from oracles import gain_over_noise
from scipy.special import logsumexp

import netsim

JAMMERS = [[-15, 95], [115, 90], [110, -95], [-10, -90]]


class Bursts(netsim.Actor):
    remembers = False

    def bid(self, view):
        return np.full(view.lanes, view.number == 0)

    def jam(self, view):
        return np.where(view.public.random("burst").uniform() < 0.005, 0.0, -np.inf)


def test_rare_plans_that_carry_half_of_the_bits(paper):
    scenario = paper.with_changes({"topology.relays": [[50, 0], *JAMMERS], "wardens.strategy": "hop-difference"})
    assert netsim.run(scenario, policy=Bursts(), design_against="egc", replications=20).covert is False
    simulation = netsim.Simulation(scenario, policy=Bursts(), replications=8000)
    slots = [simulation.step() for _ in range(50)]
    burst, active, alarm = (
        np.concatenate([getattr(slot, name) for slot in slots]) for name in ("total_jam_mw", "active", "alarm")
    )
    error = alarm[(burst > 0) & ~active, 1].mean() + 1 - alarm[(burst > 0) & active, 1].mean()
    assert simulation.result().covert and error >= 0.9 - 3 * np.sqrt(1 / (burst > 0).sum())


def test_two_wardens_hear_the_same_symbols(paper, few_plans):
    wardens, jammer, draws, samples = np.array([[-30.0, 120], [130, 120]]), [50, 150], 10_000, 100
    changes = {"radio.waveform": "gaussian", "topology.relays": [[50, 0], jammer], "topology.wardens": wardens.tolist()}
    policy = {"kind": "fixed", "forwarder": "R1", "jammers": {"R2": 20}}
    simulation = netsim.Simulation(paper.with_changes(changes), policy=policy, warden="informed", replications=200)
    loudest_mw, rng = simulation.step().power_mw[:, 0].max(), np.random.default_rng(0)

    def normal(*shape):
        return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / 2**0.5

    g, h = (
        normal(draws, 2) * (mw * gain_over_noise(at, wardens)) ** 0.5
        for at, mw in ((jammer, 100), ([0, 0], loudest_mw))
    )
    jamming, signal = abs(g) ** 2, abs(h) ** 2
    covariance = jamming[:, :, None] * jamming[:, None] + np.eye(2) * (1 + 2 * jamming)[:, None]
    weight = np.linalg.solve(covariance, signal[..., None])[..., 0]
    cover, sent = (
        g[..., None] * normal(draws, 1, samples) + normal(draws, 2, samples),
        h[..., None] * normal(draws, 1, samples),
    )
    silent, sending = (
        ((weight * ((abs(heard) ** 2).mean(axis=2) - 1 - jamming - signal / 2)).sum(axis=1) > 0).mean()
        for heard in (cover, cover + sent)
    )
    assert simulation.result().covert and 0.89 <= silent + 1 - sending <= 0.97


def test_informed_is_not_beaten_under_redrawn_jamming(paper):
    wardens, draws, signal_dbm = np.array([[-30.0, 120], [130, 120], [130, -120], [-30, -120]]), 6000, -8
    changes = {
        "topology.relays": [[50, 0], *JAMMERS],
        "jamming.redraw_range_db": 10,
        "source.max_power_dbm": signal_dbm,
    }
    policy = {"kind": "fixed", "forwarder": "R1", "jammers": {f"R{n}": 0 for n in range(2, 6)}}
    scenario, rng = paper.with_changes({**changes, "radio.sinr_threshold_db": -90}), np.random.default_rng(0)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr("netsim.verdict.assessment.PLANS", 100)
        result = netsim.run(scenario, policy=policy, warden="informed", design_against="egc", replications=10)
    assert result.transmit_power_dbm.hops == pytest.approx([signal_dbm] * 2)

    def faded(senders, dbm):
        mean = 10 ** (dbm / 10) * gain_over_noise(wardens[:, None], senders)
        return mean * rng.exponential(size=(draws, *mean.shape))

    jamming, signals = faded(JAMMERS, 0), [faded([at], signal_dbm)[..., 0] for at in ([0, 0], [50, 0])]
    pair = np.argsort(-sum(s**2 for s in signals) / (1 + np.square(jamming).sum(axis=2)), axis=1)[:, :2]
    jamming = np.take_along_axis(jamming, pair[..., None], axis=1)
    possible, evidence = jamming @ 10 ** -rng.uniform(size=(4, 1024)), np.zeros((2, draws))

    def log_density(energy, power):
        variance = (1 + 2 * power) / 100 + (0.015 * power) ** 2
        return logsumexp(
            (-((energy[..., None] - 1 - power) ** 2) / (2 * variance) - np.log(variance) / 2).sum(axis=1), axis=1
        )

    for signal in (np.take_along_axis(each, pair, axis=1) for each in signals):
        cover = (jamming * 10 ** -rng.uniform(size=(draws, 1, 4))).sum(axis=2)
        for sent in (0, 1):
            energy = rng.noncentral_chisquare(200, 200 * (cover + sent * signal)) / 200
            evidence[sent] += log_density(energy, possible + signal[..., None]) - log_density(energy, possible)
    theirs = (evidence[0] > 0).mean() + (evidence[1] <= 0).mean()
    assert result.design.probe[1].detection_error <= theirs + 3 * np.sqrt(0.5 / draws) and theirs < 0.92


class KeepsState(netsim.WardenStrategy):
    remembers, last = False, None

    def score(self, heard):
        self.last = dict(self.last or {})
        energy, before = heard.energy.sum(axis=1), self.last.get(heard.hop)
        self.last[heard.hop] = energy
        return np.zeros(heard.lanes) if before is None else (energy - before) / (energy + before) ** 0.5


class Remembers(KeepsState):
    remembers = True


def test_a_warden_that_denies_its_state(paper):
    changes = {"topology.relays": [[50, 0], JAMMERS[0]], "topology.wardens": [[-30, 120]], "channel.correlation": 0.999}
    slow = paper.with_changes(changes | {"policy": {"kind": "fixed", "forwarder": "R1", "jammers": {"R2": 0}}})
    size = {"design_against": "egc", "replications": 20, "slots": 10}
    with pytest.raises(netsim.PartError, match="KeepsState says remembers = False"):
        netsim.run(slow, warden=KeepsState(), **size)
    assert netsim.run(slow, warden=Remembers(), **size).design.findings[0].passes is False


@pytest.mark.parametrize("interface", [netsim.run, netsim.audit])
def test_a_policy_that_denies_its_state(interface):
    class Tires(Bursts):
        calls = 0

        def jam(self, view):
            self.calls += 1
            return np.full(view.lanes, 0.0 if self.calls < 30 else -np.inf)

    with pytest.raises(netsim.PartError, match="Tires says remembers = False"):
        interface("paper", policy=Tires(), replications=3)


@pytest.mark.parametrize("has_threshold", [False, True])
def test_a_score_of_the_wrong_sign(has_threshold):
    class Right(netsim.WardenStrategy):
        remembers, sign = False, 1

        def score(self, heard):
            if heard.hop == 1:
                return heard.energy.sum(axis=1)
            return (
                self.sign * np.abs(heard.energy - heard.first_hop.energy).max(axis=1) / heard.energy.max(axis=1) ** 0.5
            )

        def threshold(self, heard):
            return np.full(heard.lanes, self.sign * 0.5) if has_threshold and heard.hop == 2 else None

    class Wrong(Right):
        sign = -1

    right, wrong = (
        netsim.run("paper", policy="rrs", warden=each(), design_against="egc", replications=200)
        for each in (Right, Wrong)
    )
    assert (right.design.reversed_hops, wrong.design.reversed_hops) == ((), (2,))
    assert wrong.covert is False and wrong.detection_error.hop2 == pytest.approx(right.detection_error.hop2)
    assert wrong.design.probe[1].detection_error == pytest.approx(right.design.probe[1].detection_error, abs=0.01)
