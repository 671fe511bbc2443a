"""`Load` with an artifact whose bytes come with the request."""

import pytest
from grpc import StatusCode

from agent.proto import workspace_pb2 as api
from tests.support.agent import ServedAgent, outputs_of, refusal
from tests.support.commands import flumi
from tests.support.projects import project
from tests.support.tarballs import digest_of, tarball


@pytest.fixture
def start(tmp_path, pulumi_env, cleanup):
    """Starts an agent on an empty project, as a pod does."""

    def run(**variables):
        root = tmp_path / "workspace"
        flumi("agent", "init", "-t", root, "--project-name=empty", "--project-runtime=yaml")
        return ServedAgent(root, pulumi_env | variables, cleanup, "--skip-install")

    return run


def request(content, stack=None, **fields):
    artifact = {"content": content, "digest": digest_of(content)} | fields
    return api.LoadRequest(artifact=artifact, stack=stack)


@pytest.mark.parametrize("folder", [".", "infra"])
def test_it_replaces_the_empty_project(start, folder):
    agent = start()
    files = {f"{folder}/{name}": text for name, text in project(outputs={"a": 1}).items()}
    stack = {"stack_name": "dev", "create": True}
    loaded = agent.Load(request(tarball(files), stack, dir=folder, url="not a URL"))
    assert loaded.project_info.name == "demo"
    assert list(agent.workspace.rglob("Pulumi.yaml")) == [agent.workspace / folder / "Pulumi.yaml"]
    assert outputs_of(agent.run()) == {"a": 1}


def test_it_is_checked_as_a_download_is(start):
    agent = start(FLUX_MAX_UNTAR_SIZE_BYTES="5000", FLUMI_MAX_DOWNLOAD_BYTES="1000")
    before = (agent.workspace / "Pulumi.yaml").read_text()
    for refused, code, words in [
        (request(tarball(project()), digest=digest_of(b"")), StatusCode.DATA_LOSS, "mismatch"),
        (request(tarball(project()), digest=""), StatusCode.INVALID_ARGUMENT, "digest is missing"),
        (request(b"not an archive"), StatusCode.DATA_LOSS, "corrupt"),
        (request(tarball({"a": "a" * 6000})), StatusCode.RESOURCE_EXHAUSTED, "unpacked bytes"),
        (request(b"a" * 1001), StatusCode.RESOURCE_EXHAUSTED, "downloaded bytes"),
    ]:
        error = refusal(agent.Load, refused)
        assert error.code() == code
        assert words in error.details()
    assert (agent.workspace / "Pulumi.yaml").read_text() == before
