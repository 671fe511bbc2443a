"""A backend that Pulumi cannot use is named as the cause at the first failure."""

import pytest
from grpc import StatusCode

from agent import errors
from agent.proto.workspace_pb2 import (
    GetRunRequest,
    InspectStackRequest,
    LoadRequest,
    StartRunRequest,
)
from tests.support.agent import error_info, refusal
from tests.support.projects import project
from tests.support.servers import http_server, reply

pytest_plugins = ["tests.support.pulumi_cloud", "tests.support.sessions"]

AWS = {
    "AWS_ACCESS_KEY_ID": "made-up-id",
    "AWS_SECRET_ACCESS_KEY": "made-up-key",
    "AWS_REGION": "nowhere",
    "AWS_EC2_METADATA_DISABLED": "true",
}


@pytest.fixture
def failure_with(cloud, new_session):
    """Selects a stack with these variables, and returns the error."""

    def select(name="dev", **env):
        with pytest.raises(errors.PulumiFailed) as caught:
            new_session(cloud.env | AWS | env).select(name)
        return caught.value

    return select


@pytest.fixture
def answering(cleanup):
    """Starts a server that gives one answer to every request, and returns its URL."""
    return lambda *answer: cleanup.enter_context(http_server(lambda to: reply(to, *answer)))


@pytest.mark.parametrize(("token", "cause"), [("", "no access token"), ("pul-wrong", "refused")])
def test_a_missing_or_wrong_token_is_named(failure_with, token, cause):
    error = failure_with(PULUMI_ACCESS_TOKEN=token)
    assert type(error) is errors.InvalidAccessToken
    assert cause in str(error)


def test_a_missing_organization_is_named(failure_with):
    error = failure_with("absent/dev")
    assert type(error) is errors.BackendUnavailable
    assert "'absent' not found" in str(error)


@pytest.mark.parametrize(
    ("url", "cause"), [("file://{}/absent", "no such file"), ("file://%zz", "invalid URL")]
)
def test_a_bad_url_is_named(failure_with, tmp_path, url, cause):
    error = failure_with(PULUMI_BACKEND_URL=url.format(tmp_path))
    assert type(error) is errors.BackendUnavailable
    assert cause in str(error)


@pytest.mark.parametrize("status", [200, 403, 404])
def test_a_server_that_is_not_pulumi_cloud_is_named(failure_with, answering, status):
    error = failure_with(PULUMI_BACKEND_URL=answering(status, b"<html>"))
    assert type(error) is errors.BackendUnavailable


@pytest.mark.parametrize(("status", "code"), [(404, "NoSuchBucket"), (403, "InvalidAccessKeyId")])
def test_a_refusal_from_s3_is_named(failure_with, answering, status, code):
    endpoint = answering(status, f"<Error><Code>{code}</Code></Error>".encode())
    error = failure_with(PULUMI_BACKEND_URL=f"s3://b?endpoint={endpoint}&s3ForcePathStyle=true")
    assert type(error) is errors.BackendUnavailable
    assert code in str(error)


def test_a_revoked_token_is_the_reason_of_every_call_and_run(cloud, start_agent):
    agent = start_agent(project(), env=cloud.env)
    cloud.token = "pul-the-next-token"
    agent.StartRun(StartRunRequest(id="run", up={}))
    assert agent.WaitRun(GetRunRequest(id="run")).failure.reason == "InvalidAccessToken"
    load = LoadRequest(empty_project={"name": "demo", "runtime": "yaml"}, stack={"stack_name": "b"})
    for error in refusal(agent.InspectStack, InspectStackRequest()), refusal(agent.Load, load):
        assert (error.code(), error_info(error).reason) == (
            StatusCode.UNKNOWN,
            "InvalidAccessToken",
        )
