"""A TypeScript project goes from git to deployed, with the real Node.js, npm and language host.

In the pod, npm installs the pinned packages from a cache, and uses no network.
"""

import os
import sys
from pathlib import Path

import pytest

from flumi.sandbox.tools import ensure_prefix
from tests.conformance.node_with_runtimes import SandboxWithRuntimes
from tests.support.agent import write_files
from tests.support.cluster import Cluster
from tests.support.commands import ROOT, run
from tests.support.git import GitHost
from tests.support.projects import project
from tests.support.stacks import Stacks, literals

PINS, BUILT = Path(__file__).with_name("typescript"), Path(sys.prefix, "conformance")
PROGRAM = """
import * as pulumi from "@pulumi/pulumi";

class File extends pulumi.CustomResource {}

const content: string = "%s";
new File("localfile:index:File", "file", { path: process.env.MADE, content });
export const length: number = content.length;
"""


@pytest.fixture(scope="module")
def node():
    return ensure_prefix(["nodejs==22.22.3"], print) / "bin"


@pytest.fixture(scope="module")
def npm_settings(node, tmp_path_factory):
    """Fill npm's cache, as the installation of any other pinned tool does, and then go offline."""
    env = os.environ | {"PATH": f"{node}:{os.environ['PATH']}"}
    folder, cache = tmp_path_factory.mktemp("npm"), str(BUILT / "npm-cache")
    write_files(folder, pinned_files())
    options = ("--prefer-offline", "--no-audit", "--ignore-scripts", "--no-update-notifier")
    run("npm", "ci", f"--cache={cache}", *options, cwd=folder, env=env, timeout=600)
    registry = run("npm", "config", "get", "registry", env=env).stdout.strip()
    settings = {"cache": cache, "registry": registry, "offline": "true", "audit": "false"}
    return {f"npm_config_{name}": value for name, value in settings.items()}


@pytest.fixture
def stacks(tools, node, tmp_path, monkeypatch):
    assert (BUILT / "nodejs").exists(), "run `make conformance`"
    monkeypatch.setenv("TEST_RUNTIMES", f"{BUILT / 'nodejs'}:{node}")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    with SandboxWithRuntimes(tools) as sandbox:
        yield Stacks(Cluster(sandbox).namespace(), tmp_path)


def pinned_files():
    return {name: (PINS / name).read_text() for name in ("package.json", "package-lock.json")}


def test_a_stack_that_names_no_image_gets_one_with_its_runtime(stacks, npm_settings, cleanup):
    repository = GitHost(stacks.folder / "git", cleanup).repository()
    repository.commit(project(runtime="nodejs") | pinned_files() | {"index.ts": PROGRAM % "one"})
    variables = literals(npm_settings | {"MADE": str(stacks.folder / "made")})
    name = stacks.create(projectRepo=repository.url, branch="main", envRefs=variables)
    first = stacks.ready(name)
    assert (first["outputs"], stacks.content("made")) == ({"length": 3}, "one")
    assert (first["toolchain"], len(first["history"])) == ("nodejs", 1)

    commit = repository.commit({"index.ts": PROGRAM % "second"})
    stacks.edit(name, refresh=False)
    stacks.reason(name, "ProcessingCompleted", commit)
    assert stacks.ready(name)["lastUpdate"]["podUid"] == first["lastUpdate"]["podUid"]
    assert stacks.content("made") == "second"

    stacks.delete(name)
    stacks.gone(name)
    assert stacks.content("made") is None


def test_an_own_image_without_the_runtime_stalls_with_the_fix(stacks, cleanup):
    repository = GitHost(stacks.folder / "git", cleanup).repository()
    repository.commit(project(runtime="nodejs") | pinned_files())
    template = {"spec": {"image": "example.com/small"}}
    name = stacks.create(projectRepo=repository.url, branch="main", workspaceTemplate=template)
    message = stacks.reason(name, "RuntimeMissing", "cannot run nodejs code")
    assert "workspaceTemplate.spec.image" in message
