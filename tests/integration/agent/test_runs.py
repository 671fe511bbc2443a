"""The runs of flumi.v1.WorkspaceService, which have an id and outlive their caller."""

import grpc
import psutil
import pytest
from grpc import StatusCode

from agent.lock_report import holder_in, holder_name
from agent.proto import CHANNEL_OPTIONS
from agent.proto import workspace_pb2 as api
from agent.proto.workspace_pb2_grpc import WorkspaceServiceStub
from agent.service.runs import RUNS_KEPT
from flumi.sandbox.processes import Process
from tests.support.agent import refusal
from tests.support.cluster import unique
from tests.support.commands import alive, pulumi_up_of
from tests.support.projects import locks, project, waiting_project
from tests.support.waiting import eventually


def new_up(**options):
    return api.StartRunRequest(id=unique("run"), up=options)


def attach(agent, run_id, **options):
    return agent.AttachRun(api.AttachRunRequest(id=run_id, **options))


def test_a_run_outlives_its_caller_and_another_can_resume_its_events(agent_with, tmp_path):
    files, gate = waiting_project(tmp_path)
    agent, start = agent_with(files), new_up()
    with grpc.insecure_channel(agent.address) as channel:
        assert WorkspaceServiceStub(channel).StartRun(start).state == api.Run.RUNNING
        first = next(attach(WorkspaceServiceStub(channel), start.id))
    with gate.reached():
        rest = attach(agent, start.id, skip_events=1)
    updates = [first, *rest]
    assert updates == list(attach(agent, start.id))
    assert updates[-1].result.changes == {"create": 3}


class TestDuringARun:
    @pytest.fixture(scope="class")
    @staticmethod
    def start(shared_agent, tmp_path_factory):
        """The request of a run that waits at its gate during these tests."""
        files, gate = waiting_project(tmp_path_factory.mktemp("run"))
        shared_agent.reset(files).StartRun(start := new_up())
        with gate.reached():
            yield start
        assert shared_agent.WaitRun(api.GetRunRequest(id=start.id)).state == api.Run.SUCCEEDED

    def test_the_same_request_starts_nothing(self, shared_agent, start):
        assert shared_agent.StartRun(start).state == api.Run.RUNNING
        assert shared_agent.log.count(f'"operation": "up {start.id}", "event": "started"') == 1

    def test_its_id_cannot_be_used_for_another_request(self, shared_agent, start):
        other = api.StartRunRequest(id=start.id, destroy={})
        assert refusal(shared_agent.StartRun, other).code() == StatusCode.ALREADY_EXISTS

    def test_another_run_is_refused(self, shared_agent, start):
        assert f"up {start.id} is in progress" in refusal(shared_agent.StartRun, new_up()).details()


def test_a_run_that_has_ended_is_not_started_again(agent_with):
    agent, start = agent_with(project(outputs={"a": 1})), new_up()
    agent.StartRun(start)
    agent.WaitRun(api.GetRunRequest(id=start.id))
    assert agent.StartRun(start).state == api.Run.SUCCEEDED
    assert agent.log.count(f'"operation": "up {start.id}", "event": "started"') == 1


async def test_an_asynchronous_caller_gets_the_result_without_pulumis_output(agent_with):
    address, start = agent_with(project(outputs={"a": 1})).address, new_up(message="hello")
    async with grpc.aio.insecure_channel(address, CHANNEL_OPTIONS) as channel:
        await WorkspaceServiceStub(channel).StartRun(start, timeout=60)
        run = await WorkspaceServiceStub(channel).WaitRun(api.GetRunRequest(id=start.id))
    assert (run.result.stdout, run.result.summary.message) == ("", "hello")


def test_an_unknown_run_is_not_found(shared_agent):
    assert refusal(attach, shared_agent, "never").code() == StatusCode.NOT_FOUND


def test_only_the_latest_runs_are_kept(agent_with):
    agent = agent_with(project())
    oldest, *kept = starts = [new_up(parallel=-1) for _ in range(RUNS_KEPT + 1)]
    for start in starts:
        agent.StartRun(start)
        assert refusal(attach, agent, start.id).code() == StatusCode.INVALID_ARGUMENT
    assert agent.GetRun(api.GetRunRequest(id=kept[0].id)).state == api.Run.FAILED
    assert "no longer kept" in refusal(agent.StartRun, oldest).details()


def test_a_run_can_be_cancelled(agent_with, tmp_path):
    files, gate = waiting_project(tmp_path)
    agent, start = agent_with(files), new_up()
    agent.StartRun(start)
    with gate.reached():
        cancelling = agent.CancelRun.future(api.CancelRunRequest(id=start.id))
        agent.wait_for_interrupt()
    assert cancelling.result().state == api.Run.CANCELLED
    assert not locks(agent.env)
    assert refusal(attach, agent, start.id).code() == StatusCode.CANCELLED


def finish(agent, dead_lock_holder):
    start = api.StartRunRequest(id=unique("run"), up={}, dead_lock_holder=dead_lock_holder)
    agent.StartRun(start)
    return agent.WaitRun(api.GetRunRequest(id=start.id))


def test_a_pulumi_that_is_killed_during_a_cancel_is_reported_as_killed(agent_with, tmp_path):
    files, gate = waiting_project(tmp_path)
    agent, start = agent_with(files), new_up()
    agent.StartRun(start)
    with gate.reached():
        cancelling = agent.CancelRun.future(api.CancelRunRequest(id=start.id))
        agent.wait_for_interrupt()
        pulumi = pulumi_up_of(agent.process.pid)
        pulumi.kill()
        assert cancelling.result().failure.reason == "Killed"


def test_a_lock_stays_if_a_living_pulumi_has_the_id_of_a_dead_one(agent_with, tmp_path, cleanup):
    files, gate = waiting_project(tmp_path)
    agent = agent_with(files)
    command = ["pulumi", "up", "--stack=dev", "--yes", "--skip-preview"]
    by_hand = Process("pulumi", command, tmp_path / "log", env=agent.env, cwd=agent.workspace)
    cleanup.callback(by_hand.kill)
    with gate.reached():
        refused = finish(agent, holder_name(by_hand.pid))
    assert refused.failure.reason == "UpdateConflict"
    assert holder_name(by_hand.pid) in refused.failure.message
    assert by_hand.wait(60) == 0


def test_a_provider_that_hangs_is_killed_after_the_grace_period(start_agent, tmp_path):
    files, gate = waiting_project(tmp_path)
    report = tmp_path / "report"
    env = {"FLUMI_INTERRUPT_GRACE_SECONDS": "1", "FLUMI_LOCK_HOLDER_FILE": str(report)}
    agent, start = start_agent(files, env=env), new_up()
    agent.StartRun(start)
    with gate.reached():
        processes = psutil.Process(agent.process.pid).children(recursive=True)
        killed = agent.CancelRun(api.CancelRunRequest(id=start.id), timeout=60)
        eventually(lambda: not alive(processes))
    assert "within its grace period of 1 s, so it was killed" in killed.failure.message
    assert holder_in(report.read_text()) == killed.lock_holder
    assert killed.pending_operations == [
        "urn:pulumi:dev::demo::localfile:index:File::gate, interrupted while reading"
    ]
    following = finish(agent, killed.lock_holder)
    assert following.state == api.Run.SUCCEEDED
    assert following.pending_operations == killed.pending_operations  # Pulumi says the same.
