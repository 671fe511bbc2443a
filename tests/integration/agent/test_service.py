import json
import os
import signal
import sys
from pathlib import Path

import grpc
import psutil
import pytest
from google.protobuf.json_format import MessageToDict
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from agent.proto import automation_pb2 as api
from tests.support.agent import error_info, outputs_of, refusal, write_files
from tests.support.commands import alive, failure, run
from tests.support.projects import file_resource, locks, project, waiting_project
from tests.support.waiting import eventually


def urn(name):
    return f"urn:pulumi:dev::demo::localfile:index:File::{name}"


def installed(env):
    return run("pulumi", "version", env=env).stdout.strip().removeprefix("v")


def health(agent):
    return health_pb2_grpc.HealthStub(agent.channel).Check(health_pb2.HealthCheckRequest()).status


def test_a_stacks_life_through_every_rpc(start_agent, pulumi_env, tmp_path):
    made = tmp_path / "made"
    outputs = {"size": "${made.size}", "hidden": {"inner": {"fn::secret": "hunter2"}}}
    agent = start_agent(
        project(resources={"made": file_resource(made, "é")}, outputs=outputs), "-v"
    )
    assert agent.PulumiVersion(api.PulumiVersionRequest()).version == installed(pulumi_env)
    assert agent.WhoAmI(api.WhoAmIRequest()).url == pulumi_env["PULUMI_BACKEND_URL"]
    agent.Install(api.InstallRequest())
    for rpc in ("Info", "SetAllConfig", "AddEnvironments", "Preview", "Refresh", "Up", "Destroy"):
        error = refusal(getattr(agent, rpc), getattr(api, f"{rpc}Request")())
        assert error.code() == StatusCode.FAILED_PRECONDITION
    select = api.SelectStackRequest
    assert refusal(agent.SelectStack, select()).code() == StatusCode.INVALID_ARGUMENT
    assert refusal(agent.SelectStack, select(stack_name="dev")).code() == StatusCode.NOT_FOUND
    assert agent.SelectStack(select(stack_name="dev", create=True)).summary.name == "dev"
    error = refusal(agent.AddEnvironments, api.AddEnvironmentsRequest(environment=["a/b"]))
    assert "does not support environments" in error.details()

    assert "+ 2 to create" in agent.run("Preview").stdout
    assert not made.exists()
    *events, last = (MessageToDict(message) for message in agent.Up(api.UpRequest(message="--")))
    assert made.read_text() == "é"
    assert [event["event"]["sequence"] for event in events] == list(range(len(events)))
    (counts,) = (e["event"]["summaryEvent"] for e in events if "summaryEvent" in e["event"])
    assert (counts["resourceChanges"], counts["PolicyPacks"]) == ({"create": 2}, {})
    assert last["result"]["projectInfo"] == {"name": "demo", "runtime": "yaml"}
    history = run("pulumi", "stack", "history", "--json", env=pulumi_env, cwd=agent.workspace)
    assert json.loads(history.stdout)[0]["message"] == last["result"]["summary"]["message"] == "--"
    summary = agent.Info(api.InfoRequest()).summary
    assert (summary.resource_count, summary.last_update.seconds > 0) == (3, True)

    result = agent.run(expect_no_changes=True)
    assert result.summary.result == "succeeded"
    assert {name: (o.value, o.secret) for name, o in result.outputs.items()} == {
        "size": (b"2", False),
        "hidden": (b'{"inner":"hunter2"}', True),
    }
    made.write_text("drift")
    assert (
        "no changes were expected"
        in refusal(agent.Refresh, api.RefreshRequest(expect_no_changes=True)).details()
    )
    assert agent.run("Refresh").summary.result == "succeeded"
    agent.run("Destroy", remove=True)
    assert not made.exists()
    assert refusal(agent.Info, api.InfoRequest()).code() == StatusCode.FAILED_PRECONDITION
    assert refusal(agent.SelectStack, select(stack_name="dev")).code() == StatusCode.NOT_FOUND
    assert list(Path(pulumi_env["TMPDIR"]).glob("flumi-runs-*/*")) == []


