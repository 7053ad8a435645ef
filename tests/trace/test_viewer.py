"""What the page names and draws, in real browsers, against the trace's own tables."""

from itertools import combinations

import pytest
from browsers import chromium, chromium_runner, firefox_runner
from playwright.sync_api import expect
from probes import ROUGH, shrink_probes

import netsim
from netsim.registry.entry_points import registered
from netsim.trace.html import write_html

pytestmark = pytest.mark.xdist_group("viewer")
NAME = "</script><b>[red]$x$"
BEACON = {"kind": "beacon", "power_dbm": 0, "on_s": 1e-4, "off_s": 3e-4}
CASES = {
    **{name: {"wardens.strategy": name, "covertness.design_against": "egc"} for name in registered("wardens")},
    "learned": {"wardens.strategy": {"kind": "learned", "updates": 20}, "covertness.design_against": "egc"},
    "coherent": {"wardens.strategy": "coherent", "radio.waveform": "gaussian", "source.power_dbm": 0},
    "accumulating": {"source.message_slots": 3, "source.power_dbm": -5},
    "direct": {"routing": "direct", "jamming.full_duplex": True, "jamming.redraw_range_db": 10},
    "fixed": {"routing": {"kind": "fixed", "path": ["S", "R1", "R2", "D"]}, "policy": "rlrs"},
    "shortest-path": {
        "routing": {"kind": "shortest-path", "hops": 3},
        "topology.interferers": 2,
        "processes.I1": BEACON,
    },
    "flows": {"flows": netsim.load("two-flows").flows, "policy": "rlrs", "control.rounds": 2},
    "drop": {"insiders.drop": ["R1", "R2", "R3"], "trust.enabled": True, "policy": "rrs"},
    "lie": {"insiders.lie": ["R1"], "trust.enabled": True},
    "silent": {"insiders.silent": ["R1", "R2", "R3"], "policy": "rlrs"},
}
READ_EVERY_SLOT = """
const errors = [], slots = [], all = (query) => [...document.querySelectorAll(query)];
window.addEventListener("error", (event) => errors.push(event.message));
const scrubber = document.getElementById("scrubber");
for (let index = 0; index <= scrubber.max; index++) {
  scrubber.value = index;
  scrubber.dispatchEvent(new Event("input"));
  slots.push({
    explanation: all("#explanation")[0].textContent,
    phases: all("#phases dd").map((each) => each.textContent),
    nodes: Object.fromEntries(all("#map [data-name]").map((at) => [at.dataset.name, [at.dataset.look, at.textContent]])),
    links: all("#map [data-sender]").map((each) => [each.dataset.sender, each.dataset.receiver, each.dataset.fate]),
    scores: all("#scores p").map((each) => each.textContent),
    outcomes: all("[id^=outcome-]").map((each) => each.textContent),
  });
}
return { errors, slots };
"""


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder, traces = tmp_path_factory.mktemp("pages"), {}
    with pytest.MonkeyPatch.context() as patch:
        shrink_probes(patch, ROUGH)
        for name, changes in CASES.items():
            netsim.run(
                netsim.load("paper").with_changes({"policy": "greedy", **changes}),
                replications=1,
                slots=24,
                trace=folder / name,
            )
            write_html(trace := netsim.read_trace(folder / name), folder / f"{name}.html")
            traces[folder / f"{name}.html"] = trace.views(trace.find())
    return traces


