"""The real app in a process of its own, and a real browser to use it with."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from pythia.paths import APP_ROOT

PATIENCE_SECONDS = 60
QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# Between a click and the server's first reply, Streamlit still calls itself idle.
WATCH_FOR_REPLIES = """
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) {
    window.awaitingReply = true;
    this.addEventListener("message", () => (window.awaitingReply = false), { once: true });
    send.call(this, data);
};
"""
WAIT_UNTIL_IDLE = """async (seconds) => {
    const deadline = Date.now() + seconds * 1000;
    for (let quietChecks = 0; quietChecks < 6; ) {
        if (Date.now() > deadline) throw new Error("Streamlit did not finish running");
        await new Promise((resume) => setTimeout(resume, 50));
        const idle = !window.awaitingReply
            && document.querySelector('[data-test-script-state="notRunning"]')
            && !document.querySelector('[data-testid="stSkeleton"]');
        quietChecks = idle ? quietChecks + 1 : 0;
    }
}"""


def streamlit_run(*flags, app=APP_ROOT / "app.py"):
    return [sys.executable, "-m", "streamlit", "run", str(app), *flags]


@contextmanager
def running_app(env=None, *, command=None, log=None):
    """Yields the app's link. `env` adds to the test's environment, which has a PYTHIA_HOME.

    The app starts outside the checkout, on a free port; `log` is a file for all that it prints.
    """
    with tempfile.TemporaryDirectory() as folder:
        log = Path(log or Path(folder, "app.log"))
        with log.open("w") as output:
            server = subprocess.Popen(
                command or streamlit_run("--server.port=0"),
                env=os.environ | {name: str(value) for name, value in (env or {}).items()},
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        try:
            yield _printed_link(server, log)
        finally:
            server.kill()
            server.wait()


def _printed_link(server, log):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        if printed := re.search(r"Pythia is running at\s+(\S+)\n", log.read_text()):
            return printed[1]
        time.sleep(0.05)
    raise AssertionError(f"The app did not start:\n{log.read_text()}")


def settle(page):
    """Waits until Streamlit has finished running and drawing."""
    page.evaluate(WAIT_UNTIL_IDLE, PATIENCE_SECONDS)


def visit(page, link, path=""):
    """Opens a path such as "errors?study=1" with the private link, and lets it settle."""
    root, _, token = link.partition("?")
    page.goto(f"{root}{path}{'&' if '?' in path else '?'}{token}")
    settle(page)


@contextmanager
def open_browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        give_up = pytest.fail if os.environ.get("PYTHIA_REQUIRE_ALL") == "1" else pytest.skip
        give_up("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)
        yield browser
        browser.close()


@contextmanager
def open_page(browser, outside_requests=None, **options):
    """A page with no cookies.

    Given a list, it records there what it asks of another host, and never sends it. That passes
    all its traffic through this process and turns its cache off, so a timed page is given none.
    """

    def is_outside(url):
        return urlsplit(url).hostname not in (None, "127.0.0.1", "localhost")

    def record(route):
        outside_requests.append(route.request.url)
        route.abort()

    with browser.new_context(**{"viewport": {"width": 1400, "height": 1000}} | options) as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.add_init_script(WATCH_FOR_REPLIES)
        if outside_requests is not None:
            context.route(is_outside, record)
            context.route_web_socket(is_outside, lambda ws: outside_requests.append(ws.url))
        yield context.new_page()


# Not for the whole session: while Playwright is open, no other test can start an event loop.
@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture
def outside_requests():
    """The addresses on other hosts that `page` has tried to reach."""
    return []


@pytest.fixture
def page(browser, outside_requests):
    with open_page(browser, outside_requests) as page:
        yield page
