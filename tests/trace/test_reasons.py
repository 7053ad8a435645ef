"""Whose reading a score rests on, and whether the signal caused an alarm."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import netsim
from netsim.trace.wording import decibels, told_apart

SIZE = {"replications": 3, "slots": 12, "policy": "greedy"}


@pytest.mark.parametrize(
    ("warden", "changes"), [("hop-difference", {}), ("informed", {}), ("accumulating", {"source.message_slots": 4})]
)
def test_the_silent_score_is_the_score_of_an_idle_twin(paper, tmp_path, quick_probes, warden, changes):
    scenario = paper.with_changes({"source.power_dbm": 0, **changes})
    for activity in (0, 1):
        netsim.run(
            scenario.with_changes({"source.activity": activity}), warden=warden, trace=tmp_path / str(activity), **SIZE
        )
    idle, busy = (netsim.read_trace(tmp_path / name)["hops"] for name in "01")
    assert busy.score_if_silent.tolist() == pytest.approx(idle.score.tolist()) and not np.allclose(
        busy.score, idle.score
    )


def test_the_story_names_the_wardens_whose_readings_make_the_score(paper, tmp_path, quick_probes):
    netsim.run(paper, warden="hop-difference", design_against="egc", trace=tmp_path / "h", **SIZE)
    trace = netsim.read_trace(tmp_path / "h")
    first = trace["wardens"].query("hop == 1")
    assert first.query("scored").groupby(["replication", "slot"]).energy.sum().tolist() == pytest.approx(
        trace["hops"].query("hop == 1").score.tolist(), rel=1e-6
    )
    assert (first.listening & ~first.scored).any()
    for view in trace.views(trace.find("hop = 1 and alarm")):
        assert (
            f"on hop 1 the score of {'+'.join(view['wardens'].query('hop == 1 and scored').warden)},"
            in view.explanation
        )

    netsim.run(paper, warden="selection", design_against="egc", trace=tmp_path / "s", **SIZE)
    wardens = netsim.read_trace(tmp_path / "s")["wardens"].query("listening").eval("ratio = energy / mean_energy_h0")
    assert (
        wardens.scored == (wardens.ratio == wardens.groupby(["replication", "slot", "hop"]).ratio.transform("max"))
    ).all()


def test_a_strategy_that_keeps_state_is_not_disturbed_by_a_trace(paper, tmp_path, quick_probes):
    plain, traced = (
        netsim.run(paper, warden="adaptive", design_against="egc", trace=folder, **SIZE) for folder in (None, tmp_path)
    )
    assert plain.detection_error == traced.detection_error


@given(value=st.floats(-1e6, 1e6), step=st.floats(1e-12, 1e-2))
def test_numbers_that_differ_look_different(value, step):
    low, high = map(float, told_apart(value, value + step))
    assert (low < high) == (value < value + step) and float(decibels(step)) > 0
