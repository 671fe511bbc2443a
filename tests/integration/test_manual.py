"""The commands in the README, the tutorial and the example's README do what those pages say."""

import shutil
import signal

import pytest

from tests.integration.test_sandbox import running_sandbox
from tests.support.commands import ROOT, run
from tests.support.pages import follow


@pytest.fixture
def exports(tmp_path):
    """The lines that a new `flumi sandbox` prints. It is stopped as the pages say, by Ctrl-C."""
    with running_sandbox(tmp_path) as (process, lines, _):
        yield lines
        (log,) = tmp_path.glob("tmp/*/logs/manager.log")
        assert "Traceback" not in log.read_text()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def moved_to(folder, text):
    """Let a page or a manifest write its files in the test's folder, instead of in /tmp."""
    return text.replace("/tmp/flumi-", f"{folder}/flumi-")


@pytest.mark.long
@pytest.mark.timeout(600)
def test_the_readme_downloads_and_deploys_a_program(exports, tmp_path):
    (tmp_path / "examples").mkdir()
    for name in ("examples/hello.yaml", "examples/hello-stack.yaml"):
        (tmp_path / name).write_text(moved_to(tmp_path, (ROOT / name).read_text()))
    follow(moved_to(tmp_path, (ROOT / "README.md").read_text()), exports, cwd=tmp_path)
    assert not (tmp_path / "flumi-hello/greeting.txt").exists()


@pytest.mark.long
@pytest.mark.timeout(600)
def test_the_tutorial_shows_what_its_commands_print(exports, tmp_path):
    page = moved_to(tmp_path, (ROOT / "docs/tutorial.md").read_text())
    (tmp_path / "empty").mkdir()
    follow(page, exports, cwd=tmp_path / "empty")


@pytest.mark.long
@pytest.mark.timeout(600)
def test_the_platform_example_deploys_as_its_readme_says(exports, tmp_path):
    example = shutil.copytree(ROOT / "examples/platform", tmp_path / "platform")
    for file in example.rglob("*.*"):
        file.write_text(moved_to(tmp_path, file.read_text()))
    follow((example / "README.md").read_text(), exports, cwd=example)
    everything = run("bash", "-ec", exports + "kubectl get stacks,stackruns,pods,events -A -o yaml")
    assert "secret-for-production" not in everything.stdout


EXPORTS = "export REAL_ID=0123456789abcdef\n"
PAGE = """
```sh
echo plan $REAL_ID took 5s; exit 2
```

```text
plan aaaaaaaaaaaaaaaa ... 1m2s
```

It exits with status 2.

```sh
test aaaaaaaaaaaaaaaa = $REAL_ID
```
"""


def test_a_printed_id_replaces_the_one_in_the_page(tmp_path):
    follow(PAGE, EXPORTS, tmp_path)


@pytest.mark.parametrize(
    ("true", "false"), [("plan aaaa", "run aaaa"), ("status 2", "status 1"), ("test a", "test ! a")]
)
def test_a_page_that_is_wrong_fails(true, false, tmp_path):
    page = PAGE.replace(true, false)
    with pytest.raises(AssertionError, match="printed"):
        follow(page, EXPORTS, tmp_path)
