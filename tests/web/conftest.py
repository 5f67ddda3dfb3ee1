import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.serving import Server

# a folder for screenshots, which is how those in the manual are made
SHOTS = os.environ.get("PAGE_SHOTS") and Path(os.environ["PAGE_SHOTS"]).resolve()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "billing").mkdir()
    return tmp_path / "billing"


@pytest.fixture
def serve(folder):
    servers = []

    def start(*flags, **options):
        servers.append(Server(folder, *flags, **options))
        return servers[-1]

    yield start
    for server, printed in [(server, server.stop()) for server in servers]:
        assert "Traceback" not in printed and server.token not in printed, printed


@pytest.fixture
def browser(request):
    """Fails the test if a script fails, the policy is broken, or anything is asked of elsewhere."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on PATH")
    faults = []

    def hear(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def see(sent):
        if not sent.url.startswith("http://127.0.0.1:"):
            faults.append(sent.url)

    expect.set_options(timeout=120_000)
    with sync_playwright() as driver:
        running = driver.chromium.launch(executable_path=chromium)
        context = running.new_context(
            viewport={"width": 1280, "height": 860},
            permissions=["clipboard-read", "clipboard-write"],
        )
        context.set_default_timeout(120_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", hear)
        context.on("request", see)
        yield context
        if SHOTS:
            context.pages[0].screenshot(path=SHOTS / f"end-of-{request.node.name[:16]}.png")
        running.close()
    assert faults == []


@pytest.fixture
def shot():
    def take(page, name):
        if SHOTS:
            page.screenshot(path=SHOTS / f"{name}.png")

    return take
