"""`flumi check`: creates a Program and a Stack, verifies them, and deletes them again."""

import asyncio
import secrets
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from agent.errors import AgentError
from agent.fetch.artifact import Fetch
from controllers.api.stack import STACKS
from fileserver.programs import PROGRAMS
from flumi.cluster.backend import Backend
from flumi.cluster.outcome import POLL_SECONDS, Say, read_again, wait_for_outcome
from flumi.cluster.selection import display_name, resource_of
from flumi.errors import FlumiError
from flumi.text import one_line, state_of
from kube.client import Client
from kube.errors import KubeError, NotFound
from kube.objects import Json, ObjectKey, Resource, epoch_of, timestamp
from kube.strategic_merge import merge

PROJECT = "flumi-check"
LABEL = "pulumi.com/check"
EXPIRES = "pulumi.com/check-expires"


class Check:
    def __init__(self, client: Client, namespace: str, passed: Say, say: Say) -> None:
        self._client = client
        self._key = ObjectKey(namespace, f"{PROJECT}-{secrets.token_hex(5)}")
        self._passed: Say = lambda step: passed(f"ok: {step}")
        self._say = say
        self._step = ""
        self._expires = ""
        self._attempted: list[Resource] = []

    async def run(
        self, body: Json | None, spec: Json, backend: Backend | None, seconds: float
    ) -> None:
        """Run the check, and always clean up. Without a backend, check only the Program."""
        self._expires = timestamp(time.time() + 2 * seconds)
        steps = asyncio.create_task(self._steps(body, spec, backend))
        _cancel_on_first_signal(steps)
        problems = []
        try:
            async with asyncio.timeout(seconds):
                await steps
        except TimeoutError:
            problems.append(f"after {seconds:g} s the check is still {self._step}")
        except asyncio.CancelledError:
            problems.append(f"interrupted while {self._step}")
        except (FlumiError, KubeError) as error:
            problems.append(str(error))
        finally:
            try:
                async with asyncio.timeout(seconds):
                    await self._clean_up(backend if problems else None)
            except (TimeoutError, FlumiError, KubeError) as error:
                problems.append(
                    f"{self._key} may be left behind: {str(error) or f'still {self._step}'}"
                )
        if problems:
            raise FlumiError("; and ".join(problems))
        self._passed("cleaned up")

    async def _steps(self, body: Json | None, spec: Json, backend: Backend | None) -> None:
        name, token = self._key.name, secrets.token_hex(8)
        self._step = "looking for objects that earlier checks left behind"
        await self._delete_expired([STACKS, PROGRAMS] if backend else [PROGRAMS])
        if backend:
            self._step = "asking the backend"
            await backend.has_stack(PROJECT, name)
            self._passed(f"the backend {backend.name} answers")
        own = {"program": {"outputs": {"token": token}}}
        program = await self._create_and_wait(
            PROGRAMS, merge(body or own, {"program": {"name": PROJECT}})
        )
        if backend is None:
            await self._download(program["status"]["artifact"])
            return
        stack = await self._create_and_wait(
            STACKS, {"spec": _spec(spec, name, backend.qualified(name))}
        )
        if body is None and stack["status"].get("outputs") != {"token": token}:
            raise FlumiError(f"{display_name(stack)} is Ready, but lacks the output of its Program")
        self._step = "asking the backend"
        if not await backend.has_stack(PROJECT, name):
            raise FlumiError(
                f"{display_name(stack)} is Ready, but {backend.name} has no stack {name}"
            )
        self._passed(f"the backend has the stack {name}")
        await self._delete(stack, keep_waiting=False)
        self._step = "asking the backend"
        if await backend.has_stack(PROJECT, name):
            raise FlumiError(f"{display_name(stack)} is gone, but {backend.name} still has {name}")
        self._passed("the Stack is deleted, and the backend no longer has it")

    async def _create_and_wait(self, resource: Resource, fields: Json) -> Json:
        self._step = f"waiting for the {resource.kind} {self._key}"
        # Record the attempt first, because an interrupted request may still create the object.
        self._attempted.append(resource)
        marks = {"labels": {LABEL: "true"}, "annotations": {EXPIRES: self._expires}}
        envelope = {"apiVersion": resource.api_version, "kind": resource.kind}
        metadata = self._key._asdict() | marks
        obj = await self._client.create(resource, fields | envelope | {"metadata": metadata})
        if (ready := await wait_for_outcome(self._client, obj, self._say)) is None:
            raise FlumiError(f"{display_name(obj)} was deleted")
        self._passed(f"{display_name(obj)} is Ready")
        return ready

    async def _download(self, artifact: Json) -> None:
        self._step = "downloading the artifact"
        await asyncio.to_thread(_fetch, artifact["url"], artifact["digest"], self._say)
        self._passed("its URL serves the advertised digest")

    async def _delete(self, obj: Json, *, keep_waiting: bool) -> None:
        """Delete the object and wait until it is gone.

        Raise if the Stack's destroy fails. With `keep_waiting`, wait for its retries instead, and
        turn destroyOnFinalize off if the Pulumi stack does not exist.
        """
        self._step = f"deleting {display_name(obj)}"
        with suppress(NotFound):
            await self._client.delete(resource_of(obj), ObjectKey.of(obj), obj["metadata"]["uid"])
        while latest := await read_again(self._client, obj):
            state = state_of(latest)
            self._step = f"deleting {display_name(obj)}: {one_line(state.message)}"
            if not keep_waiting and state.name in ("Stalled", "Retrying"):
                raise FlumiError(
                    f"{display_name(obj)} cannot be destroyed: {one_line(state.message)}"
                )
            if state.name == "Stalled" and state.reason == "StackNotFound":  # Nothing to destroy.
                changes = {"spec": {"destroyOnFinalize": False}}
                await self._client.merge_patch(STACKS, ObjectKey.of(obj), changes)
            await asyncio.sleep(POLL_SECONDS)

    async def _clean_up(self, backend: Backend | None) -> None:
        for resource in reversed(self._attempted):
            with suppress(NotFound):
                await self._delete(await self._client.get(resource, self._key), keep_waiting=True)
        # The Pulumi stack is created before the first run. Deleting a Stack that never ran destroys
        # nothing, so the empty Pulumi stack may still be there.
        if (
            backend
            and STACKS in self._attempted
            and await backend.has_stack(PROJECT, self._key.name)
        ):
            await backend.remove_stack(PROJECT, self._key.name)

    async def _delete_expired(self, resources: list[Resource]) -> None:
        """Delete the objects of earlier checks that were killed before they could clean up."""
        for resource in resources:
            for obj in await self._client.list_all(resource, self._key.namespace, LABEL):
                metadata = obj["metadata"]
                with suppress(NotFound, KeyError, ValueError):
                    if epoch_of(metadata["annotations"][EXPIRES]) < time.time():
                        await self._client.delete(resource, ObjectKey.of(obj), metadata["uid"])
                        self._say(f"deleted {display_name(obj)}, which an earlier check left")


