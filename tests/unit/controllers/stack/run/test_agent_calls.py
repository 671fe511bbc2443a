"""What the manager sends to the agent, and what it makes of the answers."""

import asyncio
import re
from base64 import b64encode
from types import SimpleNamespace
from urllib.parse import quote

import grpc
import pytest

from agent.engine.command import CommandResult
from agent.engine.diagnosis import diagnose
from agent.errors import (
    Busy,
    DownloadFailed,
    GitUnreachable,
    Interrupted,
    InvalidInput,
    PulumiFailed,
    RunNotFound,
    RuntimeMissing,
    ShuttingDown,
    StackNotFound,
    Unsupported,
)
from agent.ownership import Owner, owner_in
from agent.proto import workspace_pb2
from agent.proto.automation_pb2 import OutputValue
from agent.proto.workspace_pb2_grpc import WorkspaceServiceStub
from agent.redaction import MASK
from agent.service.dispatch import handlers_of
from agent.service.messages import config_items
from agent.service.statuses import status_of
from agent.service.workspace import WorkspaceService
from controllers.api.locks import MAX_LOCKS, Lock
from controllers.stack.act import ActionRunner
from controllers.stack.memory import Memory
from controllers.stack.model import actions
from controllers.stack.model.results import AgentBusy, Answer, RunState
from controllers.stack.rules.decide import decide
from controllers.stack.run import calls, outputs, preparing, requests
from controllers.stack.workspace.connections import Connections
from controllers.stack.workspace.slots import Slots
from kube.certificates import self_signed
from tests.support.observations import (
    SETTINGS,
    after,
    deployed,
    loaded,
    loading,
    observe,
    selected,
    stack,
)

OPTIONS = {
    "targets": ["a"],
    "targetDependents": True,
    "refresh": True,
    "updateTemplate": {
        "spec": {"target": ["b"], "refresh": False, "parallel": 2, "continueOnError": True}
    },
}


def start_request(subject):
    return requests.start_request(decide(selected(observe(subject))).action)


def test_the_update_template_overrides_the_spec():
    up = start_request(stack(**OPTIONS)).up
    assert (up.target, up.target_dependents, up.refresh, up.parallel) == (["b"], True, False, 2)


def test_an_updates_message_ends_with_the_stacks_mark_whatever_the_user_wrote():
    forged = Owner("ns/other", "other", "far").mark
    message = start_request(stack(updateTemplate={"spec": {"message": forged}})).up.message
    assert message.startswith(forged)
    assert owner_in(message) == ("ns/s", "s", SETTINGS.installation)


def test_a_destroy_is_never_targeted():
    spec = OPTIONS | {"destroyOnFinalize": True, "runProgram": True}
    destroy = start_request(
        stack(
            status=deployed(),
            annotations={"pulumi.com/destroy-anyway": "true"},
            deleted=True,
            **spec,
        )
    ).destroy
    assert (destroy.target, destroy.run_program, destroy.continue_on_error) == ([], True, True)


def test_outputs_keep_within_the_status_and_none_is_lost():
    values = {f"n{number}": b'"' + b"x" * 30_000 + b'"' for number in range(10)}
    values |= {"deep": b"[" * 200 + b"]" * 200, "": b"1", "_": b"2", "..": b"3", "é" * 300: b"null"}
    shown = outputs.for_status(outputs.by_key({n: OutputValue(value=v) for n, v in values.items()}))
    assert len(shown) == len(values)
    assert (shown["_"], shown["deep"]) == (2, "[too large]")
    assert list(shown.values()).count("[too large]") == 3


def test_an_output_with_a_secret_in_its_name_keeps_that_name_only_in_the_secret():
    value = OutputValue(value=b"1", masked_name="url-[secret]")
    named = outputs.by_key({"url-hunter22": value})
    shown = outputs.for_status(named)
    assert (list(named), shown) == (["url-hunter22"], {"url-[secret]": "[secret]"})


class FaultyService(WorkspaceService):
    """StartRun answers INTERNAL, before or after it has started the run."""

    def __init__(self, starts_the_run):
        self.starts_the_run = starts_the_run

    async def start_run(self, _):
        raise RuntimeError

    async def get_run(self, request):
        if not self.starts_the_run:
            raise RunNotFound
        return workspace_pb2.Run(id=request.id, state="RUNNING")


