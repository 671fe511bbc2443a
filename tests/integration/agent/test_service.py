"""The calls of agent.AutomationService that do not run an operation."""

import pytest
from grpc import StatusCode
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from agent.proto import automation_pb2 as api
from tests.support.agent import KEY_SERVICE, refusal
from tests.support.commands import run
from tests.support.projects import project


def test_reflection_describes_both_services(shared_agent):
    described = ProtoReflectionDescriptorDatabase(shared_agent.channel)
    assert {"agent.AutomationService", "flumi.v1.WorkspaceService"} < set(described.get_services())
    (service,) = described.FindFileContainingSymbol("agent.AutomationService").service
    assert len(service.method) == 11


def test_the_version_is_that_of_the_pulumi_on_path(shared_agent):
    installed = run("pulumi", "version", env=shared_agent.env).stdout.strip().removeprefix("v")
    assert shared_agent.PulumiVersion(api.PulumiVersionRequest()).version == installed


def test_who_am_i_names_the_backend(agent_with):
    agent = agent_with(project())
    assert agent.WhoAmI(api.WhoAmIRequest()).url == agent.env["PULUMI_BACKEND_URL"]


def test_install_runs_pulumi_install(agent_with):
    agent = agent_with(project())
    agent.Install(api.InstallRequest())
    assert "install" in agent.arguments.read_text().split()


def test_a_failed_install_is_aborted(agent_with):
    error = refusal(agent_with(project(runtime="absent")).Install, api.InstallRequest())
    assert error.code() == StatusCode.ABORTED
    assert "pulumi-language-absent" in error.details()


def test_a_file_backend_refuses_environments(agent_with):
    request = api.AddEnvironmentsRequest(environment=["a/b"])
    error = refusal(agent_with(project()).AddEnvironments, request)
    assert "does not support environments" in error.details()


@pytest.fixture
def without_stack(agent_with):
    """Loading a project of another name deselects the stack."""
    return agent_with(project(name="other"), stack=None)


@pytest.mark.parametrize(
    "rpc", ["Info", "SetAllConfig", "AddEnvironments", "Preview", "Refresh", "Up", "Destroy"]
)
def test_a_call_needs_a_selected_stack(without_stack, rpc):
    error = refusal(getattr(without_stack, rpc), getattr(api, f"{rpc}Request")())
    assert error.code() == StatusCode.FAILED_PRECONDITION


@pytest.mark.parametrize(
    ("name", "code"), [("", StatusCode.INVALID_ARGUMENT), ("dev", StatusCode.NOT_FOUND)]
)
def test_only_an_existing_stack_can_be_selected(without_stack, name, code):
    request = api.SelectStackRequest(stack_name=name)
    assert refusal(without_stack.SelectStack, request).code() == code


def test_a_missing_stack_is_created_on_request(without_stack):
    request = api.SelectStackRequest(stack_name="dev", create=True, secrets_provider=KEY_SERVICE)
    assert without_stack.SelectStack(request).summary.name == "dev"
