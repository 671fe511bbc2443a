"""`Load`, which puts another artifact into a running agent's workspace."""

import os
import shutil
import sys

import pytest
import yaml
from grpc import StatusCode

from agent.engine.stacks import StackChoice
from agent.project.stack_file import StackFile
from agent.proto import automation_pb2 as automation
from agent.proto import workspace_pb2 as api
from tests.support.agent import (
    KEY_SERVICE,
    ServedAgent,
    item,
    outputs_of,
    refusal,
    write_files,
    write_program,
)
from tests.support.commands import flumi, run
from tests.support.loading import LoadingAgent
from tests.support.projects import project
from tests.support.servers import http_server, reply
from tests.support.waiting import eventually


@pytest.fixture
def agent(agent_with):
    return agent_with(project())


@pytest.fixture
def version(serve_artifact):
    """Serves a project in the folder infra. Its outputs are its number and its configuration."""

    def serve(number, more_files=None):
        config = {key: {"type": "string", "default": "unset"} for key in ("a", "b", "own")}
        outputs = {key: f"${{{key}}}" for key in config} | {"version": number}
        files = project(config=config, outputs=outputs) | {f"only-in-{number}": ""}
        files |= more_files or {}
        url, digest = serve_artifact({f"infra/{name}": text for name, text in files.items()})
        return {"url": url, "digest": digest, "dir": "infra"}

    return serve


def load(agent, artifact, *config, **more):
    return agent.Load(api.LoadRequest(artifact=artifact, config=config, **more))


def stack_file(agent, stack):
    return yaml.safe_load((agent.workspace / f"infra/Pulumi.{stack}.yaml").read_text())


def test_a_load_removes_the_files_of_the_last_artifact(agent, version):
    load(agent, version(1))
    load(agent, version(2))
    assert [path.name for path in agent.workspace.glob("infra/only-*")] == ["only-in-2"]


def test_each_load_resets_the_configuration_but_not_the_key(agent, version):
    def deployed(artifact, *config):
        load(agent, artifact, *config)
        keys.add(stack_file(agent, "dev")["encryptedkey"])
        return outputs_of(agent.run())

    keys, one = set(), version(1)
    two = version(2, {"Pulumi.dev.yaml": "config:\n  demo:own: file\n  demo:b: file\n"})
    a, b = item("a", "hunter2", secret=True), item("b", "caller")
    assert deployed(one, a, b) == {"a": "hunter2", "b": "caller", "own": "unset", "version": 1}
    assert deployed(two, a, b) == {"a": "hunter2", "b": "caller", "own": "file", "version": 2}
    assert deployed(two) == {"a": "unset", "b": "file", "own": "file", "version": 2}
    assert len(keys) == 1


def test_a_stack_that_is_no_longer_selected_keeps_only_its_salt(agent, version):
    files = {"Pulumi.a.yaml": "secretsprovider: passphrase\n"}
    one, two = version(1, files), version(2, files)
    a = {"stack_name": "a", "create": True}
    load(agent, one, item("stale", "hunter2", secret=True), stack=a)
    salt = stack_file(agent, "a")["encryptionsalt"]
    refusal(load, agent, one, item("a:b:c", 1), stack=a)
    load(agent, two, stack={"stack_name": "b", "create": True, "secrets_provider": KEY_SERVICE})
    assert stack_file(agent, "a")["encryptionsalt"] == salt
    assert "config" not in stack_file(agent, "a")
    assert agent.Info(automation.InfoRequest()).summary.name == "b"


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ({"digest": "sha256:" + "0" * 64}, StatusCode.DATA_LOSS),
        ({"dir": "elsewhere"}, StatusCode.INVALID_ARGUMENT),
    ],
)
def test_a_bad_artifact_leaves_the_last_one_usable(agent, version, fault, code):
    load(agent, version(1))
    assert refusal(load, agent, version(2) | fault).code() == code
    assert outputs_of(agent.run())["version"] == 1


@pytest.mark.parametrize(("stack", "folder"), [("a b", "infra"), ("a\0", "infra"), ("dev", "\0")])
def test_a_bad_name_is_refused(agent, version, stack, folder):
    choice = {"stack_name": stack, "create": True}
    error = refusal(load, agent, version(1) | {"dir": folder}, stack=choice)
    assert error.code() == StatusCode.INVALID_ARGUMENT


def test_nothing_can_run_after_a_load_with_bad_configuration(agent, version):
    refusal(load, agent, version(1), item("a:b:c", 1))
    assert refusal(agent.Up, automation.UpRequest()).code() == StatusCode.FAILED_PRECONDITION


