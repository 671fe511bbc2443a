import os
import sys

import grpc
import yaml
from grpc import StatusCode

from agent.client import Agent
from agent.proto import automation_pb2 as automation
from agent.proto import workspace_pb2 as api
from agent.service.runs import RUNS_KEPT
from tests.support.agent import item, outputs_of, refusal, write_files
from tests.support.projects import locks, project, waiting_project
from tests.support.servers import http_server, reply
from tests.support.waiting import eventually


def attach(agent, run_id, **options):
    return agent.AttachRun(api.AttachRunRequest(id=run_id, **options))


def test_a_run_outlives_its_caller_and_runs_once(start_agent, tmp_path):
    files, gate = waiting_project(tmp_path)
    agent = start_agent(files)
    start = api.StartRunRequest(id="one", up={"message": "hello"})
    with grpc.insecure_channel(agent.address) as channel:
        assert Agent(channel).StartRun(start).state == api.Run.RUNNING
        first = next(attach(Agent(channel), "one"))
    with gate.reached():
        assert agent.StartRun(start).state == api.Run.RUNNING
        other = api.StartRunRequest(id="one", destroy={})
        assert refusal(agent.StartRun, other).code() == StatusCode.ALREADY_EXISTS
        assert (
            "up one is in progress"
            in refusal(agent.StartRun, api.StartRunRequest(id="2", up={})).details()
        )
        rest = attach(agent, "one", skip_events=1)
    updates = [first, *rest]
    assert updates == list(attach(agent, "one"))
    assert updates[-1].result.changes == {"create": 3}
    assert agent.StartRun(start).state == api.Run.SUCCEEDED
    assert agent.log.count('"operation": "up one", "event": "started"') == 1
    brief = agent.WaitRun(api.GetRunRequest(id="one"))
    assert (brief.result.stdout, brief.result.summary.message) == ("", "hello")
    assert refusal(attach, agent, "never").code() == StatusCode.NOT_FOUND

    for number in range(RUNS_KEPT):
        agent.StartRun(api.StartRunRequest(id=str(number), up={"parallel": -1}))
        assert refusal(attach, agent, str(number)).code() == StatusCode.INVALID_ARGUMENT
    assert agent.GetRun(api.GetRunRequest(id="0")).state == api.Run.FAILED
    assert "no longer kept" in refusal(agent.StartRun, start).details()


def test_a_run_can_be_cancelled(start_agent, pulumi_env, tmp_path):
    files, gate = waiting_project(tmp_path)
    agent = start_agent(files)
    agent.StartRun(api.StartRunRequest(id="one", up={}))
    with gate.reached():
        cancelling = agent.CancelRun.future(api.CancelRunRequest(id="one"))
        eventually(lambda: "Interrupting Pulumi" in agent.log)
    assert cancelling.result().state == api.Run.CANCELLED
    assert not locks(pulumi_env)
    assert refusal(attach, agent, "one").code() == StatusCode.CANCELLED