class FailingLoad(WorkspaceService):
    def __init__(self, error):
        self.error = error

    async def load(self, _):
        raise self.error


async def start_on(service, action, call=calls.start_run):
    server = grpc.aio.server(handlers=[handlers_of(service)])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel:

            async def agent_at(_):
                return WorkspaceServiceStub(channel)

            return await call(SimpleNamespace(agent_at=agent_at), action)
    finally:
        await server.stop(None)


async def test_a_start_that_fails_inside_the_agent_is_retried_with_backoff():
    seen = selected(observe(stack()))
    result = await start_on(FaultyService(starts_the_run=False), decide(seen).action)
    last = decide(after(seen, result)).status.last_update
    assert "did not start the run: INTERNAL" in last.message
    assert last.next_attempt_time


async def test_a_run_that_started_despite_an_error_is_followed():
    action = decide(selected(observe(stack()))).action
    assert (await start_on(FaultyService(starts_the_run=True), action)).state is RunState.RUNNING


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (ShuttingDown("the agent is shutting down"), "PodLost"),
        (Interrupted("interrupted"), "PodLost"),
        (DownloadFailed("any words"), "UpdateFailed"),
        (GitUnreachable("any words"), "UpdateFailed"),
        (StackNotFound("any words"), "StackNotFound"),
        (InvalidInput("the workspace is busy: no stack named dev"), "UpdateFailed"),
    ],
)
async def test_a_failed_load_gets_its_reason_from_the_errors_type_alone(error, reason):
    action = decide(loading(observe(stack()))).action
    assert (await start_on(FailingLoad(error), action, preparing.load_project)).reason == reason


async def select_failing_with(error):
    action = decide(loaded(observe(stack()))).action
    return await start_on(FailingLoad(error), action, preparing.select_stack)


async def test_an_unknown_flag_in_an_install_is_not_blamed_on_pulumis_version():
    failure = await select_failing_with(Unsupported("an install script has no flag --fast"))
    assert failure.reason == "UpdateFailed"


async def test_the_longest_name_of_a_toolchain_fits_in_a_calls_trailers():
    failure = await select_failing_with(RuntimeMissing("no such language", "語" * 2000))
    assert (failure.message, failure.toolchain) == ("load failed: no such language", "語" * 33)


async def test_a_busy_agent_is_no_failure():
    assert await select_failing_with(Busy("any words")) == AgentBusy("any words")


LOCK_TIME = "2027-01-01T08:00:00.5+01:00"


def conflict_with(*holders, start="", mask=str):
    lines = [f"  file:///a.json: created by {holder} at {LOCK_TIME}" for holder in holders]
    stderr = "\n".join([f"error: {start}the stack is currently locked by some lock(s).", *lines])
    return diagnose(CommandResult("", stderr, 255), None, "3", mask)


async def test_a_lock_that_keeps_a_stack_from_being_created_arrives_in_parts():
    conflict = conflict_with("me@corp@laptop (pid 7)", start="could not create stack: ")
    (lock,) = (await select_failing_with(conflict)).locks
    assert lock == Lock(user="me@corp", host="laptop", pid=7, time=LOCK_TIME, stack_is_missing=True)
    assert lock.declaration == f"laptop (pid 7) at {LOCK_TIME}"


async def test_a_secret_is_masked_in_a_lock_even_if_it_spans_two_parts():
    def mask(text):
        return text.replace("hunter2", MASK).replace("open@sesame", MASK)

    conflict = conflict_with("hunter2@one (pid 7)", "open@sesame (pid 8)", mask=mask)
    failure = await select_failing_with(conflict)
    assert failure.locks == (Lock(user=MASK, host="one", pid=7, time=LOCK_TIME),)
    assert not re.search("hunter2|sesame", repr(failure))


@pytest.mark.parametrize("letter", ["a", "\N{LOCK}"])
async def test_many_long_locks_fit_in_a_calls_trailers(letter):
    conflict = conflict_with(*(f"{letter * 900}@{letter * 900} (pid {pid})" for pid in range(30)))
    status = status_of(conflict, "load")
    ((_, details),) = status.trailers
    assert len(quote(status.message, safe=" ")) + len(b64encode(details)) < 8000
    locks = (await select_failing_with(conflict)).locks
    assert [lock.pid for lock in locks] == list(range(MAX_LOCKS))
    assert {len(lock.host.encode()) for lock in locks} == {100}


