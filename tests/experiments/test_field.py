from pathlib import Path

import pytest

from netsim_scenarios import field_results, reproduce


@pytest.mark.parametrize(
    ("form", "setting", "known_db"),
    [
        ("square_root_law_db", 100, -15.94),
        ("square_root_law_db", 10_000, -25.99),
        ("finite_blocklength_db", 100, -16.93),
        ("noise_uncertainty_db", 3, -11.29),
        ("uninformed_jammer_db", None, -10),
        ("full_duplex_db", None, -15.58),
    ],
)
def test_the_closed_forms_give_their_known_values(form, setting, known_db):
    assert getattr(field_results, form)(0.1, setting) == pytest.approx(known_db, abs=0.006)


def test_every_result_of_the_field_holds_and_a_wrong_form_does_not(cli, monkeypatch):
    report = cli("reproduce", "--field", "--out", "field").out
    assert report.count(": holds.") == 7 and len(list(Path("field").glob("*.png"))) == 7
    right = field_results.square_root_law_db
    monkeypatch.setattr(field_results, "square_root_law_db", lambda *setting: right(*setting) - 0.02)
    monkeypatch.setattr(reproduce, "RESULTS", dict([*field_results.RESULTS.items()][:2]))
    assert cli("reproduce", "--field", "--out", "field").out.count("DOES NOT HOLD") == 1
