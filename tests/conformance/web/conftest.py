import pytest

from tests.support.browser import chromium, signed_in_tab
from tests.support.web_view import running_view


@pytest.fixture
def open_view(cleanup):
    """Start `flumi ui` and a browser. Playwright runs an event loop, so no other test shares it."""

    def start(*flags, env):
        view = cleanup.enter_context(running_view(*flags, env=env))
        browser = cleanup.enter_context(chromium())
        return view, cleanup.enter_context(signed_in_tab(browser, view))

    return start
