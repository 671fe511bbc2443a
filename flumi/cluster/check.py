"""Tests an installation: creates a Program and a Stack, verifies them, and deletes them again."""

import asyncio
import secrets
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from agent.errors import AgentError
from agent.fetch.artifact import Fetch
from controllers.api.reasons import Reason
from controllers.api.summary import StackState
from flumi.cluster.backend import Backend
from flumi.cluster.objects import ManagedObject, StoredProgram, StoredStack
from flumi.cluster.outcome import wait_for_outcome
from flumi.cluster.progress import DownloadWarning, LeftoverDeleted, Report
from flumi.cluster.selection import Managed, list_objects
from flumi.cluster.source_status import PublishedArtifact
from flumi.cluster.watching import POLL_SECONDS, read_again
from flumi.errors import FlumiError
from flumi.text import one_line
from kube.client import Client
from kube.errors import KubeError, NotFound
from kube.objects import Json, ObjectKey, epoch_of, timestamp
from kube.strategic_merge import merge

PROJECT = "flumi-check"
LABEL = "pulumi.com/check"
EXPIRES = "pulumi.com/check-expires"


class CheckStep(Enum):
    BACKEND_ANSWERS = auto()
    OBJECT_IS_READY = auto()
    ARTIFACT_IS_SERVED = auto()
    BACKEND_HAS_STACK = auto()
    STACK_IS_GONE = auto()
    CLEANED_UP = auto()


class PassedStep(NamedTuple):
    step: CheckStep
    name: str = ""
    """The backend, object or Pulumi stack that the step has verified."""


