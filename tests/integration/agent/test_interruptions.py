"""What the agent does while an update runs, and when its caller cancels it."""

import signal

import psutil
import pytest
from grpc import StatusCode

from agent.proto import automation_pb2 as api
from tests.support.agent import refusal
from tests.support.commands import pulumi_up_of
from tests.support.projects import locks, project, waiting_project
from tests.support.waiting import eventually


class TestDuringAnUpdate:
    @pytest.fixture(scope="class")
    @staticmethod
    def stream(shared_agent, tmp_path_factory):
        """An update that waits at its gate during these tests, and must succeed after them."""
        files, gate = waiting_project(tmp_path_factory.mktemp("update"))
        stream = shared_agent.reset(files).Up(api.UpRequest())
        with gate.reached():
            yield stream
        assert list(stream)[-1].result.summary.result == "succeeded"

    def test_events_arrive_before_it_ends(self, stream):
        assert any("localfile:index:File::first" in str(message.event) for message in stream)

    def test_the_agent_is_healthy(self, shared_agent, stream):
        assert shared_agent.health() == "SERVING"

    def test_info_answers(self, shared_agent, stream):
        assert shared_agent.Info(api.InfoRequest()).summary.name == "dev"

    @pytest.mark.parametrize("rpc", ["Up", "Install"])
    def test_another_change_is_refused(self, shared_agent, stream, rpc):
        error = refusal(getattr(shared_agent, rpc), getattr(api, f"{rpc}Request")())
        assert error.code() == StatusCode.ABORTED
        assert error.details() == "the workspace is busy: up is in progress"


def test_cancelling_interrupts_pulumi_once_and_keeps_its_progress(agent_with, tmp_path):
    files, gate = waiting_project(tmp_path)
    agent = agent_with(files)
    stream = agent.Up(api.UpRequest())
    with gate.reached():
        stream.cancel()
        agent.wait_for_interrupt()
    assert "1 created" in agent.run().stdout  # Only the second file was still missing.
    assert (tmp_path / "second").exists()
    assert agent.log.count("Interrupting Pulumi") == 1


def test_cancelling_while_pulumi_starts_leaves_no_lock(agent_with):
    agent = agent_with(project(outputs={"a": 1}))
    for _ in range(3):
        stream = agent.Up(api.UpRequest())
        eventually(psutil.Process(agent.process.pid).children)
        stream.cancel()
        agent.run()
    assert not locks(agent.env)


def test_the_next_update_removes_the_lock_of_a_pulumi_that_crashed(agent_with, tmp_path):
    files, gate = waiting_project(tmp_path)
    agent = agent_with(files)
    stream = agent.Up(api.UpRequest())
    with gate.reached():
        pulumi = pulumi_up_of(agent.process.pid)
        pulumi.send_signal(signal.SIGABRT)
        assert refusal(list, stream).code() == StatusCode.UNKNOWN
    assert locks(agent.env)
    agent.run()
    assert not locks(agent.env)
