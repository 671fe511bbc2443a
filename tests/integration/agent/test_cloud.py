"""The agent and the real CLI, on a mock of Pulumi Cloud."""

import pytest

from agent import errors
from agent.engine import stacks
from agent.engine.inspection import inspect
from agent.project.config import ConfigItem
from agent.proto.workspace_pb2 import InspectStackRequest, LoadRequest
from tests.support.agent import KEY_SERVICE, item, outputs_of
from tests.support.cluster import unique
from tests.support.projects import file_resource, project
from tests.support.sessions import ECHO

pytest_plugins = ["tests.support.pulumi_cloud", "tests.support.sessions"]

DEV = "someone/demo/dev"
SECRET = ConfigItem("a", "hunter2", secret=True)


def test_a_stack_is_created_updated_and_destroyed(cloud, new_session, tmp_path):
    file = tmp_path / "file"
    files = project(resources={"f": file_resource(file, "text")})
    session = new_session(cloud.env, files).select()
    assert session.run().changes == {"create": 2}
    assert file.read_text() == "text"
    assert stacks.describe(session)["resourceCount"] == len(cloud.stacks[DEV].resources) == 3
    session.run("destroy", remove=True)
    assert (file.exists(), cloud.stacks) == (False, {})


def test_the_service_encrypts_secrets_by_default(cloud, new_session):
    session = new_session(cloud.env).select()
    stacks.set_config(session, [SECRET])
    assert session.run().outputs == {"a": ("hunter2", True)}
    assert b"hunter2" in cloud.stacks[DEV].encrypted
    assert "hunter2" not in str(cloud.stacks[DEV].state)


def test_an_environment_supplies_configuration(cloud, new_session):
    cloud.environments["shared/values"] = {"a": "from ESC"}
    session = new_session(cloud.env).select()
    stacks.add_environments(session, ["shared/values"])
    assert session.run().outputs == {"a": ("from ESC", False)}


def test_another_update_is_a_conflict_and_is_never_cancelled(cloud, new_session):
    stack = cloud.add_stack(DEV, active_update="theirs")
    with pytest.raises(errors.UpdateConflict):
        new_session(cloud.env).select().run(dead_lock_holder="host (pid 1)")
    assert stack.active_update == "theirs"


def test_an_enforced_policy_pack_names_the_toolchain_that_it_needs(
    cloud, new_session, serve_artifact, tools
):
    url, _ = serve_artifact({"package/PulumiPolicy.yaml": "runtime: nodejs"})
    cloud.required_policies = [{"name": "rules", "versionTag": "1.0.0", "packLocation": url}]
    with pytest.raises(errors.RuntimeMissing) as caught:
        new_session(cloud.env | {"PATH": str(tools)}).select().run()
    assert caught.value.toolchain == "nodejs"


def provider_of(stack):
    return stack.state["deployment"]["secrets_providers"]["type"]


def test_a_passphrase_is_honoured_on_a_stack_that_was_never_updated(cloud, new_session):
    stack = cloud.add_stack(DEV)
    session = new_session(cloud.env).select(secrets_provider="passphrase")
    stacks.set_config(session, [SECRET])
    assert session.run().outputs == {"a": ("hunter2", True)}
    assert (provider_of(stack), stack.encrypted, session.notices) == ("passphrase", [], [])


@pytest.mark.parametrize("provider", ["passphrase", KEY_SERVICE])
def test_a_stack_that_the_service_encrypts_refuses_another_provider(cloud, new_session, provider):
    state = {"version": 3, "deployment": {"secrets_providers": {"type": "service"}}}
    cloud.add_stack(DEV, state=state)
    session = new_session(cloud.env)
    with pytest.raises(errors.SettingRefused, match=f"change-secrets-provider {provider}"):
        session.select(secrets_provider=provider)
    assert session.workspace.stack is None