class EndToEndCheck:
    def __init__(
        self, client: Client, namespace: str, passed: Callable[[PassedStep], None], report: Report
    ) -> None:
        self._client = client
        self._key = ObjectKey(namespace, f"{PROJECT}-{secrets.token_hex(5)}")
        self._passed = passed
        self._report = report
        self._steps: asyncio.Task[None] | None = None
        self._activity = ""
        """What the check is doing, for the error if it is stopped."""
        self._expires = ""
        self._attempted: list[type[ManagedObject]] = []

    async def run(
        self, body: Json | None, spec: Json, backend: Backend | None, seconds: float
    ) -> None:
        """Run the check, and always clean up.

        `body` replaces the built-in Program, and `spec` has more fields for the Stack. Without a
        backend, check only the Program.
        """
        self._expires = timestamp(time.time() + 2 * seconds)
        self._steps = asyncio.create_task(self._run_steps(body, spec, backend))
        problems = []
        try:
            async with asyncio.timeout(seconds):
                await self._steps
        except TimeoutError:
            problems.append(f"after {seconds:g} s the check is still {self._activity}")
        except asyncio.CancelledError:
            problems.append(f"interrupted while {self._activity}")
        except (FlumiError, KubeError) as error:
            problems.append(str(error))
        finally:
            try:
                async with asyncio.timeout(seconds):
                    await self._clean_up(backend if problems else None)
            except (TimeoutError, FlumiError, KubeError) as error:
                cause = str(error) or f"still {self._activity}"
                problems.append(f"{self._key} may be left behind: {cause}")
        if problems:
            raise FlumiError("; and ".join(problems))
        self._passed(PassedStep(CheckStep.CLEANED_UP))

    def interrupt(self) -> None:
        """Skip the remaining steps, and go on to the cleanup."""
        if self._steps:
            self._steps.cancel()

    async def _run_steps(self, body: Json | None, spec: Json, backend: Backend | None) -> None:
        self._activity = "looking for objects that earlier checks left behind"
        await self._delete_expired([StoredStack, StoredProgram] if backend else [StoredProgram])
        if backend:
            await self._backend_has_stack(backend)
            self._passed(PassedStep(CheckStep.BACKEND_ANSWERS, backend.name))

        outputs = {"token": secrets.token_hex(8)}
        fields = merge(body or {"program": {"outputs": outputs}}, {"program": {"name": PROJECT}})
        program = await self._create_and_wait(StoredProgram, fields)
        if backend is None:
            await self._download(program)
            return

        spec = _stack_spec(spec, self._key.name, backend.qualified(self._key.name))
        stack = await self._create_and_wait(StoredStack, {"spec": spec})
        if body is None and stack.status.outputs != outputs:
            raise FlumiError(f"{stack} is Ready, but lacks the output of its Program")
        await self._verify_in_backend_and_delete(stack, backend)

    async def _verify_in_backend_and_delete(self, stack: StoredStack, backend: Backend) -> None:
        name = self._key.name
        if not await self._backend_has_stack(backend):
            raise FlumiError(f"{stack} is Ready, but {backend.name} has no stack {name}")
        self._passed(PassedStep(CheckStep.BACKEND_HAS_STACK, name))
        await self._delete(stack, keep_waiting=False)
        if await self._backend_has_stack(backend):
            raise FlumiError(f"{stack} is gone, but {backend.name} still has {name}")
        self._passed(PassedStep(CheckStep.STACK_IS_GONE))

    async def _backend_has_stack(self, backend: Backend) -> bool:
        self._activity = "asking the backend"
        return await backend.has_stack(PROJECT, self._key.name)

    async def _create_and_wait(self, kind: type[Managed], fields: Json) -> Managed:
        resource = kind.resource
        self._activity = f"waiting for the {resource.kind} {self._key}"
        # Record the attempt first, because an interrupted request may still create the object.
        self._attempted.append(kind)
        marks = {"labels": {LABEL: "true"}, "annotations": {EXPIRES: self._expires}}
        envelope = {
            "apiVersion": resource.api_version,
            "kind": resource.kind,
            "metadata": self._key._asdict() | marks,
        }
        created = kind(await self._client.create(resource, fields | envelope))
        ready = await wait_for_outcome(self._client, created, self._report)
        if ready is None:
            raise FlumiError(f"{created} was deleted")
        self._passed(PassedStep(CheckStep.OBJECT_IS_READY, str(ready)))
        return ready

    async def _download(self, program: StoredProgram) -> None:
        self._activity = "downloading the artifact"
        if program.status.artifact is None:
            raise FlumiError(f"{program} is Ready, but has no artifact")
        await asyncio.to_thread(_fetch, program.status.artifact, self._report)
        self._passed(PassedStep(CheckStep.ARTIFACT_IS_SERVED))

    async def _delete(self, obj: ManagedObject, *, keep_waiting: bool) -> None:
        """Delete the object and wait until it is gone.

        Raise if the Stack's destroy fails. With `keep_waiting`, wait for its retries instead, and
        turn destroyOnFinalize off if the Pulumi stack does not exist.
        """
        self._activity = f"deleting {obj}"
        with suppress(NotFound):
            await self._client.delete(obj.resource, obj.key, obj.uid)
        while latest := await read_again(self._client, obj):
            summary = latest.summary
            self._activity = f"deleting {obj}: {one_line(summary.message)}"
            if not keep_waiting and summary.state in (StackState.STALLED, StackState.FAILED):
                raise FlumiError(f"{obj} cannot be destroyed: {one_line(summary.message)}")
            if summary.reason == Reason.STACK_NOT_FOUND:
                changes = {"spec": {"destroyOnFinalize": False}}
                await self._client.merge_patch(obj.resource, obj.key, changes)
            await asyncio.sleep(POLL_SECONDS)

    async def _clean_up(self, backend: Backend | None) -> None:
        for kind in reversed(self._attempted):
            with suppress(NotFound):
                obj = kind(await self._client.get(kind.resource, self._key))
                await self._delete(obj, keep_waiting=True)
        # The Pulumi stack is created before the first run. Deleting a Stack that never ran destroys
        # nothing, so the empty Pulumi stack may still be there.
        if backend and StoredStack in self._attempted and await self._backend_has_stack(backend):
            await backend.remove_stack(PROJECT, self._key.name)

    async def _delete_expired(self, kinds: Sequence[type[ManagedObject]]) -> None:
        """Delete the objects of earlier checks that were killed before they could clean up."""
        for kind in kinds:
            for obj in await list_objects(self._client, kind, self._key.namespace, LABEL):
                if _has_expired(obj):
                    with suppress(NotFound):
                        await self._client.delete(obj.resource, obj.key, obj.uid)
                        self._report(LeftoverDeleted(obj))


def _has_expired(obj: ManagedObject) -> bool:
    """True if the object has a valid time of expiry, and that time has passed."""
    expires = obj.annotation(EXPIRES)
    try:
        return bool(expires) and epoch_of(expires) < time.time()
    except ValueError:
        return False


def _fetch(artifact: PublishedArtifact, report: Report) -> None:
    def warn(message: str) -> None:
        report(DownloadWarning(message))

    try:
        with tempfile.TemporaryDirectory(prefix="flumi-check-") as folder:
            Fetch(artifact.url, artifact.digest, warn).into(Path(folder))
    except AgentError as error:
        raise FlumiError(str(error)) from None


def _stack_spec(given: Json, program: str, pulumi_stack: str) -> Json:
    # The stack is temporary, so a random passphrase that nobody keeps is enough.
    passphrase = {"type": "Literal", "literal": {"value": secrets.token_hex(16)}}
    variables = {"PULUMI_CONFIG_PASSPHRASE": passphrase} | given.get("envRefs", {})
    fixed = {
        "stack": pulumi_stack,
        "programRef": {"name": program},
        "destroyOnFinalize": True,
        "updateTemplate": {"spec": {"remove": True}},
    }
    spec: Json = merge(given | {"envRefs": variables}, fixed)
    return spec