async def test_a_message_cannot_pass_for_a_lock_or_a_refused_configuration():
    words = f"validating stack config: created by me@host (pid 7) at {LOCK_TIME}"
    failure = await select_failing_with(PulumiFailed(words))
    assert (failure.locks, failure.config_was_refused) == ((), False)


@pytest.fixture
async def closed_connection():
    """The manager holds an agent's channel, which is closed because the pod has been deleted."""
    identity, seen = self_signed("flumi-manager"), loaded(observe(stack()))

    async def own_identity():
        return identity

    connections = Connections(own_identity, "127.0.0.1:1")
    connections.note_pod(seen.pod.key, None, seen.pod)
    held = await connections.agent_at(
        seen.pod.agent._replace(certificate=identity.certificate.decode())
    )
    connections.note_pod(seen.pod.key, seen.pod, None)
    await asyncio.gather(*(asyncio.all_tasks() - {asyncio.current_task()}))

    async def agent_at(_):
        return held

    connections.agent_at = agent_at
    return connections, seen


async def test_a_pod_deleted_between_two_calls_fails_the_attempt_without_a_crash(closed_connection):
    connections, seen = closed_connection
    failure = await preparing.select_stack(connections, decide(seen).action)
    assert failure.message == "the workspace pod was deleted before the run started"


async def test_a_pod_deleted_before_a_question_about_its_run_gives_no_reply(closed_connection):
    connections, seen = closed_connection
    question = actions.GetRun(seen.pod.agent, "up-1")
    assert await calls.ask_about_run(connections, question) is Answer.NO_REPLY


async def test_a_slow_call_that_grpc_cancels_is_not_waited_for_any_longer():
    async def agent_at(_):
        raise asyncio.CancelledError

    seen, woken = loaded(observe(stack())), asyncio.Queue()
    memory = Memory(Slots(1, [], woken.put_nowait))
    connections = SimpleNamespace(agent_at=agent_at)
    actor = ActionRunner(None, None, None, connections, None, None, None, memory, woken.put_nowait)
    await actor.act(seen.stack, decide(seen).action)
    async with asyncio.timeout(10):
        assert await woken.get() == seen.stack.key
    assert memory.last_action_of(seen.stack) is None


@pytest.mark.parametrize(
    ("spec", "file", "words"),
    [
        (
            {"configFrom": {"url": {"stack": "db", "output": "dsn"}}},
            "secrets/db-outputs/dsn",
            "configFrom.url needs the key dsn of the Secret db-outputs, which is missing. Stack db"
            " writes it, so run `flumi reconcile db`",
        ),
        (
            {"secretsRef": {"a": {"type": "Secret", "secret": {"name": "cloud", "key": "k"}}}},
            "secrets/cloud/k",
            "secretsRef.a needs the key k of the Secret cloud, which is missing. Create it",
        ),
        (
            {"configRef": {"a": {"name": "settings", "key": "k"}}},
            "configMaps/settings/k",
            "configRef.a needs the key k of the ConfigMap settings, which is missing. Create it",
        ),
    ],
)
async def test_a_missing_value_is_named_by_its_object_and_not_by_its_file(spec, file, words):
    secret = {"outputs": {"dsn": MASK}, "outputsSecret": {"name": "db-outputs", "uid": "1"}}
    producer = stack("db", deployed() | secret | {"identity": None})
    action = decide(loaded(observe(stack(**spec), producer))).action
    items = requests.select_request(action).config
    assert [item.value_from.path for item in items] == [file]
    with pytest.raises(InvalidInput) as refusal:
        config_items(items)
    assert (
        await start_on(FailingLoad(refusal.value), action, preparing.select_stack)
    ).message == words


@pytest.mark.parametrize(("given", "kept"), [("0a1b", "0a1b"), ("0a1b; echo hello #", "")])
def test_a_plans_id_that_is_unsafe_in_a_command_is_dropped(given, kept):
    assert calls._report_of(Run(state=Run.SUCCEEDED, result={"plan_id": given})).plan_id == kept