def test_a_stack_with_its_own_key_keeps_it_and_says_so(cloud, new_session):
    new_session(cloud.env).select(secrets_provider=KEY_SERVICE).run()
    session = new_session(cloud.env).select(secrets_provider="passphrase")
    stacks.set_config(session, [SECRET])
    session.run()
    assert (provider_of(cloud.stacks[DEV]), cloud.stacks[DEV].encrypted) == ("cloud", [])
    (notice,) = session.notices
    assert f"keeps its secrets provider {KEY_SERVICE}, and does not use passphrase" in notice


@pytest.fixture
def remotely_configured(cloud, new_session):
    cloud.environments |= {"demo/dev": {"a": "remote"}, "shared/values": {"a": "given"}}
    cloud.add_stack(DEV, remote_config="demo/dev")
    return new_session(cloud.env).select()


@pytest.mark.parametrize(
    "configure",
    [
        lambda session: stacks.set_config(session, [ConfigItem("a", "given")]),
        lambda session: stacks.add_environments(session, ["shared/values"]),
    ],
    ids=["config", "environments"],
)
def test_remote_configuration_never_hides_a_given_value(remotely_configured, configure):
    session = remotely_configured
    if session.workspace.version < "3.174.0":  # It knows no remote configuration.
        configure(session)
        assert session.run().outputs["a"].value == "given"
    else:
        with pytest.raises(errors.SettingRefused, match="ESC environment demo/dev"):
            configure(session)
        assert session.run().outputs["a"].value == "remote"


def test_a_stack_with_a_managed_environment_never_hides_a_given_value(cloud, new_session):
    cloud.add_stack(DEV, managed_environment="demo/dev")
    cloud.environments["shared/values"] = {}
    files = ECHO | {"Pulumi.dev.yaml": "environment: {imports: [shared/values]}\n"}
    session = new_session(cloud.env, files).select()
    stacks.set_config(session, [ConfigItem("a", "given")])
    if session.workspace.version < "3.277.0":  # Pulumi 3.125 knows no managed environment.
        assert session.run().outputs["a"].value == "given"
    else:
        with pytest.raises(errors.SettingRefused, match="ESC-managed environment"):
            session.run()


def test_a_warm_agent_keeps_to_the_organization_that_it_reported(
    cloud, start_agent, serve_artifact
):
    url, digest = serve_artifact(ECHO)
    agent = start_agent(ECHO, "--skip-install", env=cloud.env)

    def deploy(name, value):
        stack = {"stack_name": name, "create": True, "secrets_provider": KEY_SERVICE}
        config = [item("a", value, secret=True)]
        agent.Load(LoadRequest(artifact={"url": url, "digest": digest}, stack=stack, config=config))
        assert outputs_of(agent.run()) == {"a": value}
        key = cloud.stacks["acme/demo/dev"].state["deployment"]["secrets_providers"]
        return agent.InspectStack(InspectStackRequest()).organization, key

    cloud.change_default_organization("acme")
    first = deploy("dev", "first secret")
    assert first[0] == "acme"
    cloud.change_default_organization("other")
    assert deploy("acme/dev", "second secret") == first
    assert list(cloud.stacks) == ["acme/demo/dev"]


def test_a_stack_never_gets_the_key_of_its_namesake_in_another_organization(
    cloud, start_agent, serve_artifact
):
    url, digest = serve_artifact(ECHO)
    agent = start_agent(ECHO, "--skip-install", env=cloud.env)
    other = cloud.add_stack("other/demo/dev")
    for name, provider in (("acme/dev", KEY_SERVICE), ("other/dev", "")):
        stack = {"stack_name": name, "create": True, "secrets_provider": provider}
        config = [item("a", "hunter2", secret=True)]
        agent.Load(LoadRequest(artifact={"url": url, "digest": digest}, stack=stack, config=config))
    agent.run()
    assert provider_of(other) == "service"


def test_a_new_pod_reports_a_new_default_organization(cloud, new_session, tmp_path):
    def organization():
        new_home = {"PULUMI_HOME": str(tmp_path / unique("home"))}
        return inspect(new_session(cloud.env | new_home).select(), "").organization

    assert organization() == "someone"
    cloud.change_default_organization("acme")
    assert organization() == "acme"