def check_slot(view, shown):
    rows, looks = view.rows, {name: look for name, (look, _) in shown["nodes"].items()}
    assert shown["explanation"] == view.explanation and shown["phases"] == [text for _, text in view.phases]
    fates = [
        [hop["sender"], hop["receiver"], "decoded" if hop["decoded"] else "lost" if hop["sent"] else "silent"]
        for hop in rows["hops"]
    ]
    assert sorted(shown["links"]) == sorted(fates)
    for name, (_, words) in shown["nodes"].items():  # Exactly the powers that were sent.
        sent = [f"{row['power_dbm']:z.1f}" for row in rows["transmissions"] if row["transmitter"] == name]
        assert all(level in words for level in sent) and ("dBm" in words) == bool(sent)

    hops = list({hop["hop"]: hop for hop in rows["hops"]}.values())
    alarms = [hop["hop"] for hop in hops if hop["alarm"] and view.summary["judged"]]
    raised = {row["warden"] for row in rows["wardens"] if row["scored"] and row["hop"] in alarms}
    assert {name for name, look in looks.items() if look == "alarm"} == raised
    assert [outcome.startswith("alarm") for outcome in shown["outcomes"]] == [hop["hop"] in alarms for hop in hops]
    for hop, words, outcome in zip(hops, shown["scores"], shown["outcomes"], strict=True):
        score, threshold = (float(part.split()[-1]) for part in words.split(", ")[-2:])
        assert (score, threshold) == pytest.approx((hop["score"], hop["threshold"]), rel=1e-3) and (
            score > threshold
        ) == hop["alarm"]
        assert ("caused" in outcome) == (hop["hop"] in alarms and hop["score_if_silent"] <= hop["threshold"])

    traitors = {row["relay"] for row in rows["relays"] if row["lied"] or row["sent_jam_dbm"] < row["planned_jam_dbm"]}
    traitors |= {view.summary["forwarder"]} if view.summary["dropped"] else set()
    assert {name for name, look in looks.items() if look == "traitor"} == traitors
    shut_out = {row["relay"]: row["blamed_for"] for row in rows["relays"] if row["role"] == "off"}
    assert {name for name, look in looks.items() if look == "shut-out"} == shut_out.keys()
    assert all(why and f"shut out for {why}" in shown["nodes"][name][1] for name, why in shut_out.items())
    return set(looks.values())


@pytest.mark.xdist_group("pages")
@pytest.mark.parametrize("name", ["chromium", "firefox"])
def test_the_page_equals_the_trace_for_every_warden_routing_and_traitor(pages, name, request):
    looks = set()
    # One process can start Playwright only once at a time, so Chromium is the one that the other tests use.
    with chromium_runner(request.getfixturevalue("browser")) if name == "chromium" else firefox_runner() as run:
        for path, views in pages.items():
            read = run(path, READ_EVERY_SLOT)
            assert not read["errors"]
            for view, shown in zip(views, read["slots"], strict=True):
                looks |= check_slot(view, shown)
    assert looks >= {"alarm", "binding", "traitor", "shut-out", "jammer", "other", "sender", "waiting"}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def opened(browser, cli, tmp_path):
    """Traces a scenario, and opens its page."""
    problems = []

    def open_page(scenario, size=(1280, 800), **options):
        netsim.run(scenario, trace="t", **options)
        assert cli("inspect", "t", "--html", "v.html").code == 0
        page = browser.new_page(offline=True, viewport=dict(zip(("width", "height"), size, strict=True)))
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))
        page.goto((tmp_path / "v.html").as_uri())
        page.wait_for_selector("#map path")
        return page, netsim.read_trace("t")

    yield open_page
    assert not problems


def test_finding_ones_way_through_a_thousand_slots(opened, paper, tmp_path):
    page, trace = opened(paper.with_changes({"name": NAME}), replications=20)
    url, outages = page.url.partition("#")[0], trace.where("outage")[["replication", "slot"]].to_numpy().tolist()

    def shows(replication, slot):
        expect(page.locator("#link")).to_have_text(f"Replication {replication}, slot {slot}")
        expect(page).to_have_url(f"{url}#replication={replication}&slot={slot}")

    expect(page.locator("h1")).to_have_text(NAME)
    expect(page.locator("#verdict")).to_contain_text("was covert against egc")
    assert (tmp_path / "v.html").stat().st_size < 2e6 and page.evaluate(
        "byId('key').getBoundingClientRect().bottom"
    ) <= 800
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    shows(0, 1)
    page.keyboard.press("End")
    page.locator("#previous-outage").click()
    page.keyboard.press("Shift+O")
    shows(*outages[-2])
    page.locator("#next-outage").click()
    assert page.evaluate("document.activeElement.id") == "next-outage"
    page.go_back()
    shows(*outages[-2])
    page.locator("#go-replication").fill("7")
    page.locator("#go-slot").fill("33")
    page.keyboard.press("Enter")
    shows(7, 33)
    page.goto(f"{url}#slot=7&replication=2")
    shows(2, 7)
    page.goto(f"{url}#slot=999")
    expect(page.locator("#notice")).to_contain_text("not on this page")
    assert page.evaluate(f"() => {{ {READ_EVERY_SLOT} }}")["errors"] == []
    shows(19, 49)


