from pathlib import Path

import numpy as np
import pytest
from oracles import iq_energy, powers_at_wardens, records_of, reference, sampled_error
from probes import FEW_PLANS, shrink_probes
from scipy import stats

import netsim
from netsim.channel.radiometer import Radiometer
from netsim.detection.energy_sum import EnergyModel
from netsim.detection.exact import detection_error
from netsim.detection.likelihood import known_fading_llr, unknown_fading_llr
from netsim.detection.many_slots import many_slots_gap
from netsim.registry.entry_points import registered
from netsim.testing import check_policy, check_warden

FOUR = "four-jammers-pairs"


class PlainSum(netsim.WardenStrategy):
    def score(self, heard):
        return (heard.energy * heard.engaged).sum(axis=1)


class Loudest(netsim.WardenStrategy):
    def score(self, heard):
        return (heard.energy / heard.mean_energy_h0).max(axis=1)


@pytest.fixture(scope="module")
def audited():
    with pytest.MonkeyPatch.context() as monkeypatch:
        shrink_probes(monkeypatch, FEW_PLANS)
        results = netsim.audit(
            reference(FOUR),
            [*(name for name in registered("wardens") if name != "coherent"), Loudest()],
            replications=2000,
            slots=100,
        )
    return {result.warden: result for result in results}


@pytest.mark.xdist_group("audit")
class TestAudit:
    def test_one_design_and_the_same_slots_give_every_warden_the_same_rate(self, audited):
        assert len(audited) == 11 and len({result.rate for result in audited.values()}) == 1

    def test_likelihood_is_never_beaten_on_hop_1(self, audited):
        best = audited["likelihood"].detection_error.hops[0]
        for name, result in audited.items():
            assert name == "informed" or result.detection_error.hop1 >= best.mean - np.ptp(best.ci95), name

    def test_our_wardens_reach_the_known_figures(self, audited):
        assert audited["likelihood"].detection_error.hop1 <= 0.864 + 0.01
        assert audited["hop-difference"].detection_error.hop2 <= 0.06 + 0.01
        assert audited["informed"].detection_error.hop1 <= 0.011 + 0.01
        assert audited["learned"].detection_error.hop1 <= 0.88 and audited["learned"].detection_error.hop2 <= 0.1
        assert audited["adaptive"].detection_error.hop2 <= 0.3

    def test_those_that_see_through_the_design_are_not_called_covert(self, audited):
        for name in ("likelihood", "hop-difference", "informed", "learned", "adaptive"):
            assert (audited[name].covert, audited[name].covert_rate.mean) == (False, 0)

    def test_after_the_back_off_each_is_held_to_the_promise(self, audited):
        for name, result in audited.items():
            after = result.backed_off
            assert after.covert, name
            assert all(error.mean >= 0.9 - np.ptp(error.ci95) for error in after.detection_error.hops), name
            lowered_db = np.subtract(result.transmit_power_dbm.hops, after.transmit_power_dbm.hops).mean()
            assert lowered_db == pytest.approx(after.backoff_db, abs=0.4), name

    def test_it_ends_with_the_best_rate_against_all(self, audited):
        final, least = audited["egc"].against_all, min(result.backed_off.rate.mean for result in audited.values())
        assert final.covert and set(final.design.scope) == set(audited) - {"egc"}
        assert 0.8 * least <= final.covert_rate.mean <= least

    def test_learned_is_as_strong_as_hop_difference(self, audited):
        for learned, taught in zip(
            *(audited[name].detection_error.hops for name in ("learned", "hop-difference")), strict=True
        ):
            assert learned.mean <= taught.mean + np.ptp(taught.ci95) / 2
        assert audited["learned"].backed_off.backoff_db >= audited["hop-difference"].backed_off.backoff_db - 0.5


def test_hop_difference_under_gaussian_signals():
    result = netsim.run(reference(FOUR, {"radio.waveform": "gaussian"}), warden="hop-difference", design_against="egc")
    assert result.detection_error.hop2 <= 0.61


@pytest.mark.parametrize(("message_slots", "known"), [(10, 0.68), (100, 0.19)])
def test_one_warden_adds_up_a_message(message_slots, known):
    scenario = reference(
        FOUR, {"source.message_slots": message_slots, "wardens.colluding": 1, "wardens.strategy": None}
    )
    result = netsim.run(scenario, design_against="egc", replications=10_000)
    assert (
        result.verdict == f"not covert against accumulating, for each hop of a whole message of {message_slots} slots"
    )
    assert result.detection_error.hops[0].ci95[0] <= known + 0.01