def test_an_empty_project_is_enough_to_destroy_a_stack(agent, version):
    load(agent, version(1))
    agent.run()
    empty = {"name": "demo", "runtime": "yaml"}
    agent.Load(api.LoadRequest(empty_project=empty, stack={"stack_name": "dev"}))
    assert "1 deleted" in agent.run("Destroy").stdout


def test_a_load_can_be_cancelled_while_it_waits_to_retry(agent, version, cleanup):
    busy = cleanup.enter_context(http_server(lambda handler: reply(handler, 503, Retry_After=40)))
    loading = agent.Load.future(api.LoadRequest(artifact={"url": busy, "digest": "0" * 64}))
    eventually(lambda: "trying again" in agent.log)
    loading.cancel()
    assert agent.Info(automation.InfoRequest()).summary.name == "dev"
    agent.Load(api.LoadRequest(artifact=version(1)), timeout=20)


def test_install_runs_again_only_when_dependencies_change(start_agent, serve_artifact, tmp_path):
    """A stand-in language host counts the installs. A real one would need a package index."""
    host = f"""#!{sys.executable}
import concurrent.futures, grpc
from pulumi.runtime.proto import language_pb2 as pb, language_pb2_grpc as rpc, plugin_pb2

class Host(rpc.LanguageRuntimeServicer):
    def GetPluginInfo(self, *_): return plugin_pb2.PluginInfo(version="1.0.0")
    def GetRequiredPlugins(self, *_): return pb.GetRequiredPluginsResponse()
    def InstallDependencies(self, request, _):
        open("{tmp_path}/installs", "a").write("x")
        open(request.info.root_directory + "/package-lock.json", "w").write("made by the install")
        yield pb.InstallDependenciesResponse()

server = grpc.server(concurrent.futures.ThreadPoolExecutor(2))
rpc.add_LanguageRuntimeServicer_to_server(Host(), server)
print(server.add_insecure_port("127.0.0.1:0"), flush=True)
server.start()
server.wait_for_termination()
"""
    write_program(tmp_path / "bin/pulumi-language-counting", host)
    files = project(runtime="counting") | {"package.json": "{}", "index.js": "1"}
    agent = start_agent(files, "-v", env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})

    def installs_after(**changes):
        url, digest = serve_artifact(files | changes)
        installed = agent.Load(api.LoadRequest(artifact={"url": url, "digest": digest})).installed
        return installed, len((tmp_path / "installs").read_text())

    assert installs_after(**{"index.js": "2"}) == (False, 1)
    assert installs_after(**{"package.json": "{ }"}) == (True, 2)
    assert installs_after(**{"package.json": "{ }", "index.js": "3"}) == (False, 2)


def test_the_first_load_keeps_edits_to_what_init_fetched(version, tmp_path, pulumi_env, cleanup):
    artifact, folder = version(1), tmp_path / "workspace"
    fetch = (f"--flux-url={artifact['url']}", f"--flux-digest={artifact['digest']}")
    flumi("agent", "init", "-t", folder, *fetch)
    program = (folder / "infra/Pulumi.yaml").read_text().replace('"version": 1', '"version": 9')
    edits = {"Pulumi.yaml": program, "Pulumi.dev.yaml": "config:\n  demo:own: edited\n"}
    write_files(folder / "infra", edits)
    agent = ServedAgent(folder, pulumi_env, cleanup, "--dir=infra", "--skip-install")
    gone = cleanup.enter_context(http_server(lambda handler: reply(handler, 404)))
    dev = {"stack_name": "dev", "create": True, "secrets_provider": KEY_SERVICE}
    for config in (item("a", "earlier"), item("b", "caller")):
        load(agent, artifact | {"url": gone}, config, stack=dev)
    assert outputs_of(agent.run()) == {"a": "unset", "b": "caller", "own": "edited", "version": 9}


def test_a_pod_takes_up_a_key_that_was_changed_while_it_was_idle(tmp_path, pulumi_env):
    agent = LoadingAgent(tmp_path / "share/workspace", project(), env=pulumi_env)
    dev = StackChoice("dev", create=True, secrets_provider=KEY_SERVICE)
    agent.load(project(), choice=dev)
    agent.session.pulumi("up", "--yes", "--skip-preview")
    elsewhere = shutil.copytree(agent.root, tmp_path / "elsewhere")
    change = ("stack", "change-secrets-provider", "hashivault://new", "--stack=dev")
    run("pulumi", *change, env=pulumi_env, cwd=elsewhere)
    agent.load(project(), choice=dev)
    ours, theirs = (StackFile(folder / "Pulumi.dev.yaml") for folder in (agent.root, elsewhere))
    assert ours.encryption == theirs.encryption


def test_a_load_with_a_path_filter_lists_the_projects_own_paths(agent, version):
    assert load(agent, version(1)).own_paths == []
    assert load(agent, version(2), paths={}).own_paths == ["infra"]