def test_options_take_effect_or_are_refused_by_name(start_agent, tmp_path):
    a, b, c = (tmp_path / name for name in "abc")
    resources = {p.name: file_resource(p, "x") for p in (a, c)} | {
        "b": file_resource(b, "${a.path}", deleteBeforeReplace=True)
    }
    agent = start_agent(project(resources=resources, outputs={"n": [1.5, "a", None, {}]}))
    agent.run(target=[urn("a")], parallel=1)
    assert (a.exists(), b.exists(), c.exists()) == (True, False, False)

    c.write_text("in the way")
    assert (
        "File exists"
        in refusal(agent.Up, api.UpRequest(continue_on_error=True, parallel=1)).details()
    )
    assert b.exists()
    c.unlink()
    a.write_text("drift")
    result = agent.run(refresh=True, replace=[urn("b")])
    assert (a.read_text(), "1 replaced" in result.stdout) == ("x", True)
    stored = run(
        "pulumi",
        "stack",
        "output",
        "--json",
        cwd=agent.workspace,
        env=psutil.Process(agent.process.pid).environ(),
    )
    assert outputs_of(result) == json.loads(stored.stdout) != {}
    agent.run("Destroy", target=[urn("a")], target_dependents=True)
    assert (a.exists(), b.exists(), c.exists()) == (False, False, True)

    assert (
        "no-such-pack"
        in refusal(
            agent.Preview, api.PreviewRequest(policy_pack=[{"name": "no-such-pack"}])
        ).details()
    )
    for call, request, words in (
        (agent.Up, api.UpRequest(parallel=-1), "parallel"),
        (agent.Up, api.UpRequest(target=["--yes"]), "target"),
        (agent.Up, api.UpRequest.FromString(b"\xf8\x01\x01"), "field 31 of UpRequest"),
    ):
        error = refusal(call, request)
        assert (error.code(), words in error.details()) == (StatusCode.INVALID_ARGUMENT, True)
    assert c.exists()


def test_a_newer_option_works_or_is_refused_by_name(start_agent, pytestconfig):
    agent = start_agent(project())
    agent.run()
    for rpc in ("Refresh", "Destroy"):
        if pytestconfig.getoption("pulumi"):
            assert agent.run(rpc, run_program=True).summary.result == "succeeded"
            continue
        error = refusal(getattr(agent, rpc), getattr(api, f"{rpc}Request")(run_program=True))
        assert (error.code(), error.details()) == (
            StatusCode.INVALID_ARGUMENT,
            "the option run_program needs the flag --run-program, which Pulumi 3.125.0 does not have",
        )


def test_during_an_update(start_agent, pulumi_env, tmp_path):
    files, gate = waiting_project(tmp_path)
    agent, rival = start_agent(files), start_agent(files)
    stream = agent.Up(api.UpRequest())
    with gate.reached():
        next(message for message in stream if urn("first") in str(message.event))
        assert health(agent) == health_pb2.HealthCheckResponse.SERVING
        assert agent.Info(api.InfoRequest()).summary.name == "dev"
        for call, request in ((agent.Up, api.UpRequest()), (agent.Install, api.InstallRequest())):
            error = refusal(call, request)
            assert (error.code(), error.details()) == (
                StatusCode.ABORTED,
                "the workspace is busy: up is in progress",
            )
        error = refusal(rival.Up, api.UpRequest())
        info = error_info(error)
        assert (error.code(), error.details()[:11]) == (StatusCode.UNKNOWN, "up failed: ")
        assert (info.reason, info.code) == ("UpdateConflict", 409)
        (lock,) = locks(pulumi_env)
        assert (
            f"(pid {json.loads(lock.read_text())['pid']}) has held the stack's lock for"
            in info.message
        )
    assert list(stream)[-1].result.summary.result == "succeeded"


def interrupted(agent):
    return eventually(lambda: "Interrupting Pulumi" in agent.log)


