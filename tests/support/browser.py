"""A real Chromium that can reach nothing but loopback."""

import shutil
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

LAPTOP = {"width": 1280, "height": 800}
NARROW = {"width": 400, "height": 800}
_WAIT_MS = 90_000
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH. On Debian, run: apt-get install chromium"
    expect.set_options(timeout=_WAIT_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def signed_in_tab(browser, view, **options):
    """Afterwards no script may have failed, and no policy may have blocked anything."""
    faults = []

    def note_violation(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with browser.new_context(**{"viewport": LAPTOP} | options) as context:
        context.set_default_timeout(_WAIT_MS)
        tab = context.new_page()
        tab.on("pageerror", faults.append)
        tab.on("console", note_violation)
        tab.goto(view.take_address())
        yield tab
    assert faults == []


def accessibility_faults(tab):
    """Return what axe finds, in light and dark and in both widths, and any sideways overflow."""
    faults = []
    for scheme, size in (("dark", NARROW), ("dark", LAPTOP), ("light", NARROW), ("light", LAPTOP)):
        tab.emulate_media(color_scheme=scheme)
        tab.set_viewport_size(size)
        for found in Axe().run(tab).response["violations"]:
            faults.append((scheme, size["width"], found["id"], found["nodes"][0]["html"]))
        if tab.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append((scheme, size["width"], "the page scrolls sideways"))
    return faults
