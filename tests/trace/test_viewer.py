import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import netsim

NAME = "</script><b>[red]x"
CHROMIUM = shutil.which("chromium")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def trace(cli):
    cli(
        "run",
        "paper",
        "--policy",
        "greedy",
        "--replications",
        3,
        "--slots",
        40,
        "--trace",
        "t",
        "--set",
        f"name={NAME}",
    )
    return netsim.read_trace("t")


def test_the_name_stays_text_in_the_terminal(cli, trace):
    assert NAME in cli("inspect", "t").out and NAME in cli("inspect", "t", "--replication", 0, "--slot", 0).out


def test_a_large_trace_gives_a_stated_selection(cli, trace, monkeypatch):
    monkeypatch.setattr("netsim.trace.html._MOST_SLOTS", 10)
    said = cli("inspect", "t", "--html", "v.html", "--replication", 2, "--slot", 20).out
    assert "10 of the 40 slots of replication 2: from replication 2, slot 15 to replication 2, slot 24" in said
    assert "already exists" in cli("inspect", "t", "--html", "v.html").err


@pytest.mark.skipif(not CHROMIUM, reason="no chromium on the path")
def test_the_viewer_in_a_browser(cli, trace, tmp_path):
    cli("inspect", "t", "--html", "v.html")
    url, problems, requests = (tmp_path / "v.html").as_uri(), [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE).new_page(offline=True)
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url)

        def shows(replication, slot):
            view = trace.slot(replication, slot)
            expect(page.locator("#link")).to_have_text(view.title)
            expect(page.locator("#explanation")).to_have_text(view.explanation)
            assert page.url.endswith(f"#replication={replication}&slot={slot}")
            for hop in view.rows["hops"]:
                for name in ("score", "threshold"):
                    shown = page.locator(f"#{name}-{hop['hop']}").text_content().split()[-1]
                    assert float(shown) == pytest.approx(hop[name], rel=1e-3)
            assert page.locator("#map path.data title").text_content().startswith(view.summary["forwarder"])
            assert page.locator("#map path.jam").count() == (view["relays"].role == "jammer").sum()

        expect(page.locator("h1")).to_have_text(NAME)
        shows(0, 0)
        for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
            page.keyboard.press(key)
        shows(0, 1)
        for key, where in (("o", "outage"), ("d", "detected")):
            page.keyboard.press("Home")
            for replication, slot in (
                trace.where(where).query("replication + slot > 0")[["replication", "slot"]][:2].values
            ):
                page.keyboard.press(key)
                shows(replication, slot)
        page.locator("#scrubber").fill("45")
        shows(1, 5)
        page.get_by_role("button", name="Previous").click()
        shows(1, 4)
        page.goto(f"{url}#replication=2&slot=7")
        shows(2, 7)
        page.keyboard.press("End")
        shows(2, 39)
    assert not problems and {request.partition("#")[0] for request in requests} == {url}