def test_the_square_root_law(few_plans):
    scenarios = (reference("no-jammer", {"source.message_slots": slots}) for slots in (1, 10, 100, 1000))
    results = [netsim.run(scenario, warden="accumulating", replications=200) for scenario in scenarios]
    assert np.diff([result.transmit_power_dbm.hop1 for result in results[1:]]) == pytest.approx(-5, abs=0.7)
    assert all(result.covert for result in results)


def test_activity_is_drawn_once_a_message(paper):
    scenario = paper.with_changes({"source.message_slots": 3})
    active = np.array([r.active for r in records_of(scenario, 6, policy="rrs", warden="egc", replications=200)])
    assert (active[:3] == active[0]).all() and (active[3:] == active[3]).all() and (active[0] != active[3]).any()


@pytest.mark.parametrize("policy", ["rrs", "rlrs"])
def test_a_plain_sum_probes_like_egc(paper, policy):
    own = netsim.run(paper, policy=policy, warden=PlainSum(), design_against="egc")
    built_in = netsim.run(paper, policy=policy)
    assert own.rate == built_in.rate
    assert own.design.probe[0].detection_error == pytest.approx(built_in.detection_error.hop1, abs=0.01)
    assert own.detection_error.hop1 == pytest.approx(built_in.detection_error.hop1, abs=0.01)


@pytest.mark.parametrize("warden", ["egc", PlainSum(), "likelihood", "adaptive"])
@pytest.mark.parametrize("share", [0.1, 0.005])
def test_bits_in_a_few_exposed_slots_are_not_covert(warden, share):
    class Bursts(netsim.Actor):
        remembers = False

        def bid(self, view):
            return np.full(view.lanes, view.number == 0)

        def jam(self, view):
            return np.where(view.public.random("burst").uniform() < share, -np.inf, 20.0)

    result = netsim.run(reference(FOUR, {"source.power_dbm": -10}), policy=Bursts(), warden=warden)
    assert result.detection_error.hop1 > 0.9  # The mean over all slots hides it.
    assert result.covert is False


def test_memory_earns_no_milder_probe(paper):
    class Change(netsim.WardenStrategy):
        drift, calls = 0.0, 0

        def score(self, heard):
            self.calls += 1
            return np.abs(heard.energy - (heard.first_hop or heard).energy).max(axis=1) + self.drift * self.calls

    class Counting(Change):
        drift = 1e-9

    runs = (
        netsim.run(paper, policy="greedy", warden=each(), design_against="egc", replications=9)
        for each in (Change, Counting)
    )
    plain, counting = (run.design.probe[1] for run in runs)
    assert plain.detection_error < 0.5 and counting.detection_error <= plain.ci95[1]


def test_noise_is_never_fitted_into_a_detector(quick_probes):
    class Noise(netsim.WardenStrategy):
        remembers = False

        def score(self, heard):
            return (heard.energy[:, 0] * 1e6) % 1

    runs = [
        netsim.run(reference("no-jammer"), warden=Noise(), design_against="egc", replications=1, slots=40, seed=seed)
        for seed in range(100)
    ]
    errors = [run.detection_error.hop1 for run in runs]
    assert np.mean(errors) == pytest.approx(1, abs=3.5 * stats.sem(errors))
    assert 0.95 < np.mean([run.design.probe[0].detection_error for run in runs]) <= 1  # It errs on the wardens' side.


def test_a_measurement_overrules_the_calculation(monkeypatch):
    monkeypatch.setattr("netsim.detection.budget.FittedBudget._margin_db", lambda *_: -3.0)
    result = netsim.run(reference("no-jammer"))
    assert (result.exposed_slots, result.covert, result.covert_rate.mean) == (0, False, 0)


def test_switching_relays_voids_a_probe(paper):
    simulation = netsim.Simulation(paper, policy="max-min", warden="selection", replications=5)
    assert simulation.run(2).covert
    simulation.switch_off("R1")
    assert simulation.run(2).covert is None


