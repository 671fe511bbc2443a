"""Finds the artifact that a Program has published."""

import asyncio

from controllers.api.summary import StackState
from flumi.cluster.objects import StoredProgram
from flumi.cluster.selection import get_object
from flumi.cluster.source_status import PublishedArtifact
from flumi.errors import FlumiError
from kube.client import Client
from kube.objects import ObjectKey

_WAIT_SECONDS = 30
_POLL_SECONDS = 0.2


async def current_artifact(client: Client, key: ObjectKey) -> PublishedArtifact:
    """Return the Program's artifact.

    Wait until the latest edit is published, so that an older revision is never deployed.
    """
    try:
        async with asyncio.timeout(_WAIT_SECONDS):
            while True:
                program = await get_object(client, StoredProgram, key)
                if artifact := _artifact_of_latest_edit(program):
                    return artifact
                await asyncio.sleep(_POLL_SECONDS)
    except TimeoutError:
        raise FlumiError(
            f"Program {key} is not published after {_WAIT_SECONDS} s: is the manager running?"
        ) from None


def _artifact_of_latest_edit(program: StoredProgram) -> PublishedArtifact | None:
    if program.summary.state is StackState.PENDING:
        return None
    if program.summary.state is StackState.STALLED:
        raise FlumiError(f"{program} is stalled: {program.summary.message}")
    return program.status.artifact
