"""Runs a Pulumi command in the workspace pod of a Stack that is held."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractContextManager
from itertools import takewhile
from typing import NamedTuple

from controllers.api.stack import Hold
from controllers.api.workspace_pods import MAIN
from flumi.cluster.holding import HeldStack
from flumi.cluster.pods import StoredPod, get_pod
from flumi.cluster.progress import InterruptingPulumi, Report
from flumi.errors import FlumiError
from flumi.text import printable
from kube import remote_command
from kube.client import Client
from kube.errors import Forbidden

_WORKSPACE_FLAGS = ("--workspace=", "--dir=", "--env-file=")
_STATE_COMMANDS = ("about", "cancel", "destroy", "refresh", "stack", "state", "version", "whoami")
_INTERRUPT = b"!"
"""The agent interrupts Pulumi when anything follows the input that it was told to expect."""


class PulumiCommand(NamedTuple):
    arguments: Sequence[str]
    stdin: bytes
    write: Callable[[int, bytes], None]
    """Gets the number of a stream, and what Pulumi has written to it."""
    interruption: Callable[[], AbstractContextManager[asyncio.Event]]
    """Is entered while Pulumi runs, and gives the event that interrupts it."""


async def run_pulumi(
    client: Client, held: HeldStack, hold: Hold, command: PulumiCommand, report: Report
) -> int:
    """Run the command in the pod that `hold` names, and return Pulumi's exit status."""
    if hold.state_only is not None and may_run_program(command.arguments):
        raise FlumiError(
            f"this command may run the program, but {printable(hold.state_only)}. These"
            f" commands still work, as the first argument: {', '.join(_STATE_COMMANDS)}"
        )
    pod = await get_pod(client, held.stack.pod_key)
    if pod.uid != hold.pod_uid:
        raise FlumiError(f"pod {pod.key} was replaced before the command could start")
    words = [
        *_agent_command(pod),
        f"--stack={hold.stack}",
        f"--input-bytes={len(command.stdin)}",
        "--",
        *command.arguments,
    ]
    held.may_be_in_use = True
    try:
        status = await remote_command.execute(
            client, pod.key, MAIN, words, _input_then_interrupt(command, report), command.write
        )
    except Forbidden as error:
        held.may_be_in_use = False
        raise FlumiError(f"you need get and create on pods/exec: {error}") from None
    held.may_be_in_use = False
    return status


def may_run_program(arguments: Sequence[str]) -> bool:
    """True unless the command is known to use only the state, since Pulumi gains commands."""
    asks_for_it = any(word.startswith("--run-program") for word in arguments)
    return asks_for_it or arguments[0] not in _STATE_COMMANDS


async def _input_then_interrupt(command: PulumiCommand, report: Report) -> AsyncIterator[bytes]:
    with command.interruption() as interrupted:
        yield command.stdin
        await interrupted.wait()
    report(InterruptingPulumi())
    yield _INTERRUPT


def _agent_command(pod: StoredPod) -> list[str]:
    """Return the words that start the agent as the pod does, which depends on the image."""
    main = next(container for container in pod.spec.containers if container.name == MAIN)
    program = takewhile(lambda word: word != "serve", main.command)
    flags = (word for word in main.args if word.startswith(_WORKSPACE_FLAGS))
    # In a pod's spec, $$ stands for $.
    return [word.replace("$$", "$") for word in (*program, "pulumi", *flags)]