@pytest.mark.parametrize("samples", [1, 10, 1000])
@pytest.mark.parametrize("jamming", [[], [300.0], [3.0, 1.0, 0.2]])
def test_the_likelihood_ratio_is_a_ratio_of_densities(samples, jamming):
    rng, signal, lanes = np.random.default_rng(0), 0.3 * (sum(jamming) + samples**-0.5), 200_000
    power = rng.exponential(size=(lanes, len(jamming))) @ jamming + rng.exponential(signal, lanes)
    energy = rng.noncentral_chisquare(2 * samples, 2 * samples * power) / (2 * samples)
    problem = np.array(jamming).reshape(-1, 1).repeat(lanes, axis=1), np.full((1, lanes), signal)
    llr = unknown_fading_llr(EnergyModel(Radiometer(samples)), *problem, energy)
    exact = 1 - detection_error(np.reshape(jamming, (-1, 1)), [signal], samples)
    # Under sending, this mean is the total variation distance.
    assert np.maximum(1 - np.exp(-llr), 0).mean() == pytest.approx(exact, rel=0.02)


@pytest.mark.parametrize(
    ("jamming", "signal", "slots"), [([], 0.005, 20), ([5000.0], 1.5, 300), ([300.0, 100.0], 8, 20)]
)
def test_the_gap_over_many_slots_is_that_of_summed_ratios(jamming, signal, slots):
    rng, lanes, model = np.random.default_rng(0), 600_000, EnergyModel(Radiometer(100))
    power = rng.exponential(size=(lanes, len(jamming))) @ jamming + rng.exponential(signal, lanes)
    problem = np.array(jamming).reshape(-1, 1).repeat(lanes, axis=1), np.full((1, lanes), float(signal))
    summed = (
        unknown_fading_llr(model, *problem, rng.noncentral_chisquare(200, 200 * power) / 200)
        .reshape(-1, slots)
        .sum(axis=1)
    )
    sampled = np.maximum(1 - np.exp(-summed), 0)
    (found,) = many_slots_gap(model, np.reshape(jamming, (-1, 1, 1)), np.array([[[signal]]], float), slots)
    assert found == pytest.approx(sampled.mean(), abs=3 * stats.sem(sampled) + 0.015 * found)


@pytest.mark.parametrize("samples", [10, 1000])
def test_the_informed_ratio_matches_scipy(samples):
    energy, law = 3 + np.linspace(-3, 3, 9) * (5 / samples) ** 0.5, stats.ncx2
    exact = [law.logpdf(2 * samples * energy, 2 * samples, 2 * samples * power) for power in (2.3, 2.0)]
    found = known_fading_llr(Radiometer(samples), np.array(2.0), np.array(0.3), energy)
    assert found == pytest.approx(exact[0] - exact[1], abs=0.01)


@pytest.mark.parametrize("waveform", ["constant-envelope", "gaussian"])
def test_the_budget_rests_on_the_range_of_a_redraw(waveform):
    changes = {
        "jamming.redraw_range_db": 15,
        "radio.waveform": waveform,
        "radio.hop_duration_s": 2e-5,
        "radio.max_power_dbm": 40,
    }
    scenario = reference("one-jammer", changes)
    (record,) = records_of(scenario, replications=500)
    assert np.ptp(record.power_mw, axis=0).max() == 0 < np.ptp(record.total_jam_mw)  # The draw is not given away.
    (jamming,), (signal, _) = powers_at_wardens(record, 0)
    rng, trials = np.random.default_rng(0), 150_000

    def energy(powers):
        scales = iter([10 ** rng.uniform(-1.5, 0, (trials, 1, 1)), 1])

        def fade(shape):
            return np.sqrt(next(scales) * rng.exponential(size=shape))

        return iq_energy(rng, powers, 20, trials, fade, waveform == "gaussian")

    sampled, error = sampled_error(energy([jamming]), energy([jamming, signal]))
    assert 0.9 - 3 * error <= sampled <= 0.92
    assert detection_error([jamming], signal, 20) > detection_error([jamming * 0.28], signal, 20) > 0.92  # At its mean.


def test_a_redraw_blunts_the_strongest_wardens():
    scenario = reference(FOUR, {"jamming.redraw_range_db": 10})
    difference, informed = (
        netsim.run(scenario, warden=w, design_against="egc") for w in ("hop-difference", "informed")
    )
    assert difference.detection_error.hop2 > 0.8 and informed.detection_error.hop1 > 0.6