def test_cancelling_interrupts_once_and_the_next_up_succeeds(start_agent, pulumi_env, tmp_path):
    files, gate = waiting_project(tmp_path)
    agent = start_agent(files)
    stream = agent.Up(api.UpRequest())
    with gate.reached():
        stream.cancel()
        interrupted(agent)
    assert "1 created" in agent.run().stdout  # The first was saved, and is not made again.
    assert (tmp_path / "second").exists()
    assert agent.log.count("Interrupting Pulumi") == 1

    for _ in range(3):  # Also while Pulumi is still starting.
        stream = agent.Up(api.UpRequest())
        eventually(lambda: psutil.Process(agent.process.pid).children())
        stream.cancel()
        agent.run()
    assert not locks(pulumi_env)


AS_INIT = (
    *(sys.executable, "-c"),
    "import ctypes, os, sys; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0);"
    "os.execv(sys.argv[1], sys.argv[1:])",
)


def test_sigterm_waits_for_pulumi_and_orphans_are_reaped(start_agent, pulumi_env, tmp_path):
    """A subreaper adopts orphans as process 1 does, and needs no privilege."""
    files, gate = waiting_project(tmp_path)
    tool = write_files(
        tmp_path / "bin", {"pulumi": '#!/bin/sh\n(true &)\nPATH=${PATH#*:} exec pulumi "$@"'}
    )
    (tool / "pulumi").chmod(0o755)
    agent = start_agent(files, env={"PATH": f"{tool}:{pulumi_env['PATH']}"}, wrapper=AS_INIT)
    init = psutil.Process(agent.process.pid)
    eventually(lambda: len(init.children()) == 1)

    stream = agent.Up(api.UpRequest())
    with gate.reached():
        family = init.children(recursive=True)
        agent.signal(signal.SIGTERM)
        interrupted(agent)
        assert health(agent) == health_pb2.HealthCheckResponse.NOT_SERVING
        assert refusal(agent.Info, api.InfoRequest()).code() == StatusCode.UNAVAILABLE
        assert agent.process.wait(0) is None
    assert refusal(lambda: stream).code() == StatusCode.CANCELLED
    assert agent.process.wait(30) == 0
    assert not locks(pulumi_env)
    eventually(lambda: not alive(family))
    assert "1 created" in start_agent(files).run().stdout


def test_twenty_megabytes_pass_and_a_slow_reader_holds_nothing_up(start_agent, pulumi_env):
    big = os.urandom(10 * 2**20).hex()
    files = project(outputs={"big": {"fn::readFile": "./big"}}) | {"big": big}
    agent = start_agent(files, options=[("grpc.http2.bdp_probe", 0)])
    stream = agent.Up(api.UpRequest())
    eventually(lambda: '"operation": "up", "event": "succeeded"' in agent.log, seconds=90)
    *events, last = stream
    assert max(message.ByteSize() for message in events) > len(big)
    assert outputs_of(last.result) == {"big": big}


def test_failures_carry_the_diagnosis_without_secrets_of_the_environment(start_agent, tmp_path):
    secrets = {"DB_PASSWORD": "from-the-env", "API_TOKEN": "from the file", "DSN": "named-by-flag"}
    (tmp_path / "env").write_bytes(b"\xef\xbb\xbf# Mine\r\nexport API_TOKEN='from the file'\r\n")
    runtime = {"name": "yaml", "options": {"compiler": "sh leak.sh"}}
    leak = 'echo "refused $DB_PASSWORD, $API_TOKEN, $DSN $(yes é | head -n 9000) end" >&2; exit 1'
    flags = ("--skip-install", "--stack=dev", f"--env-file={tmp_path}/env", "--secret-env=DSN")
    env = {name: value for name, value in secrets.items() if name != "API_TOKEN"}
    agent = start_agent(project(runtime=runtime) | {"leak.sh": leak}, *flags, env=env)
    error = refusal(agent.Up, api.UpRequest())
    assert (error.code(), error_info(error)) == (StatusCode.UNKNOWN, None)
    assert "refused [secret], [secret], [secret]" in error.details()
    said = error.details() + agent.log
    assert not [value for value in secrets.values() if value in said]


def test_a_failed_install_is_aborted(start_agent):
    error = refusal(
        start_agent(project(runtime="absent"), "--skip-install").Install, api.InstallRequest()
    )
    assert (error.code(), "pulumi-language-absent" in error.details()) == (StatusCode.ABORTED, True)