def _fetch(url: str, digest: str, say: Say) -> None:
    try:
        with tempfile.TemporaryDirectory(prefix="flumi-check-") as folder:
            Fetch(url, digest, say).into(Path(folder))
    except AgentError as error:
        raise FlumiError(str(error)) from None


def _spec(given: Json, name: str, stack: str) -> Json:
    # The stack is temporary, so a random passphrase that nobody keeps is enough.
    passphrase = {"type": "Literal", "literal": {"value": secrets.token_hex(16)}}
    variables = {"PULUMI_CONFIG_PASSPHRASE": passphrase} | given.get("envRefs", {})
    fixed = {
        "stack": stack,
        "programRef": {"name": name},
        "destroyOnFinalize": True,
        "updateTemplate": {"spec": {"remove": True}},
    }
    spec: Json = merge(given | {"envRefs": variables}, fixed)
    return spec


def _cancel_on_first_signal(steps: asyncio.Task[None]) -> None:
    """Make the first signal cancel the steps, which starts the cleanup. A second one exits."""
    loop, signals = asyncio.get_running_loop(), (signal.SIGINT, signal.SIGTERM)

    def stop() -> None:
        steps.cancel()
        for signum in signals:
            loop.remove_signal_handler(signum)
            signal.signal(signum, signal.SIG_DFL)

    for signum in signals:
        loop.add_signal_handler(signum, stop)
