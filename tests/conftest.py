import os
from contextlib import ExitStack

import psutil
import pytest
from hypothesis import HealthCheck, settings

from agent.fetch.target import replacing
from flumi.sandbox.sandbox import Sandbox, set_up_pulumi

pytest.register_assert_rewrite("tests.support")

from tests.support import install  # noqa: E402
from tests.support.agent import ServedAgent, write_files  # noqa: E402
from tests.support.cluster import Cluster, unique  # noqa: E402
from tests.support.commands import alive  # noqa: E402
from tests.support.isolation import isolate  # noqa: E402
from tests.support.manager import Manager  # noqa: E402
from tests.support.servers import FaultyLink, http_server, reply  # noqa: E402
from tests.support.stacks import stacks_in  # noqa: E402
from tests.support.tarballs import digest_of, tarball  # noqa: E402
from tests.support.waiting import eventually  # noqa: E402

pytest_plugins = ["tests.support.log_checks"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--install",
        choices=["namespace", "cluster"],
        default="namespace",
        help="Run the Stack tests on the chart in one namespace, or on manifests/install.",
    )
    parser.addoption("--peer-crds", help="pulumi-kubernetes-operator's CRDs, to switch from.")
    parser.addoption("--peer-manager", help="That operator's manager, for tests/interop.")
    parser.addoption("--peer-agent", help="That operator's agent, for tests/interop.")
    parser.addoption("--pulumi", help="Another Pulumi CLI than the sandbox's.")
    parser.addoption("--source-controller", help="Flux's binary, for tests/interop.")
    parser.addoption("--notification-controller", help="Flux's other binary, for tests/interop.")
    parser.addoption("--notification-crds", help="The folder with that binary's CRDs.")
    parser.addoption("--flux-crds", help="The folder with source-controller's CRDs.")


@pytest.fixture(scope="session", autouse=True)
def tools(pytestconfig, tmp_path_factory):
    yield isolate(tmp_path_factory.mktemp("tools"), pulumi=pytestconfig.getoption("pulumi"))
    eventually(lambda: not alive(psutil.Process().children(recursive=True)))


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="session")
def cluster(tools):
    with Sandbox(tools, manager=False) as sandbox:
        yield Cluster(sandbox)


@pytest.fixture
def own_cluster(tools):
    """For a test that breaks the control plane, or needs all of it."""
    with Sandbox(tools, manager=False) as sandbox:
        yield Cluster(sandbox)


@pytest.fixture(scope="session")
def served(cluster):
    """A namespace that the shared `manager` looks after."""
    return cluster.namespace()


@pytest.fixture(scope="session")
def manager(cluster, served):
    with ExitStack() as stack:
        yield Manager(cluster.sandbox, stack, f"--namespace={served.name}").ready()


@pytest.fixture
def namespace(cluster):
    return cluster.namespace()


@pytest.fixture
def start_manager(cluster, namespace, cleanup):
    """Starts a manager for the test's own `namespace`."""

    def start(*flags, **options):
        return Manager(cluster.sandbox, cleanup, f"--namespace={namespace.name}", *flags, **options)

    return start


@pytest.fixture
def write_kubeconfig(cluster, tmp_path):
    def write(user=None, server=None):
        path = tmp_path / unique("kubeconfig")
        path.write_text(
            cluster.plane.kubeconfig_for(user or {"token": cluster.plane.token}, server)
        )
        return path

    return write


@pytest.fixture
def link(cluster, cleanup, write_kubeconfig):
    link = FaultyLink(cluster)
    link.kubeconfig = write_kubeconfig(server=cleanup.enter_context(http_server(link.forward)))
    yield link
    link.closed.set()
    link.watches_flow.set()


@pytest.fixture
def pulumi_env(tmp_path):
    """An environment with its own Pulumi home, file backend and temporary folder."""
    (tmp_path / "tmp").mkdir()
    return os.environ | set_up_pulumi(tmp_path / "pulumi") | {"TMPDIR": str(tmp_path / "tmp")}


@pytest.fixture
def serve_artifact(cleanup):
    """Serves files as a Flux source would. Returns the URL and the digest."""

    def serve(files):
        content = files if isinstance(files, bytes) else tarball(files)
        url = cleanup.enter_context(http_server(lambda handler: reply(handler, 200, content)))
        return f"{url}/artifact.tar.gz", digest_of(content)

    return serve


@pytest.fixture
def start_agent(tmp_path, pulumi_env, cleanup):
    """Serves those files with the stack dev selected, unless flags say otherwise."""
    started = []

    def start(files, *flags, env=None, **options):
        workspace = tmp_path / unique("workspace")
        with replacing(workspace) as staged:
            write_files(staged, files)
        flags = flags or ("--skip-install", "--stack=dev")
        started.append(ServedAgent(workspace, pulumi_env | (env or {}), cleanup, *flags, **options))
        return started[-1]

    yield start
    assert not [agent.log for agent in started if "Traceback" in agent.log]


@pytest.fixture(scope="session")
def stack_namespace(request, tools):
    """A namespace under restricted Pod Security, with a manager as it is shipped."""
    with ExitStack() as cleanup:
        if request.config.getoption("install") == "cluster":
            cluster = Cluster(cleanup.enter_context(Sandbox(tools, manager=False)))
            namespace = install.with_kustomize(cluster)
        else:
            namespace = install.in_one_namespace(request.getfixturevalue("cluster"))
        namespace.manager_account = "flumi"
        namespace.manager = install.shipped_manager(namespace, cleanup)
        yield namespace


@pytest.fixture
def stacks(stack_namespace, tmp_path):
    with stacks_in(stack_namespace, tmp_path) as stacks:
        yield stacks


@pytest.fixture(scope="module")
def shared_stacks(stack_namespace, tmp_path_factory):
    """For Stacks that several tests of one module use, since each pod takes seconds to start."""
    with stacks_in(stack_namespace, tmp_path_factory.mktemp("shared")) as stacks:
        yield stacks


@pytest.fixture
def own_stacks(namespace, tmp_path):
    """For a test that starts its own manager."""
    with stacks_in(namespace, tmp_path) as stacks:
        yield stacks