def test_votes_are_k_of_n():
    seen = {}
    for k in ("or", "and", "majority", 2):
        scenario = reference("four-jammers-all-collude", {"wardens.strategy": {"kind": "vote", "k": k}})
        seen[k] = records_of(scenario, replications=500, design_against="egc")[0].alarm
    for looser, stricter in (("or", 2), (2, "majority"), ("majority", "and")):
        assert (seen[looser] >= seen[stricter]).all() and (seen[looser] > seen[stricter]).any()


def test_a_strategy_hears_only_wardens_that_may_collude(paper):
    scenario = paper.with_changes({"wardens.coalitions": [["W1", "W3"]]})
    for warden in ("selection", "informed"):
        (record,) = records_of(scenario, policy="rrs", warden=warden, design_against="egc", replications=300)
        groups = {frozenset(row) - {-1} for row in record._judgements[1].heard.warden.tolist()}
        assert groups == {frozenset({0, 2}), frozenset({1}), frozenset({3})}

    class Everyone(Loudest):
        def choose_group(self, outlook):
            return np.tile([0, 1], (outlook.lanes, 1))

    with pytest.raises(netsim.PartError, match="may collude"):
        netsim.run(scenario, policy="rrs", warden=Everyone())


@pytest.mark.parametrize("warden", registered("wardens"))
def test_built_in_wardens_pass_the_check(warden):
    gaussian = {"radio.waveform": "gaussian"} if warden == "coherent" else {}
    assert check_warden(warden, netsim.load("paper").with_changes(gaussian)) is None


@pytest.mark.parametrize("policy", registered("policies"))
def test_built_in_policies_pass_the_check(policy):
    assert check_policy(policy) is None


class Counting:
    remembers, calls = False, 0

    def count(self, view):
        self.calls += 1
        return np.full(view.lanes, float(self.calls))


@pytest.mark.parametrize(
    ("score", "named"),
    [
        (lambda self, heard: heard.energy, "shape"),
        (lambda self, heard: np.random.default_rng().random(heard.lanes), "other values"),
        (lambda self, heard: heard.energy.sum(axis=1) / heard.energy.max(), "mixes lanes"),
        (Counting.count, "earlier slots"),
        (lambda self, heard: -heard.energy.sum(axis=1), "more suspicious"),
        (lambda self, heard: heard.faded_signal.sum(axis=1), "do not know the fading"),
    ],
)
def test_the_warden_check_names_each_fault(score, named):
    with pytest.raises(netsim.PartError, match=named):
        check_warden(type("Faulty", (Counting, netsim.WardenStrategy), {"score": score})())


@pytest.mark.parametrize(
    ("methods", "named"),
    [
        ({"bid": Counting.count}, "earlier slots"),
        ({"bid": lambda self, view: view.gain_from_source, "jam": lambda self, view: view.slot > 0}, "expected dBm"),
    ],
)
def test_the_policy_check_names_each_fault(methods, named):
    with pytest.raises(netsim.PartError, match=named):
        check_policy(type("Faulty", (Counting, netsim.Actor), methods)())


def test_audit_and_back_off_on_the_command_line(cli, few_plans):
    Path("mine.py").write_text(
        "import netsim\nclass Mine(netsim.WardenStrategy):\n def score(s, h): return h.energy.sum(1)"
    )
    wardens = ("--warden", "mine.py:Mine", "--warden", "informed", "--policy", "rrs", "--replications", 100)
    mine, informed = cli("audit", "paper", *wardens, "--plot", "roc.png", "--json").json
    assert (mine["warden"], informed["covert"], informed["backed_off"]["covert"]) == ("mine.py:Mine", False, True)
    assert "already exists" in cli("audit", "paper", *wardens, "--plot", "roc.png").err
    shown = cli("run", "paper", *wardens[2:]).out
    assert "before the back-off" in shown and "Stronger wardens" not in shown
    assert informed["against_all"]["covert"] and informed["against_all"]["designed_against"] == "informed+mine.py:Mine"
    for command in ("run", "compare"):
        assert "--design-against all" in cli(command, "paper", *wardens[4:]).out


def test_a_third_partys_entry_point_is_found(tmp_path, monkeypatch):
    (tmp_path / "theirs.py").write_text("from netsim.wardens.selection import Selection as Theirs")
    (info := tmp_path / "theirs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[netsim.wardens]\ntheirs = theirs:Theirs\n")
    monkeypatch.syspath_prepend(tmp_path)
    registered.cache_clear()
    try:
        assert netsim.run("paper", policy="rrs", warden="theirs", replications=5).warden == "theirs"
    finally:
        registered.cache_clear()