def test_a_large_network_can_be_read_in_a_narrow_window(opened, tmp_path):
    names = [f"relay {number} on the roof of <b>{NAME}" for number in range(60)]
    rows = [f"{name},{number * 37 % 100},{number * 53 % 90}," for number, name in enumerate(names)]
    (tmp_path / "n.csv").write_text(
        "\n".join(["name,x,y,role", "s,-5,0,source", "d,105,5,destination", "w,50,200,warden", *rows])
    )
    page, _ = opened(
        netsim.load("paper").with_changes({"topology.file": tmp_path / "n.csv"}), (400, 800), replications=1, slots=2
    )
    page.locator("#find").fill(names[41].upper())
    boxes = page.evaluate(
        "[...document.querySelectorAll('#map .label')].map((at) => [at.textContent, at.getBoundingClientRect().toJSON()])"
    )
    assert boxes[0][0].startswith("relay 41") and page.locator("#found").count() == 1 and len(boxes) > 4
    for (_, a), (_, b) in combinations(boxes, 2):  # A glyph's box has some room to spare above and below.
        assert a["right"] <= b["left"] + 1 or b["right"] <= a["left"] + 1 or abs(a["top"] - b["top"]) >= 13
    assert min(box["height"] for _, box in boxes) >= 12 and page.evaluate("document.documentElement.scrollWidth") <= 400


def test_the_map_stands_still_while_the_outermost_warden_patrols(opened, paper):
    patrol = {"kind": "path", "waypoints": [[-400, 120]], "speed_m_s": 50}
    page, _ = opened(paper.with_changes({"motion.W1": patrol, "radio.slot_interval_s": 1}), replications=1, slots=6)
    places = []
    for key in ("Home", "End"):
        page.keyboard.press(key)
        places.append([page.locator(f"[data-name={name}]").get_attribute("transform") for name in ("S", "W1")])
    assert places[0][0] == places[1][0] and places[0][1] != places[1][1]


def test_a_trace_shows_its_viewer_in_a_notebook_and_its_name_stays_text(browser, paper, tmp_path):
    netsim.run(paper.with_changes({"name": f'"{NAME}'}), replications=1, slots=5, trace=tmp_path)
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    page.set_content(netsim.read_trace(tmp_path)._repr_html_())
    frame = page.frame_locator("iframe")
    expect(frame.locator("h1")).to_have_text(f'"{NAME}')
    frame.locator("#go-slot").fill("3")
    frame.locator("#go-slot").press("Enter")
    expect(frame.locator("#link")).to_have_text("Replication 0, slot 3")
    assert not problems


def test_a_large_trace_gives_a_stated_selection_and_a_missing_slot_is_refused(cli, monkeypatch):
    monkeypatch.setattr("netsim.trace.html.MOST_SLOTS", 10)
    cli("run", "paper", "--replications", 3, "--slots", 40, "--trace", "t", "--set", f"name={NAME}")
    assert "not among the 120 slots" in cli("inspect", "t", "--html", "v.html", "--slot", 999).err
    said = cli("inspect", "t", "--html", "v.html", "--replication", 2, "--slot", 20).out
    assert "10 of the 40 slots of replication 2: from replication 2, slot 15 to replication 2, slot 24" in said
    assert "already exists" in cli("inspect", "t", "--html", "v.html").err
    assert NAME in cli("inspect", "t").out and NAME in cli("inspect", "t", "--replication", 0, "--slot", 0).out
