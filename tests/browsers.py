"""Real browsers, with no network. Each test that needs one skips where it is not installed."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
WAIT_FOR_THE_MAP = "while (!document.querySelector('#map path')) await new Promise((go) => setTimeout(go, 5));"


@contextmanager
def chromium():
    program = shutil.which("chromium") or pytest.skip("no chromium on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@contextmanager
def chromium_runner(browser):
    """Yields a function that opens a file, runs the body of an async function in it, and returns its value."""
    page = browser.new_page(offline=True)

    def run(path, script):
        page.goto(path.as_uri())
        return page.evaluate(f"async () => {{ {WAIT_FOR_THE_MAP} {script} }}")

    yield run
    page.close()


@contextmanager
def firefox_runner():
    from marionette_driver.marionette import Marionette

    program = shutil.which("firefox-esr") or shutil.which("firefox") or pytest.skip("no firefox on the path")
    browser = Marionette(bin=program, headless=True, port=0, gecko_log="-")
    browser.start_session()

    def run(path, script):
        browser.navigate(path.as_uri())
        return browser.execute_async_script(f"(async () => {{ {WAIT_FOR_THE_MAP} {script} }})().then(arguments[0]);")

    try:
        yield run
    finally:
        browser.quit(in_app=False, clean=True)
        browser.cleanup()
