"""Runs each example, and checks what it claims. A check gets the numbers on each printed line, and the whole text."""

import re
import runpy
import sys
from itertools import pairwise
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"
NUMBER = re.compile(r"(?<![\w.])-?\d[\d,]*\.?\d*(?:e-?\d+)?")


def rising(values):
    return all(a < b for a, b in pairwise(values))


def column(rows, place):
    return [row[place] for row in rows]


def all_covert(text, runs):
    return text.count("covert against") == runs and "not covert" not in text


def audit_design(rows, text):
    assert text.startswith("covert against egc") and "not covert against hop-difference" in text
    assert rows[0][-2] == 0 and rows[2][-2] > 5 and rows[2][-1] < rows[0][-1] / 2


def batteries(rows, text):
    assert rising(column(rows, 1)[::-1]) and rows[-1][2] < rows[0][2]


def beacon(rows, text):
    (without, beside), (power_dbm, power_beside_dbm) = rows
    assert beside > without + 0.05 and power_beside_dbm == power_dbm


def beamforming(rows, text):
    assert rows[1][0] > rows[0][0] and rows[1][1] == rows[0][1] and all_covert(text, 2)


def compare_policies(rows, text):
    assert rows[0][2] < rows[1][1] and rows[1][2] < rows[2][1] and all_covert(text, 3)


def countermeasure(rows, text):
    for steady, redrawn in ((1, 3), (2, 4), (5, 7), (6, 8)):
        assert rows[redrawn][1] > rows[steady][1] and rows[redrawn][3] > rows[steady][3]


def explain_outages(rows, text):
    assert all(row[1] > 0 and row[-1] <= 0 for row in rows[2:4]) and "dB short" in text


def from_a_graph(rows, text):
    assert rows[1][-1] - rows[0][-1] == pytest.approx(120 - (40 + 30 * 1.9542), abs=0.1)  # The spy is 90 m away.


def how_long_a_message_takes(rows, text):
    assert rising(column(rows, 1)) and rising(column(rows, 2)[::-1])
    assert all(f"| {row[1]} | {row[2]} |" in (EXAMPLES.parent / "docs/traffic.md").read_text("utf-8") for row in rows)


def learning_online(rows, text):
    (before, fixed), (_, online) = rows
    assert fixed < 0.8 * before and online > 1.1 * fixed


def own_algorithm(rows, text):
    assert rows[1][0] > 0 and all_covert(text, 2)  # Its full training is a benchmark.


def own_policy(rows, text):
    assert rows[1][0] > rows[0][0] and all_covert(text, 2)


def own_warden(rows, text):
    assert text.startswith("covert against") and "Quietest" in text and rows[-1][1] > 0.1


def patrolling_warden(rows, text):
    by_distance = sorted(rows[:-1], key=lambda row: row[1])
    assert by_distance[0][2] < by_distance[-1][2] - 3 and all_covert(text, 1)


def real_channels(rows, text):
    rates = column(rows, -2)
    assert min(column(rows, -1)) > 0.86 and max(rates[5:]) < rates[0]


def reflecting_surface(rows, text):
    assert rising(column(rows, -1)) and all_covert(text, 2)


def relay_failure(rows, text):
    assert 0 < rows[0][3] < 0.7 * rows[0][1]


def source_jams_too(rows, text):
    assert rows[0][0] > 3 and all_covert(text, 1)


def train_relays(rows, text):
    assert rows[0][1] > 0.97 * rows[0][0]


def traitors(rows, text):
    honest, betrayed, trusted, eight, eight_trusted, _ = column(rows, 0)
    assert betrayed == 0 and trusted > 0.9 * honest and eight_trusted == pytest.approx(eight, rel=0.01)
    assert "not covert" in text.splitlines()[-1] and text.count("not covert") == 1


def warden_distance(rows, text):
    assert rows[-1][1] > 2 * rows[2][1] and rising(column(rows[2:], 2)) and all(row[1] > row[2] for row in rows[2:])


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda script: script.name)
def test_example(script, tmp_path, monkeypatch, capsys, request):
    if script.stem != "own_warden":  # It checks a rate, which a rough probe's cautious back-off would lose.
        request.getfixturevalue("quick_probes")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(script), *(["2048"] if script.stem == "own_algorithm" else [])])
    runpy.run_path(str(script), run_name="__main__")
    print(text := capsys.readouterr().out)
    rows = [[float(number.replace(",", "")) for number in NUMBER.findall(line)] for line in text.splitlines()]
    globals()[script.stem](rows, text)
