"""The copy of the agent has everything that the agent imports in a workspace pod."""

from importlib.metadata import version

import pytest

from flumi.bootstrap.runtime_copy import copy_runtime
from tests.support.commands import ROOT, run

# The manager trades a GitHub App's key for a token, and no pod uses Kubernetes' tokens.
NEVER_IN_A_POD = {"agent.git.github_app", "agent.service.auth"}
IMPORTED_LATE = ("blake3", "pathspec", "flumi.cli.agent", "flumi.logs", "flumi.network.addresses")
# The image and cluster checks run this on the copy, in images that have no Python.
PROVIDER = "flumi.sandbox.provider"


@pytest.mark.parametrize("with_ssh", [True, False])
def test_every_module_of_the_agent_imports(with_ssh, tmp_path):
    copy_runtime(copy := tmp_path / "copy", with_ssh=with_ssh)
    files = (file.relative_to(ROOT).with_suffix("") for file in ROOT.glob("agent/**/[a-z]*.py"))
    modules = {".".join(file.parts) for file in files} - NEVER_IN_A_POD
    modules -= set() if with_ssh else {"agent.git.over_ssh"}
    python = (copy / "lib/ld.so", "--library-path", copy / "lib", copy / "bin/python")
    names = ", ".join((*modules, *IMPORTED_LATE, PROVIDER))
    script = f"import {names}; print(open('/proc/self/maps').read())"
    libraries = {
        line.split()[-1] for line in run(*python, "-c", script).stdout.splitlines() if ".so" in line
    }
    foreign = [path for path in libraries if not path.startswith(str(copy))]
    assert [path for path in foreign if "nettle" not in path] == []  # asyncssh can do without it.
    assert (copy / "packages/cryptography").exists() == with_ssh
    assert run(*python, "-m", "flumi", "agent", "version").stdout.strip() == version("flumi")
