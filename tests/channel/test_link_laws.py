"""Path loss as a part, laws for chosen links, and recorded gains."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import gain_over_noise, records_of, reference, within
from scipy import stats

import netsim
from netsim.channel.gain_files import read_power_gains
from netsim.channel.path_loss import AirToGround

DIRECT = {"topology.relays": 0, "policy": "fixed"}


def cubic(a_m, b_m):
    return 40 + 30 * np.log10(np.linalg.norm(a_m - b_m, axis=1).clip(1))


@pytest.mark.parametrize(
    "changes", [{"policy": "greedy"}, {"policy": "rrs", "routing": {"kind": "shortest-path", "hops": 3}}]
)
def test_a_function_of_two_positions_gives_what_the_built_in_law_gives(paper, changes):
    built_in, own = (
        netsim.run(paper.with_changes(changes | law), replications=40) for law in ({}, {"channel.path_loss": cubic})
    )
    assert own.rate.mean == pytest.approx(built_in.rate.mean, rel=1e-6) and own.covert


@pytest.mark.parametrize(
    ("environment", "best_deg"), [("suburban", 20.34), ("urban", 42.44), ("dense-urban", 54.62), ("high-rise", 75.52)]
)
def test_air_to_ground_covers_furthest_at_the_published_angles(environment, best_deg):
    """At a given loss, the ground covered is widest at these elevations (Alzenad and others, 2017)."""
    angle = np.radians(np.arange(1, 89, 0.01))
    at_1_km = 1000 * np.column_stack([np.cos(angle), 0 * angle, np.sin(angle)])
    radius = np.cos(angle) * 10 ** (-AirToGround(environment).loss_db(0 * at_1_km, at_1_km) / 20)
    assert np.degrees(angle[radius.argmax()]) == pytest.approx(best_deg, abs=0.05)


def test_straight_overhead_the_loss_is_that_of_free_space():
    (loss_db,) = AirToGround("suburban", 2.4e9).loss_db(np.zeros((1, 3)), np.array([[0, 0, 100.0]]))
    assert loss_db == pytest.approx(80.05 + 0.1, abs=0.01)


def test_the_flying_relay_moves_and_stays_covert():
    result, records = netsim.run("flying-relay", replications=200), records_of("flying-relay", 26)
    assert result.covert and result.covert_rate.mean > 0 and not result.design.findings
    assert records[25].positions_m[0, 0] == pytest.approx([100, 0, 100])


def test_position_error_needs_a_law_that_falls_with_distance(paper):
    unsure = paper.with_changes(
        {**DIRECT, "wardens.position_error_m": 30, "topology.wardens": [[0, 100]], "topology.source": [0, 0, 40]}
    )
    with pytest.raises(netsim.InputError, match="is_radial"):
        netsim.run(unsure.with_changes({"channel.path_loss": cubic}))

    class Wall(netsim.PathLoss):
        is_radial = True

        def loss_db(self, a_m, b_m):
            return cubic(a_m, b_m) + 20 * ((a_m[:, 0] > -3) != (b_m[:, 0] > -3))

    with pytest.raises(netsim.PartError, match="does not simply rise"):
        netsim.run(unsure.with_changes({"channel.path_loss": Wall()}))
    aloft = unsure.with_changes({"channel.path_loss": "air-to-ground"})
    nearest = aloft.with_changes({"wardens.position_error_m": 0, "topology.wardens": [[0, 70]]})
    assert records_of(aloft)[0].power_mw == pytest.approx(records_of(nearest)[0].power_mw)


@pytest.mark.parametrize(
    ("law", "named"),
    [
        (lambda a, b: 80 + a[:, 2], "swapped"),
        (lambda a, b: 80.0 + 0 * a, "shape"),
        (lambda a, b: cubic(a, b) * np.nan, "NaN"),
        (lambda a, b: -2 * cubic(a, b), "positive"),
    ],
)
def test_a_faulty_path_loss_is_named(paper, law, named):
    with pytest.raises(netsim.PartError, match=named):
        netsim.run(paper.with_changes({**DIRECT, "channel.path_loss": law}), replications=2)


def test_a_beam_has_the_outage_of_its_closed_form_and_costs_no_probe(paper):
    beam = {"between": ["destination", "s"], "fading": {"kind": "nakagami", "m": 4}, "gain_db": 10 * math.log10(4)}
    plain = paper.with_changes({**DIRECT, "radio.sinr_threshold_db": -8})
    result = netsim.run(plain.with_changes({"channel.links": [beam]}))
    snr = 10 ** (result.transmit_power_dbm.hop1 / 10) * gain_over_noise([0, 0], [100, 0])
    assert within(result.outage, stats.gamma(4).cdf(10**-0.8 / snr)) and 0.05 < result.outage.mean < 0.95
    assert not result.design.findings and result.detection_error == netsim.run(plain).detection_error


def test_a_users_law_away_from_the_wardens_costs_no_probe_and_one_towards_them_does(paper, few_plans):
    class Steady(netsim.Fading):
        def sample(self, random):
            return 0.5 + random.uniform()

    def run(between):
        return netsim.run(paper.with_changes({**DIRECT, "channel.links": [{"between": between, "fading": Steady()}]}))

    away, towards = run(["S", "D"]), run(["S", "W1"])
    assert not away.design.findings and towards.design.findings and towards.covert
    assert 0.9 - np.ptp(towards.detection_error.hop1_ci95) <= towards.detection_error.hop1 <= 0.93


def test_later_entries_go_first_and_the_trace_shows_each_link(paper, tmp_path):
    links = [
        {"between": ["relays", "wardens"], "gain_db": -10, "fading": "none"},
        {"between": ["R1", "W2"], "gain_db": -3},
        {"between": ["S", "wardens"], "path_loss": {"kind": "log-distance", "exponent": 2}},
    ]
    scenario = paper.with_changes(
        {"topology.relays": [[50, 0]], "policy": "fixed", "covertness.measure": "kl", "channel.links": links}
    )
    view = netsim.replay(scenario, 0, 0)
    rows, at = view["links"].set_index(["transmitter", "receiver"]), view["positions"].set_index("node")[["x_m", "y_m"]]
    for (a, b), extra_db, exponent in (
        (("R1", "W1"), -10, 3),
        (("R1", "W2"), -3, 3),
        (("S", "W3"), 0, 2),
        (("R1", "D"), 0, 3),
    ):
        assert rows.mean_gain_db[a, b] == pytest.approx(
            extra_db - 40 - 10 * exponent * math.log10(math.dist(at.loc[a], at.loc[b]))
        )
        assert (rows.fading_db[a, b] == 0) == bool(extra_db)


def test_links_in_a_file_on_the_command_line_and_in_a_sweep(cli):
    Path("lab").mkdir()
    Path("lab/gains.csv").write_text("gain\n0.5\n1.5\n")
    Path("lab/s.toml").write_text(
        'policy = "fixed"\n[topology]\nrelays = 0\n[[channel.links]]\nbetween = ["S", "D"]\ngain_db = 3\n'
        'fading = {kind = "recorded", file = "gains.csv"}\n'
    )
    rate = cli("run", "lab/s.toml", "--json").json["rate"]["mean"]
    Path("shown.toml").write_text(cli("show", "lab/s.toml").out)
    assert cli("new", "copy.toml", "--from", "lab/s.toml").code == 0
    assert {cli("run", name, "--json").json["rate"]["mean"] for name in ("shown.toml", "copy.toml")} == {rate}
    sweep = ("sweep", "lab/s.toml", "--vary", "channel.links.0.gain_db=3,9", "--out", "out", "--json")
    low, high = cli(*sweep).json
    assert low["rate"] == pytest.approx(rate) and high["rate"] > rate
    Path("lab/gains.csv").write_text("gain\n0.1\n1.9\n")
    assert "different sweep" in cli(*sweep).err


@pytest.mark.parametrize(
    ("links", "named"),
    [
        ([{"between": ["S", "X"], "gain_db": 1}], "no node 'X'"),
        ([{"between": ["S"], "gain_db": 1}], "two names"),
        ([{"between": ["S", "D"]}], "give these links"),
        ([{"between": ["S", "D"], "fading": "rice"}], "rician"),
    ],
)
def test_a_faulty_entry_is_named(paper, links, named):
    with pytest.raises(netsim.InputError, match=named):
        netsim.run(paper.with_changes({**DIRECT, "channel.links": links}))


def recorded(path, **options):
    return {"channel.fading": {"kind": "recorded", "file": path, **options}}


def test_recorded_rayleigh_gains_give_the_results_of_rayleigh(tmp_path, few_plans):
    np.save(tmp_path / "h.npy", 1e-4 * np.random.default_rng(0).normal(size=100_000).view(complex))
    measured, model = (netsim.run(reference("one-jammer", changes)) for changes in (recorded(tmp_path / "h.npy"), {}))
    assert measured.covert and measured.detection_error.hop1_ci95[1] >= 0.9
    assert -0.8 < measured.transmit_power_dbm.hop1 - model.transmit_power_dbm.hop1 < 0.1


@pytest.mark.parametrize("measure", ["detection-error", "kl"])
def test_rare_peaks_in_a_recording_do_not_break_the_verdict(tmp_path, few_plans, measure):
    np.save(tmp_path / "g.npy", np.r_[np.ones(7), 100.0])
    changes = {**recorded(tmp_path / "g.npy"), "covertness.measure": measure}
    result = netsim.run(reference("no-jammer", changes), warden="informed")
    assert result.covert and result.detection_error.hop1_ci95[1] >= 0.9


def test_each_link_follows_the_recording_from_a_row_of_its_own(paper, tmp_path):
    np.save(tmp_path / "g.npy", np.arange(1.0, 10))
    link = {"between": ["S", "D"], "fading": {"kind": "recorded", "file": tmp_path / "g.npy"}}
    records = records_of(paper.with_changes({**DIRECT, "channel.links": [link]}), 12, replications=90)
    rows = np.rint([r.sinr[:, 0] / r.power_mw[:, 0] / gain_over_noise([0, 0], [100, 0]) * 5 for r in records])
    assert (np.diff(rows, axis=0) % 9 == 1).all() and set(rows[0]) == set(range(1, 10))
    with pytest.raises(netsim.InputError, match="own course in time"):
        netsim.run(paper.with_changes({**DIRECT, "channel.links": [link], "channel.correlation": 0.5}))


@pytest.mark.parametrize(
    "text",
    [
        "0.25\n1\n4\n",
        "Corridor run 3\n\nGain\n0.25\n\n1\n4",
        "time;Gain\r\n0;0,25\r\n1;1\r\n2;4\r\n;\r\n",
        "gain,note\n0.25,door open\n1,a\n4,b\n",
        ",gain\n0,0.25\n1,1\n2,4\n",
        "# amplitude\n0.5\n1\n2\n",
        "t (s)\tgain_dB\n0\t-86.0206\n1\t-80\n2\t-73.9794\n",
        "time,path_loss_dB\n0,86.0206\n1,80\n2,73.9794\n",
        "magnitude_squared\n0.25\n1\n4\n",
        "Real,Imag\n0.3,0.4\n0,-1\n-2,0\n",
        " (0.3+0.4j)\n (0-1j)\n (-2+0j)\n",
        "0.3 + 0.4i\n0 - 1i\n-2 + 0i\n",
    ],
)
def test_gains_as_people_save_them(tmp_path, text):
    (tmp_path / "g.csv").write_text(text)
    gains = read_power_gains(tmp_path / "g.csv", None, None)
    assert gains / gains[1] == pytest.approx([0.25, 1, 4], rel=1e-4)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("-3\n1\n", "unit"),
        ("0,25\n1,5\n", "comma"),
        ("0.1,0.2\n0.3,0.4\n", "2 columns"),
        ("gain\n1\nn/a\n2\n", "line 3"),
        ("1\nnan\n", "not finite"),
        ("#DIV/0!\n1\n2\n", "line 1"),
        ("time,gain\n0,\n1,\n", "line 2"),
        ("", "no numbers"),
        ("0\n0\n", "every gain"),
    ],
)
def test_gains_that_could_be_read_two_ways_are_refused(tmp_path, text, named):
    (tmp_path / "g.csv").write_text(text)
    with pytest.raises(netsim.InputError, match=named):
        read_power_gains(tmp_path / "g.csv", None, None)


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "g.npy", np.array([{}, {}], object))
    with pytest.raises(netsim.InputError, match="numbers"):
        read_power_gains(tmp_path / "g.npy", None, None)


@given(st.text('0123456789.,;-+eij \t\n#"dB', max_size=40))
def test_any_text_gives_gains_or_an_input_error(tmp_path, text):
    (tmp_path / "g.csv").write_text(text)
    try:
        gains = read_power_gains(tmp_path / "g.csv", None, None)
    except netsim.InputError:
        return
    assert gains.max() == 1 and gains.min() >= 0


def test_training_varies_only_what_such_a_channel_leaves_open(tmp_path):
    assert netsim.train("flying-relay", tmp_path, updates=1, varied=True).updates == 1
