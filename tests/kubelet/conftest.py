import os
import shutil

import pytest

from tests.kubelet.cluster import PATIENCE, NodeSandbox
from tests.kubelet.evidence import evidence
from tests.kubelet.release import Release
from tests.kubelet.stacks import GuestStacks
from tests.support.cluster import Cluster
from tests.support.install import RESTRICTED
from tests.support.waiting import eventually

_PROGRAMS = (
    "buildah",
    "curl",
    "debootstrap",
    "go",
    "mke2fs",
    "qemu-img",
    "qemu-system-x86_64",
    "socat",
)
_CLUSTER = pytest.StashKey()


@pytest.fixture(scope="session")
def cluster(tools, pytestconfig):
    assert os.geteuid() == 0, "make cluster-check needs root, to build the guest's disk"
    missing = [program for program in _PROGRAMS if not shutil.which(program)]
    assert not missing, f"make cluster-check needs {', '.join(missing)}"
    with NodeSandbox(tools, manager=False) as sandbox:
        pytestconfig.stash[_CLUSTER] = Cluster(sandbox)
        yield pytestconfig.stash[_CLUSTER]
        del pytestconfig.stash[_CLUSTER]


@pytest.fixture(scope="session")
def release(cluster):
    return Release(cluster)


@pytest.fixture
def installed(release):
    release.install()
    yield release
    release.assert_no_new_traceback()


@pytest.fixture
def bare_stacks(cluster):
    """A namespace under restricted Pod Security, for a test that installs flumi by itself."""
    stacks = GuestStacks(cluster.namespace(**RESTRICTED))
    yield stacks
    for stack in cluster.call("GET", stacks.path)["items"]:
        path = f"{stacks.path}/{stack['metadata']['name']}"
        cluster.send("PATCH", path, {"spec": {"destroyOnFinalize": False}})
        cluster.send("DELETE", path)
    cluster.call("DELETE", stacks.namespace.core)
    eventually(lambda: not cluster.call("GET", f"{stacks.namespace.core}/pods")["items"], PATIENCE)


@pytest.fixture
def stacks(installed, bare_stacks):
    return bare_stacks


@pytest.fixture
def git_host(cluster):
    """The cases share this server, so a login that one requires must not outlast it."""
    yield cluster.sandbox.git
    cluster.sandbox.git.login = None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and (cluster := item.config.stash.get(_CLUSTER, None)):
        report.sections += evidence(cluster)
    return report