def test_a_secret_of_the_environment_is_kept_out_of_events(start_agent):
    agent = start_agent(
        project(outputs={"a": "in from-the-env", "b": "plain"}), env={"DB_PASSWORD": "from-the-env"}
    )
    *events, last = agent.Up(api.UpRequest())
    assert "from-the-env" not in str(events) + last.result.stdout + agent.log
    assert {name: o.secret for name, o in last.result.outputs.items()} == {"a": True, "b": False}


def test_reflection_describes_it_and_it_listens_on_loopback(start_agent):
    agent = start_agent(project(), "--skip-install")
    described = ProtoReflectionDescriptorDatabase(agent.channel)
    assert {"agent.AutomationService", "flumi.v1.WorkspaceService"} < set(described.get_services())
    (service,) = described.FindFileContainingSymbol("agent.AutomationService").service
    assert len(service.method) == 11
    listening = [
        c for c in psutil.Process(agent.process.pid).net_connections() if c.status == "LISTEN"
    ]
    assert [c.laddr.ip.removeprefix("::ffff:") for c in listening] == ["127.0.0.1"]
    port = f"--port={listening[0].laddr.port}"
    assert "in use" in failure("agent", "serve", "-w", agent.workspace, "--skip-install", port)


@pytest.mark.parametrize(
    ("files", "flags", "problem"),
    [
        ({"a": ""}, (), "no Pulumi.yaml"),
        ({"Pulumi.yaml": "name: a\n  b: ["}, (), "malformed at line 2"),
        (project() | {"env": "A=1\nhunter2 oops\n"}, ("--env-file=env",), "env, line 2"),
        (project(), ("--auth-mode=kube",), "needs --kube-audience"),
    ],
)
def test_a_bad_start_is_one_line(tmp_path, pulumi_env, files, flags, problem):
    write_files(tmp_path, files)
    error = failure("agent", "serve", "-w", ".", "--port=0", *flags, env=pulumi_env, cwd=tmp_path)
    assert problem in error
    assert "hunter2" not in error


def test_kube_authentication(start_agent, namespace, write_kubeconfig):
    own, caller, stranger = (namespace.account([]) for _ in range(3))
    use = {"apiGroups": ["auto.pulumi.com"], "resources": ["workspaces/rpc"], "verbs": ["use"]}
    namespace.grant(caller, [use | {"resourceNames": ["mine"]}])
    namespace.grant(stranger, [use | {"resourceNames": ["another"]}])
    agent = start_agent(
        project(),
        *("--skip-install", "--host=127.0.0.1", "--auth-mode=kube", "--kube-audience=mine.test"),
        f"--kubeconfig={write_kubeconfig({'token': namespace.token(own)})}",
        env={"WORKSPACE_NAMESPACE": namespace.name, "WORKSPACE_NAME": "mine"},
    )

    def call(token, rpc="PulumiVersion"):
        metadata = [("authorization", f"Bearer {token}")] if token else []
        try:
            answer = getattr(agent, rpc)(getattr(api, f"{rpc}Request")(), metadata=metadata)
            return list(answer) if rpc == "Up" else StatusCode.OK, ""
        except grpc.RpcError as error:
            return error.code(), error.details()

    good = namespace.token(caller, ["mine.test"])
    code, why = call(good)
    assert (code, 'resources: ["tokenreviews"]' in why) == (StatusCode.UNAUTHENTICATED, True)
    reviews = {
        "apiGroups": ["authentication.k8s.io", "authorization.k8s.io"],
        "resources": ["tokenreviews", "subjectaccessreviews"],
        "verbs": ["create"],
    }
    namespace.grant(own, [reviews], cluster_wide=True)
    eventually(lambda: call(good)[0] == StatusCode.OK)
    for rpc in ("PulumiVersion", "Up"):
        for token in (
            None,
            "made-up",
            namespace.token(caller, ["another"]),
            namespace.token(caller),
        ):
            assert call(token, rpc)[0] == StatusCode.UNAUTHENTICATED
        assert (
            call(namespace.token(stranger, ["mine.test"]), rpc)[0] == StatusCode.PERMISSION_DENIED
        )
    assert health(agent) == health_pb2.HealthCheckResponse.SERVING
    assert good[-20:] not in agent.log
