"""The `flumi agent serve` process: how it starts, listens and stops."""

import signal
import sys

import psutil
import pytest
from grpc import StatusCode

from agent.proto import automation_pb2 as api
from tests.support.agent import KEY_SERVICE, refusal, write_files, write_program
from tests.support.commands import alive, failure
from tests.support.projects import locks, project, waiting_project
from tests.support.waiting import eventually

# Runs a command as a subreaper, which adopts orphans as process 1 does but needs no privilege.
AS_INIT = (
    *(sys.executable, "-c"),
    "import ctypes, os, sys; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0);"
    "os.execv(sys.argv[1], sys.argv[1:])",
)


def test_it_listens_only_on_loopback_by_default(shared_agent):
    sockets = psutil.Process(shared_agent.process.pid).net_connections()
    hosts = [s.laddr.ip.removeprefix("::ffff:") for s in sockets if s.status == "LISTEN"]
    assert hosts == ["127.0.0.1"]


def test_a_second_agent_cannot_share_the_port(shared_agent, pulumi_env, tmp_path):
    port = shared_agent.address.rpartition(":")[2]
    flags = ("-w", write_files(tmp_path, project()), "--skip-install", f"--port={port}")
    assert "in use" in failure("agent", "serve", *flags, env=pulumi_env)


@pytest.mark.parametrize(
    ("flag", "problem"),
    [("--env-file=env", "env, line 2"), ("--auth-mode=kube", "needs --kube-audience")],
)
def test_a_bad_start_ends_with_one_line(tmp_path, pulumi_env, flag, problem):
    write_files(tmp_path, project() | {"env": "A=1\nhunter2 oops\n"})
    error = failure("agent", "serve", "-w", ".", "--port=0", flag, env=pulumi_env, cwd=tmp_path)
    assert problem in error
    assert "hunter2" not in error


def test_as_process_1_it_reaps_orphans(start_agent, pulumi_env, tmp_path):
    # The agent runs `pulumi version` as it starts. This stand-in leaves an orphan behind.
    write_program(tmp_path / "bin/pulumi", "#!/bin/sh\n(true &)\necho v3.125.0")
    env = {"PATH": f"{tmp_path}/bin:{pulumi_env['PATH']}"}
    agent = start_agent(project(), "--skip-install", env=env, wrapper=AS_INIT)
    eventually(lambda: len(psutil.Process(agent.process.pid).children()) == 1)


def test_on_sigterm_it_waits_for_pulumi_to_save_its_state(start_agent, tmp_path):
    files, gate = waiting_project(tmp_path)
    flags = ("--skip-install", "--stack=dev", f"--secrets-provider={KEY_SERVICE}")
    agent = start_agent(files, *flags, wrapper=AS_INIT)
    stream = agent.Up(api.UpRequest())
    with gate.reached():
        descendants = psutil.Process(agent.process.pid).children(recursive=True)
        agent.signal(signal.SIGTERM)
        agent.wait_for_interrupt()
        assert agent.health() == "NOT_SERVING"
        assert refusal(agent.Info, api.InfoRequest()).code() == StatusCode.UNAVAILABLE
        assert agent.process.wait(0) is None
    assert refusal(lambda: stream).code() == StatusCode.CANCELLED
    assert agent.process.wait(30) == 0
    assert not locks(agent.env)
    eventually(lambda: not alive(descendants))
    assert "1 created" in agent.pulumi("up", "--yes", "--skip-preview")
