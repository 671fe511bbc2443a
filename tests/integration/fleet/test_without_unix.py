"""The commands that use a cluster or read files need nothing that only Unix has.

A contract in pyproject.toml checks flumi's own imports on every path. This runs the commands, and
so also covers the libraries, the signals and the functions of `os`.
"""

import json
import sys

import yaml

from flumi.cli import flumi
from tests.support.agent import write_files
from tests.support.commands import ROOT, run
from tests.support.fleet import with_plan
from tests.support.projects import project

FOR_LINUX_ONLY = {"agent", "demo", "manager", "sandbox", "tools"}


def run_without_unix(commands, **options):
    script = (sys.executable, "-m", "tests.support.without_unix")
    return run(*script, input=json.dumps(commands), cwd=ROOT, **options)


def test_every_command_ends_with_its_usual_status_and_no_traceback(fleet, tmp_path):
    fleet.add("site")
    fleet.add("cdn", with_plan("AwaitingApproval", "c0ffee"))
    fleet.record("site", "up-1", state="failed")
    folder = write_files(tmp_path / "project", project(outputs={"a": "1"}))
    edited = tmp_path / "edited.yaml"
    hello = ROOT / "examples/hello.yaml"
    edited.write_text(yaml.safe_dump(yaml.safe_load(hello.read_text()) | {"program": {}}))
    without_cluster = {
        "--help": 0,
        "completion bash": 0,
        f"lint {hello}": 0,
        f"wrap {folder}": 0,
        f"render {hello} --output-dir={tmp_path}/out": 0,
        f"render {edited} --output-dir={tmp_path}/out": 0,
    }
    # No manager answers, so a command that waits for one fails.
    on_cluster = {
        "get -oyaml": 0,
        "get --watch --as=nobody": 1,
        "graph": 0,
        f"ui --no-browser --address=127.0.0.1:{fleet.cluster.plane.port}": 1,  # The port is taken.
        "runs": 0,
        "logs site": 1,
        "logs site --failed": 0,
        "tree site": 1,
        "plan": 0,
        "plan cdn": 0,
        "approve cdn c0ffee --no-wait": 0,
        "preview site --revision=main --timeout=50ms": 1,
        "reject cdn c0ffee --no-wait": 0,
        "rollback site --to=up-1": 1,
        "wait site --timeout=50ms": 0,
        "drift site --timeout=50ms": 1,
        "cancel site": 1,
        "unlock site --yes": 1,
        "pulumi site --timeout=50ms -- version": 1,
        "reconcile site --refresh --no-wait": 0,
        "suspend site": 0,
        "resume site --no-wait": 0,
        "check --program-only --timeout=300ms": 1,
    }
    # A command that is added later gets at least as far as its help.
    others = {f"{name} --help": 0 for name in set(flumi.list_commands(None)) - FOR_LINUX_ONLY}
    in_namespace = {f"-n {fleet.name} {line}": status for line, status in on_cluster.items()}
    expected = without_cluster | in_namespace | others

    done = run_without_unix([line.split() for line in expected], env=fleet.env)
    assert dict(zip(expected, json.loads(done.stdout), strict=True)) == expected, done.stderr
    assert "Traceback" not in done.stderr


def test_a_command_that_needs_linux_is_caught():
    done = run_without_unix([["tools"]], check=False)
    assert "ModuleNotFoundError: import of fcntl halted" in done.stderr
