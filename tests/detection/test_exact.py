import numpy as np
import pytest
from oracles import fft_detection_error, iq_energy, sampled_error
from scipy import stats

from netsim.channel.radiometer import Radiometer
from netsim.detection import closed_forms
from netsim.detection.exact import detection_error
from netsim.engine.setup import compile_network
from netsim.numerics.keyed import Draws
from netsim.numerics.units import from_db, to_db
from netsim.scenario import Scenario


def test_decibels_away_from_zero():
    assert from_db([10, -10, -np.inf]) == pytest.approx([10, 0.1, 0])
    assert to_db([10, 0.1, 0]) == pytest.approx([10, -10, -np.inf])
    assert to_db(Scenario().noise_mw("relay")) == pytest.approx(-111)


def test_path_loss_is_flat_within_a_metre():
    (law,) = compile_network(Scenario()).path_loss.laws
    assert law.loss_db(np.zeros((3, 3)), np.diag([0.0, 1, 10])) == pytest.approx([40, 40, 70])


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize(("samples", "power"), [(1, 0.0), (1, 3.0), (10, 0.5), (100, 40.0)])
def test_drawn_energies_match_samples_and_the_cdf(samples, power, gaussian):
    lanes, radiometer = np.arange(20_000, dtype=np.uint32), Radiometer(samples, gaussian)
    drawn = radiometer.draw(Draws(0, lanes, lanes).stream("noise")).energy(np.array(power))
    sampled = iq_energy(np.random.default_rng(0), [[power]], samples, len(lanes), np.ones, gaussian)
    assert stats.ks_2samp(drawn, sampled).pvalue > 1e-3
    assert stats.kstest(drawn, lambda energy: radiometer.cdf(energy, power)).pvalue > 1e-3


def test_radiometer_against_marcum_q(data):
    for order, a, b, tail in np.loadtxt(data / "detection/marcumq.txt"):
        assert 1 - Radiometer(order).cdf(b**2 / (2 * order), a**2 / (2 * order)) == pytest.approx(tail, abs=1e-9)


def test_radiometer_against_large_noncentral_chi_squares(data):
    for df, centre, x, cdf, _ in np.loadtxt(data / "detection/ncx2_large.csv", delimiter=",", skiprows=1):
        assert Radiometer(df / 2).cdf(x / df, centre / df) == pytest.approx(cdf, abs=1e-9)


def test_radiometer_against_square_law_tables(data):
    for snr_db, n, p_fa, p_d in np.loadtxt(data / "detection/square_law_pd.csv", delimiter=",", skiprows=1):
        threshold = stats.chi2.isf(p_fa, 2 * n) / (2 * n)
        assert 1 - Radiometer(n).cdf(threshold, from_db(snr_db)) == pytest.approx(p_d, abs=1e-8)


@pytest.mark.parametrize("signal", [[0.1], [1.0], [0.3, 0.05]])
def test_exact_error_matches_iq_samples_for_one_transmitter(signal):
    rng, quiet = np.random.default_rng(1), np.zeros((0, len(signal)))
    sampled, error = sampled_error(iq_energy(rng, quiet, 20, 60_000), iq_energy(rng, [signal], 20, 60_000))
    assert detection_error(quiet, signal, 20) == pytest.approx(sampled, abs=4 * error)


@pytest.mark.parametrize("gaussian", [False, True])
@pytest.mark.parametrize("jamming", [[[5.0, 1.0]], [[2.0, 3.0], [4.0, 0.5], [1.0, 1.0]]])
def test_exact_error_is_no_higher_than_iq_samples_for_several(jamming, gaussian):
    rng, signal = np.random.default_rng(2), [2.0, 1.0]
    energies = (iq_energy(rng, powers, 10, 60_000, gaussian=gaussian) for powers in (jamming, [*jamming, signal]))
    sampled, error = sampled_error(*energies)
    exact = detection_error(jamming, signal, 10, gaussian=gaussian)
    assert sampled - (4 * error if gaussian else 0.04) <= exact <= sampled + 4 * error


def test_exact_error_matches_a_dense_fft():
    rng = np.random.default_rng(3)
    for _ in range(60):
        wardens, samples = rng.integers(1, 4), int(10 ** rng.uniform(1, 5))
        jamming = 10 ** rng.uniform(-3, 2, (rng.integers(0, 5), wardens))
        signal = (jamming.max(initial=0) + samples**-0.5) * 10 ** rng.uniform(-1.3, 1, wardens)
        dense = fft_detection_error(jamming, signal, samples, 2**17)
        assert detection_error(jamming, signal, samples) == pytest.approx(dense, abs=1e-4)


@pytest.mark.parametrize("ratio", [1e-6, 1e-3, 0.1, 30.0])
def test_exact_error_under_one_overwhelming_jammer_has_a_closed_form(ratio):
    gap = ratio ** (1 / (1 - ratio))
    assert 1 - detection_error([[1e14]], [1e14 * ratio], 100) == pytest.approx(gap, rel=5e-4)


def test_error_at_given_thresholds_is_u_shaped():
    curve = detection_error([[3.0]], [2.0], 100, threshold=np.linspace(0, 60, 601))
    assert curve.min() == pytest.approx(detection_error([[3.0]], [2.0], 100), abs=1e-4)
    assert curve[[0, -1]] == pytest.approx(1, abs=1e-4)


def test_the_papers_outage_is_the_special_case_and_matches_samples():
    fade = np.random.default_rng(4).exponential(size=(4, 400_000))
    failed = (5 * fade[0] / (1 + 2 * fade[1]) < 0.5) | (5 * fade[2] / (3 + 2 * fade[3]) < 0.5)
    special_case = closed_forms.paper_outage(0.5, 5, 2, 1, 3)
    assert special_case == pytest.approx(closed_forms.outage(0.5, (5, 5 / 3), ([2], [2 / 3])))
    assert special_case == pytest.approx(failed.mean(), abs=4 * failed.std() / np.sqrt(failed.size))


def test_the_papers_normal_forms_approach_the_radiometer():
    radiometer, threshold = Radiometer(100_000), np.linspace(2.99, 3.03, 9)
    exact = 1 - radiometer.cdf(threshold, 2.0) + radiometer.cdf(threshold, 2.02)
    assert closed_forms.normal_detection_error(threshold, 2.0, 0.02, 100_000) == pytest.approx(exact, abs=2e-3)
