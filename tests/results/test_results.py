import numpy as np
import pytest
from oracles import reference
from scipy import stats

import netsim
from netsim.verdict.contradiction import contradicts


@pytest.mark.parametrize(("scenario", "replications", "slots"), [("paper", 40, 20), (reference("no-jammer"), 1, 800)])
def test_intervals_cover_the_truth_95_times_in_100(scenario, replications, slots):
    truth = netsim.run(scenario, policy="max-min", replications=40_000, slots=20, seed=999)
    runs = [netsim.run(scenario, policy="max-min", replications=replications, slots=slots, seed=s) for s in range(300)]
    for name in ("rate", "outage"):
        intervals = np.array([getattr(run, name).ci95 for run in runs])
        mean = getattr(truth, name).mean
        assert ((intervals[:, 0] <= mean) & (mean <= intervals[:, 1])).mean() == pytest.approx(0.95, abs=0.045)


def test_one_random_layout_has_no_interval(paper):
    result = netsim.run(paper, policy="max-min", replications=1, slots=5000)
    assert result.rate.mean > 0 and result.rate.ci95 is None and "one random layout" in result.notes[0]


def test_a_quantity_with_no_data_is_missing(paper):
    always, never = (
        netsim.run(paper.with_changes({"source.activity": a}), policy="rrs", replications=9) for a in (1, 0)
    )
    assert always.detection_error.hop1_false_alarm is always.detection_error.hop1 is None
    assert always.detection_error.hop1_missed_detection > 0
    assert never.rate.mean is never.outage.mean is never.throughput_bps.mean is None


def test_an_event_never_seen_still_has_an_interval():
    outage = netsim.run(reference("one-jammer-fixed-power"), replications=1, slots=100).outage
    assert outage.mean == 0 and outage.ci95[1] > 0.03


def test_throughput_and_jamming_power():
    result = netsim.run(reference("one-jammer"), replications=3, slots=100)
    assert result.throughput_bps.mean == pytest.approx(result.covert_rate.mean * 5e5)
    assert result.jamming_power_mw.mean == pytest.approx(10)


def test_paired_differences_are_tighter_than_unpaired_ones(paper):
    greedy, learned, again = netsim.compare(paper, ["greedy", "rlrs", "greedy"], replications=300, slots=20)
    difference = learned.covert_rate_difference
    assert difference.mean == pytest.approx(learned.covert_rate.mean - greedy.covert_rate.mean)
    assert np.ptp(difference.ci95) < np.hypot(np.ptp(greedy.covert_rate.ci95), np.ptp(learned.covert_rate.ci95)) * 0.8
    assert again.covert_rate_difference == netsim.Estimate(0, (0, 0))


def test_the_contradiction_test_is_the_binomial_one_at_equal_counts():
    critical = stats.binom.ppf(1e-4, 20_000, 0.45)
    assert contradicts(5000, 10_000, critical - 5002, 10_000, 0.9)
    assert not contradicts(5000, 10_000, critical - 4998, 10_000, 0.9)
    assert not contradicts(0, 3, 0, 3, 0.9)


def test_a_comparison_tells_policies_of_one_name_apart():
    jamming = [{"kind": "fixed", "jammers": {"R2": dbm}} for dbm in (0.0, 10.0)]
    results = netsim.compare("paper", [jamming[0], "rrs", jamming[1]], replications=4, slots=2)
    assert [result.policy for result in results] == ["fixed #1", "rrs", "fixed #2"]
    results = netsim.compare("paper", [{"kind": "search", "forwarders": 1}, "search"], replications=2, slots=1)
    assert [result.policy for result in results] == ["search {forwarders = 1}", "search"]


BEACON = {"kind": "beacon", "power_dbm": 0, "on_s": 1e-4, "off_s": 1e-4}


@pytest.mark.parametrize(
    ("changes", "mend", "said"),
    [
        ({"topology.interferers": 2}, {"interference.power_dbm": 0}, "interferers are silent"),
        ({"topology.interferers": 2, "processes.I1": BEACON}, {"processes.I2": BEACON}, "silent: I2."),
        ({"trust.threshold": 0.5}, {"trust.enabled": True}, "trust.threshold has no effect"),
        ({"insiders.chance": 0.5}, {"insiders.drop": ["R1"]}, "insiders.chance has no effect"),
        ({"radio.self_interference_db": -90}, {"jamming.full_duplex": True}, "self_interference_db has no effect"),
        ({"topology.warden_area": [[0, 9], [90, 99]]}, {"topology.wardens": 2}, "warden_area has no effect"),
        (
            {"channel.links": [{"between": ["W1", "W2"], "gain_db": 3}]},
            {"channel.links.0.between": ["W1", "S"]},
            "between wardens",
        ),
        ({"processes.jammers": BEACON}, {"topology.jammers": 1}, "processes names jammers"),
        ({"channel.links": [{"between": ["S", "jammers"], "gain_db": 3}]}, {"topology.jammers": 1}, "names jammers"),
    ],
)
def test_a_setting_without_effect_is_noted(paper, changes, mend, said):
    def notes(changes):
        return " ".join(netsim.run(paper.with_changes(changes), policy="rrs", replications=2, slots=1).notes)

    assert said in notes(changes) and not notes(changes | mend)
