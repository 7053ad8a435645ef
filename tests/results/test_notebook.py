"""Results as tables, frames and figures."""

from html.parser import HTMLParser
from pathlib import Path

import nbclient
import nbformat
import pytest
from matplotlib.figure import Figure

import netsim

NAME = "<script>$x$</script>"
SIZE = {"replications": 20, "slots": 4}


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


class Loud(netsim.Actor):
    remembers = False

    def __init__(self, jam_dbm):
        self.jam_dbm = jam_dbm

    def bid(self, view):
        return view.gain_from_source

    def jam(self, view):
        return view.gain_from_source * 0 + self.jam_dbm


def test_everything_shows_as_a_table_in_which_a_name_stays_text(paper, quick_probes):
    scenario = paper.with_changes({"name": NAME})
    result, comparison = netsim.run(scenario, **SIZE), netsim.compare(scenario, ["rrs", "max-min"], **SIZE)
    for shown in (scenario, result, comparison, netsim.audit(scenario, ["egc"], **SIZE)):
        html = Parsed(shown._repr_html_())
        assert "table" in html.tags and "script" not in html.tags and NAME in html.text
    assert "R1" in Parsed(netsim.replay(scenario, 0, 0)._repr_html_()).text
    assert max(map(len, str(result).splitlines())) <= 100 and "covert rate" in str(result) and len(repr(result)) < 150
    frame = comparison.to_frame()
    assert frame.covert_rate_difference[1] == pytest.approx(frame.covert_rate[1] - frame.covert_rate[0])
    assert frame.policy.tolist() == ["rrs", "max-min"] and all(
        frame.map(lambda cell: isinstance(cell, str | int | float)).all()
    )


def test_figures_are_in_words_with_units_on_the_users_axes(paper, tmp_path):
    vary = {"source.max_power_dbm": [-10, 0], "radio.relay_noise_figure_db": [3, 13]}
    sweep = netsim.sweep(paper, vary, policies=[Loud(-20), Loud(0)], out=tmp_path, **SIZE)
    first, second, third = Figure().subplots(1, 3)
    assert sweep.plot(ax=first) is first and first.get_xlabel() == "source maximum power (dBm)"
    assert first.get_legend().get_texts()[3].get_text() == "relay noise figure 13 dB, Loud (jam 0 dBm)"
    assert {path.suffix for path in tmp_path.glob("covert_rate.*")} == {".png", ".pdf", ".svg"}
    assert b"/Type3" not in (tmp_path / "covert_rate.pdf").read_bytes()
    assert (
        len(netsim.audit(paper, ["egc"], **SIZE).plot(ax=second).lines) == 1
        and paper.plot(ax=third).get_xlabel() == "x (m)"
    )
    assert sweep.plot(x="outage", y="rate", ax=Figure().subplots()).get_xlabel() == "outage"  # Still a data frame.


def test_the_example_notebook_runs_and_a_bar_shows_in_it(tmp_path):
    notebook, bars = nbformat.read(Path(__file__).parents[2] / "examples" / "tour.ipynb", 4), []
    slow = (
        "import time\nfrom netsim.progress import progress_bar\nwith progress_bar('work', 1, True):\n    time.sleep(1)"
    )
    notebook.cells.append(nbformat.v4.new_code_cell(slow))

    class Client(nbclient.NotebookClient):
        def process_message(self, message, *rest):
            bars.append("<progress" in message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, *rest)

    Client(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [kind for output in outputs if output.output_type == "execute_result" for kind in output.data]
    assert shown.count("text/html") == 7 and shown.count("image/png") == 2 and any(bars)
    assert not [output for output in outputs if output.output_type == "stream"]


def test_some_rows_of_a_sweep_plot_as_a_sweep_and_some_columns_as_a_frame():
    table = netsim.sweep(
        "paper", {"topology.relays": [2, 3], "covertness.epsilon": [0.05, 0.1]}, replications=5, slots=2
    )
    axes = table[table["covertness.epsilon"] == 0.1].plot()
    assert len(axes.containers) == 1 and axes.get_xlabel() == "relays"
    assert len(table[["rate", "outage"]].plot().lines) == 2


def test_work_that_can_last_opens_a_bar_and_an_error_closes_it(monkeypatch, tmp_path, paper, quick_probes):
    def bars_of(work):
        labels.clear()
        work()
        return set(labels)

    labels = []
    netsim.run(paper, policy="rrs", replications=2, slots=2, trace=tmp_path)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("netsim.progress._paint", lambda state, _: labels.append(state.label))
    trace, voting = netsim.read_trace(tmp_path), paper.with_changes({"wardens.strategy": "vote", "policy": "rrs"})
    assert bars_of(lambda: netsim.replay("queued", 0, 3, policy="rrs")) == {"replaying"}
    assert bars_of(lambda: netsim.RelayVectorEnv(voting, lanes=1)) == {"probing"}
    assert bars_of(lambda: trace["hops"]) == {"reading the trace"}
    next(tmp_path.glob("hops/*")).write_bytes(b"")
    with pytest.raises(netsim.InputError, match="damaged"):
        trace["hops"]
    assert bars_of(lambda: trace["slots"]) == {"reading the trace"}