def test_loading_replaces_the_files_and_sets_configuration_afresh(start_agent, serve_artifact):
    def version(number, own):
        config = {key: {"type": "string", "default": "unset"} for key in ("a", "b", "own")}
        outputs = {key: f"${{{key}}}" for key in config} | {"version": number}
        files = project(config=config, outputs=outputs) | {f"only-in-{number}": ""} | own
        url, digest = serve_artifact({f"infra/{name}": text for name, text in files.items()})
        return {"url": url, "digest": digest, "dir": "infra"}

    def deployed(artifact, *config, **more):
        agent.Load(api.LoadRequest(artifact=artifact, config=config, **more))
        salts.add(next(line for line in stack_file.read_text().splitlines() if "salt" in line))
        return list(outputs_of(agent.run()).items())

    agent, salts = start_agent(project(), "--skip-install"), set()
    stack_file = agent.workspace / "infra/Pulumi.dev.yaml"
    one = version(1, {})
    two = version(2, {"Pulumi.dev.yaml": "config:\n  demo:own: file\n  demo:b: file\n"})
    a, b = item("a", "hunter2", secret=True), item("b", "caller")
    stack = {"stack_name": "dev", "create": True}
    assert dict(deployed(one, a, b, stack=stack)) == {
        "a": "hunter2",
        "b": "caller",
        "own": "unset",
        "version": 1,
    }
    assert dict(deployed(two, a, b)) == {"a": "hunter2", "b": "caller", "own": "file", "version": 2}
    assert dict(deployed(two)) == {"a": "unset", "b": "file", "own": "file", "version": 2}
    assert len(salts) == 1
    assert [path.name for path in agent.workspace.glob("infra/only-*")] == ["only-in-2"]

    for broken, code in (
        (one | {"digest": "sha256:" + "0" * 64}, StatusCode.DATA_LOSS),
        (one | {"dir": "elsewhere"}, StatusCode.INVALID_ARGUMENT),
    ):
        assert refusal(agent.Load, api.LoadRequest(artifact=broken)).code() == code
    assert outputs_of(agent.run())["version"] == 2

    refusal(agent.Load, api.LoadRequest(artifact=one, config=[item("a:b:c", 1)]))
    assert refusal(agent.Up, automation.UpRequest()).code() == StatusCode.FAILED_PRECONDITION
    empty = {"name": "demo", "runtime": "yaml"}
    agent.Load(api.LoadRequest(empty_project=empty, stack={"stack_name": "dev"}))
    assert "1 deleted" in agent.run("Destroy").stdout


def test_install_runs_again_only_when_dependencies_change(start_agent, serve_artifact, tmp_path):
    """The language host is a stand-in that counts installs; a real one would need an index."""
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
    tools = write_files(tmp_path / "bin", {"pulumi-language-counting": host})
    (tools / "pulumi-language-counting").chmod(0o755)
    files = project(runtime="counting") | {"package.json": "1", "index.js": "1"}
    agent = start_agent(files, "-v", env={"PATH": f"{tools}:{os.environ['PATH']}"})

    def installs_after(**changes):
        url, digest = serve_artifact(files | changes)
        installed = agent.Load(api.LoadRequest(artifact={"url": url, "digest": digest})).installed
        return installed, len((tmp_path / "installs").read_text())

    assert installs_after(**{"index.js": "2"}) == (False, 1)
    assert installs_after(**{"package.json": "2"}) == (True, 2)
    assert installs_after(**{"package.json": "2", "index.js": "3"}) == (False, 2)


def test_loads_keep_encryption_forget_all_else_and_can_be_cancelled(
    start_agent, serve_artifact, cleanup
):
    url, digest = serve_artifact(project() | {"Pulumi.a.yaml": "secretsprovider: passphrase\n"})
    agent = start_agent(project(), "--skip-install")

    def load(stack, *config, **artifact):
        artifact = {"url": url, "digest": digest} | artifact
        stack = {"stack_name": stack, "create": True}
        return api.LoadRequest(artifact=artifact, stack=stack, config=config)

    def stack_file():
        return yaml.safe_load((agent.workspace / "Pulumi.a.yaml").read_text())

    agent.Load(load("a", item("stale", "hunter2", secret=True)))
    salt = stack_file()["encryptionsalt"]
    refusal(agent.Load, load("a", item("a:b:c", 1)))
    agent.Load(load("b"))
    assert (stack_file()["encryptionsalt"], "config" in stack_file()) == (salt, False)
    for bad in (load("a b"), load("a\0"), load("a", dir="\0")):
        assert refusal(agent.Load, bad).code() == StatusCode.INVALID_ARGUMENT

    busy = cleanup.enter_context(http_server(lambda handler: reply(handler, 503, Retry_After=40)))
    loading = agent.Load.future(load("a", url=busy, digest="0" * 64))
    eventually(lambda: "trying again" in agent.log)
    loading.cancel()
    assert agent.Info(automation.InfoRequest()).summary.name == "b"
    agent.Load(load("a"), timeout=20)
