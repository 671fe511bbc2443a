"""Holds a Stack's runs off, and runs a Pulumi command in its workspace pod meanwhile."""

import asyncio
import secrets
import signal
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile

from controllers.api.annotations import HOLD
from controllers.api.reasons import Reason
from controllers.api.stack import STACKS
from controllers.api.workspace_pods import MAIN, container_in
from controllers.stack.model.stack import Stack
from flumi.cluster.outcome import Say, annotation_of, hint_if_slow, polling, status_part, within
from flumi.cluster.selection import display_name
from flumi.errors import FlumiError
from flumi.text import one_line, printable, state_of
from kube import remote_command
from kube.client import Client
from kube.errors import Conflict, Forbidden, KubeError, Unavailable
from kube.objects import PODS, Json, ObjectKey, timestamp

HOLD_SECONDS = 120
_RENEWAL_SECONDS = 20
_WORKSPACE_FLAGS = ("--workspace=", "--dir=", "--env-file=")
_STATE_COMMANDS = ("about", "cancel", "destroy", "refresh", "stack", "state", "version", "whoami")


@dataclass
class _Held:
    id: str
    may_be_in_use: bool = False
    """Pulumi may still be running, so the hold is left to expire."""


async def run_pulumi(
    client: Client,
    stack: Json,
    arguments: Sequence[str],
    stdin: bytes,
    write: Callable[[int, bytes], None],
    say: Say,
    timeout: float,
) -> int:
    async with _holding(client, stack) as held:
        async with within(timeout, stack, ""):
            with hint_if_slow(say, "a run may be in progress, or your clock may be wrong"):
                hold = await _wait_for_pod(client, stack, held.id, say)
        if "stateOnly" in hold and may_run_program(arguments):
            raise FlumiError(
                f"this command may run the program, but {printable(hold['stateOnly'])}. These"
                f" commands still work, as the first argument: {', '.join(_STATE_COMMANDS)}"
            )
        key = Stack.from_object(stack).pod_key
        pod = await client.get(PODS, key)
        if pod["metadata"]["uid"] != hold["podUid"]:
            raise FlumiError(f"pod {key} was replaced before the command could start")
        command = [*_agent_command(pod), f"--stack={hold['stack']}", f"--input-bytes={len(stdin)}"]
        command += ["--", *arguments]
        held.may_be_in_use = True
        try:
            status = await remote_command.execute(
                client, key, MAIN, command, _then_an_interrupt(stdin, say), write
            )
        except Forbidden as error:
            held.may_be_in_use = False
            raise FlumiError(f"you need get and create on pods/exec: {error}") from None
        held.may_be_in_use = False
        return status


def may_run_program(arguments: Sequence[str]) -> bool:
    """Any command that is not known to be harmless counts, since Pulumi gains commands."""
    asks_for_it = any(word.startswith("--run-program") for word in arguments)
    return asks_for_it or arguments[0] not in _STATE_COMMANDS


async def _then_an_interrupt(stdin: bytes, say: Say) -> AsyncIterator[bytes]:
    """The first signal interrupts Pulumi, which needs time to stop. A second ends this process."""
    signalled, loop = asyncio.Event(), asyncio.get_running_loop()
    before = {
        signum: signal.signal(signum, lambda *_: loop.call_soon_threadsafe(signalled.set))
        for signum in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield stdin
        await signalled.wait()
    finally:
        for signum, handler in before.items():
            signal.signal(signum, handler)
    say("Interrupting Pulumi, and waiting until it has stopped.")
    yield b"!"


def _agent_command(pod: Json) -> list[str]:
    """Start the agent as the pod does, which depends on the image. In a pod's spec, $$ is $."""
    main = container_in(pod["spec"], MAIN)
    program = takewhile(lambda word: word != "serve", main["command"])
    flags = (word for word in main["args"] if word.startswith(_WORKSPACE_FLAGS))
    return [word.replace("$$", "$") for word in (*program, "pulumi", *flags)]


async def _wait_for_pod(client: Client, stack: Json, hold_id: str, say: Say) -> Json:
    said = state_of(stack).message
    async for latest in polling(client, stack):
        if (hold := status_part(latest, "hold")).get("id") == hold_id:
            if "error" in hold:
                raise FlumiError(f"cannot prepare the workspace: {printable(hold['error'])}")
            return hold
        if (state := state_of(latest)).reason == Reason.CRD_OUTDATED:  # It cannot record a hold.
            raise FlumiError(f"cannot prepare the workspace: {printable(state.message)}")
        if state.message != said:
            say(f"{display_name(stack)}: {one_line(said := state.message)}")
    raise FlumiError(f"{display_name(stack)} was deleted")


@asynccontextmanager
async def _holding(client: Client, stack: Json) -> AsyncIterator[_Held]:
    """If the hold cannot be renewed, the block is cancelled before runs may start again."""
    held = _Held(secrets.token_hex(6))

    async def renew() -> None:
        while True:
            await asyncio.sleep(_RENEWAL_SECONDS)
            try:
                await _set_hold(client, stack, held.id, HOLD_SECONDS)
                lease.reschedule(asyncio.get_running_loop().time() + HOLD_SECONDS / 2)
            except Unavailable:
                continue
            except (FlumiError, KubeError):
                return lease.reschedule(0)

    await _set_hold(client, stack, held.id, HOLD_SECONDS)
    renewing = asyncio.create_task(renew())
    try:
        async with asyncio.timeout(HOLD_SECONDS / 2) as lease:
            yield held
    except TimeoutError:
        raise FlumiError(
            "the command was interrupted, because runs could not be held off"
        ) from None
    finally:
        renewing.cancel()
        if not held.may_be_in_use:
            with suppress(FlumiError, KubeError):
                await _set_hold(client, stack, held.id, 0)


async def _set_hold(client: Client, stack: Json, hold_id: str, seconds: float) -> None:
    while True:
        latest = await client.get(STACKS, ObjectKey.of(stack))
        orders = Stack.from_object(latest).annotations
        if orders.hold_id != hold_id and orders.hold_until > time.time():
            raise FlumiError(
                f"another `flumi pulumi` is using {display_name(stack)}. Its annotation {HOLD}"
                f" says: {one_line(annotation_of(latest, HOLD))}"
            )
        value = f"{hold_id} until {timestamp(time.time() + seconds)}" if seconds else None
        version = latest["metadata"]["resourceVersion"]
        changes = {"metadata": {"resourceVersion": version, "annotations": {HOLD: value}}}
        with suppress(Conflict):
            await client.merge_patch(STACKS, ObjectKey.of(stack), changes)
            return
