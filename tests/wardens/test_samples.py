"""The samples that a strategy may read, and the warden that uses them."""

import numpy as np
import pytest
from oracles import gain_over_noise, records_of, sampled_error
from scipy import stats

import netsim

WARDENS, JAMMER = np.array([[-30.0, 120], [130, 120]]), [50, 150]
JAMMED = {
    "radio.waveform": "gaussian",
    "topology.relays": [[50, 0], JAMMER],
    "topology.wardens": WARDENS.tolist(),
    "policy": {"kind": "fixed", "forwarder": "R1", "jammers": {"R2": 20}},
}


def heard_in(scenario, replications=300):
    return records_of(scenario, replications=replications, policy="rrs")[0]._judgements[0].heard


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"wardens.colluding": 1},
        {"wardens.colluding": 4, "radio.samples": 3},
        {"wardens.coalitions": [["W1", "W3"]]},
    ],
)
def test_samples_covariance_and_energy_agree(paper, changes):
    heard = heard_in(paper.with_changes({"radio.waveform": "gaussian", **changes}), 50)
    samples, present = heard.samples(), heard.warden >= 0
    assert heard.samples == samples.shape[2] and heard.samples**2 > 0
    assert np.einsum("lww->lw", heard.covariance) == pytest.approx(heard.energy)
    both, scale = present[:, None] & present[..., None], heard.energy.max(axis=1)[:, None, None]
    assert (np.abs(samples @ samples.conj().swapaxes(1, 2) / heard.samples - heard.covariance) / scale)[
        both
    ].max() < 1e-9


def test_samples_are_white_gaussian_and_do_not_depend_on_the_lanes(paper):
    quiet = paper.with_changes(
        {"radio.waveform": "gaussian", "jamming.enabled": False, "source.activity": 0, "radio.samples": 4}
    )
    samples = heard_in(quiet, 3000).samples()
    for part in (samples[:, 0, 0].real, samples[:, 1, 3].imag, (samples[:, 0, 0] + samples[:, 1, 1]).real / 2**0.5):
        assert stats.kstest(part * 2**0.5, "norm").pvalue > 1e-3
    assert heard_in(quiet, range(7, 8)).samples()[0] == pytest.approx(samples[7])


def test_samples_are_refused_where_they_are_not_gaussian(paper):
    with pytest.raises(netsim.PartError, match="gaussian"):
        heard_in(paper).samples()
    with pytest.raises(netsim.InputError, match="gaussian"):
        netsim.run(paper, warden="coherent")


def test_coherent_nulls_a_strong_jammer_as_real_samples_would(paper, few_plans):
    egc, coherent = (
        netsim.run(paper.with_changes(JAMMED), warden=name, design_against="egc", replications=400)
        for name in ("egc", "coherent")
    )
    assert egc.detection_error.hop1 > 0.88 and coherent.detection_error.hop1 < 0.05 and coherent.covert is False
    after = netsim.Simulation(paper.with_changes(JAMMED), warden="coherent", replications=100)
    rng, loudest_mw = np.random.default_rng(0), after.step().power_mw[:, 0].max()

    def normal(*shape):
        return rng.normal(size=(10_000, *shape, 2)).view(complex)[..., 0] / 2**0.5

    g, h = (
        normal(2, 1) * (mw * gain_over_noise(at, WARDENS)[:, None]) ** 0.5
        for at, mw in ((JAMMER, 100), ([0, 0], loudest_mw))
    )
    cover = g * normal(1, 100) + normal(2, 100)
    error, slack = sampled_error(
        *(np.linalg.eigvalsh(x @ x.conj().swapaxes(1, 2))[:, 0] for x in (cover, cover + h * normal(1, 100)))
    )
    assert after.result().covert and 0.9 - 2 * slack <= error <= 0.93


def test_audit_includes_coherent_where_the_waveform_allows_it(paper, quick_probes):
    for waveform, count in (("constant-envelope", 0), ("gaussian", 1)):
        scenario = paper.with_changes({"radio.waveform": waveform, "source.power_dbm": -40, "policy": "max-min"})
        assert [each.warden for each in netsim.audit(scenario, replications=2, slots=2)].count("coherent") == count
