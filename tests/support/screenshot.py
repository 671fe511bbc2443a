"""Makes the README's screenshot, of the plan that waits in the platform example."""

import shlex
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from flumi.sandbox.sandbox import Sandbox
from tests.support.browser import chromium, signed_in_tab
from tests.support.commands import ROOT
from tests.support.isolation import isolate
from tests.support.pages import follow
from tests.support.web_view import running_view


def deploy_platform(sandbox, folder):
    """Follow the example's README up to its last section, with its files in that folder."""
    example = shutil.copytree(ROOT / "examples/platform", folder / "example")
    for file in example.rglob("*.*"):
        file.write_text(file.read_text().replace("/tmp/flumi-platform", str(folder)))
    exports = (f"export {name}={shlex.quote(text)}\n" for name, text in sandbox.variables.items())
    page = (example / "README.md").read_text().partition("## Clean up")[0]
    follow(page, "".join(exports), cwd=example)


def open_waiting_plan(tab):
    tab.get_by_role("link", name="Read the plan of production/network").click()
    tab.get_by_role("button", name="Approve").wait_for()


def main():
    with Sandbox(isolate()) as sandbox, TemporaryDirectory(prefix="flumi-") as folder:
        deploy_platform(sandbox, Path(folder))
        with (
            running_view(env=sandbox.environment) as view,
            chromium() as browser,
            signed_in_tab(browser, view, viewport={"width": 1100, "height": 812}) as tab,
        ):
            open_waiting_plan(tab)
            tab.screenshot(path=ROOT / "docs/web-view.png")


if __name__ == "__main__":
    main()
