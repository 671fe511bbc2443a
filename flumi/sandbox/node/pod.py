"""Runs one Pod's init containers and main containers, and reports status as a kubelet does."""

import asyncio
import os
import random
import shutil
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import structlog

from agent.children import signal_on_parent_death
from flumi.sandbox.node import eviction
from flumi.sandbox.node.containers import MARK, Mounts, expand, kill_all
from flumi.sandbox.node.values import ACCOUNT_VOLUME, CannotStart, PodValues, is_refreshed
from kube.client import Client
from kube.errors import KubeError, Unavailable
from kube.objects import PODS, Json, ObjectKey, Resource, timestamp

log = structlog.get_logger()

NODES = Resource("", "v1", "nodes", "Node")
NODE_NAME = "sandbox"

_UNSCHEDULABLE = {
    "type": "PodScheduled",
    "status": "False",
    "reason": "Unschedulable",
    "message": "the sandbox's node lacks a label in the pod's nodeSelector",
}
_RETRY_SECONDS = 1
_FORCED_GRACE_SECONDS = 2
# A kubelet rewrites a pod's volumes whenever it syncs the pod. It does so after this period, and
# when the pod's metadata changes or a container ends.
_SYNC_SECONDS = 60
_REFRESH_DELAY_SECONDS = 0.05


@dataclass(frozen=True)
class PodRecord:
    key: ObjectKey
    version: int
    uid: str
    manifest: Json

    @classmethod
    def from_object(cls, obj: Json) -> "PodRecord":
        metadata = obj["metadata"]
        return cls(ObjectKey.of(obj), int(metadata["resourceVersion"]), metadata["uid"], obj)


class PodRunner:
    def __init__(self, client: Client, pod: Json, folder: Path, logs: Path) -> None:
        self._client = client
        self._pod = pod
        self.key, self._uid = ObjectKey.of(pod), pod["metadata"]["uid"]
        self._claims, self._folder, self._logs = folder / "claims", folder / self._uid, logs
        # The address is random, because several sandboxes may share the loopback network.
        self._address = "127." + ".".join(str(random.randint(1, 254)) for _ in range(3))
        self._values = PodValues(client, pod, self._address, folder.parent)
        self._init = pod["spec"].get("initContainers", [])
        self._main = pod["spec"]["containers"]
        waiting = {"waiting": {"reason": "PodInitializing"}}
        self._states: dict[str, Json] = {c["name"]: waiting for c in self._init + self._main}
        self._processes: list[asyncio.subprocess.Process] = []
        self._stopping = asyncio.Event()
        self._reporting = asyncio.Lock()
        self._log_starts: dict[str, int] = {}
        self._volumes: dict[str, Path] = {}
        self._sync = asyncio.Event()
        self._is_evicted = False

    def update(self, metadata: Json) -> None:
        """Take note of the pod's present metadata."""
        if any(metadata.get(k) != self._values.metadata.get(k) for k in ("annotations", "labels")):
            self._sync.set()
        self._values.metadata = metadata

    def log_of(self, container: str) -> tuple[Path, int] | None:
        """Return the log file and the offset where this pod's output starts.

        Return None if the container has not started.
        """
        start = self._log_starts.get(container)
        return None if start is None else (self._log_file(container), start)

    def has_ended(self, container: str) -> bool:
        return "terminated" in self._states[container]

    def _log_file(self, container: str) -> Path:
        return self._logs / f"pod_{self.key.namespace}_{self.key.name}_{container}.log"

    def stop(self, grace: float | None) -> None:
        """Send SIGTERM now, and SIGKILL after `grace` seconds.

        `grace` is None if the Pod object is already gone.
        """
        if not self._stopping.is_set():
            self._stopping.set()
            for process in self._processes:
                with suppress(ProcessLookupError):
                    process.terminate()
        seconds = grace or _FORCED_GRACE_SECONDS
        asyncio.get_running_loop().call_later(seconds, kill_all, self._folder)

    async def run(self) -> None:
        try:
            await self._wait_until_it_fits()
            await self._bind()
            phase = "Succeeded" if await self._run_containers() else "Failed"
            await (self._report_eviction() if self._is_evicted else self._report(phase))
            await self._stopping.wait()
        except Exception:
            log.exception("cannot run a pod", pod=str(self.key))
        kill_all(self._folder)
        shutil.rmtree(self._folder, ignore_errors=True)
        await self._send_until_answered(
            lambda: self._client.delete(PODS, self.key, self._uid, gracePeriodSeconds=0)
        )

    async def _wait_until_it_fits(self) -> None:
        """Do what the scheduler does with a nodeSelector that the node's labels do not match."""
        selector = self._pod["spec"].get("nodeSelector", {})
        while selector and not self._stopping.is_set():
            with suppress(KubeError):
                node = await self._client.get(NODES, ObjectKey("", NODE_NAME))
                if selector.items() <= node["metadata"].get("labels", {}).items():
                    return
                await self._set_status({"conditions": [_UNSCHEDULABLE]})
            await asyncio.sleep(_RETRY_SECONDS)

    async def _bind(self) -> None:
        """Bind the pod to this node. The API server gives an unbound pod no grace period."""
        binding = {"metadata": self.key._asdict(), "target": {"name": NODE_NAME}}
        await self._send_until_answered(lambda: self._client.create(PODS, binding, "binding"))

    async def _send_until_answered(self, request: Callable[[], Awaitable[object]]) -> None:
        """Repeat the request until the API server answers.

        A refusal usually means that the pod is gone, so it is only logged.
        """
        while True:
            try:
                await request()
            except Unavailable:
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            except KubeError as error:
                log.info("a request about a pod was refused", pod=str(self.key), error=str(error))
            return

    async def _run_containers(self) -> bool:
        refreshing = asyncio.create_task(self._refresh_volumes())
        evicting = asyncio.create_task(self._evict_when_over_limit())
        try:
            for container in self._init:
                if not await self._run_container(container, "Pending"):
                    return False
            return all(
                await asyncio.gather(*(self._run_container(c, "Running") for c in self._main))
            )
        finally:
            refreshing.cancel()
            evicting.cancel()

    async def _evict_when_over_limit(self) -> None:
        await eviction.wait_until_over_limit(self._main, self._folder / "volumes")
        self._is_evicted = True
        kill_all(self._folder)

    async def _report_eviction(self) -> None:
        for states in eviction.REPORTS:
            statuses = [_status_of(container, **states) for container in self._main]
            await self._set_status(
                {"phase": "Failed", "containerStatuses": statuses} | eviction.EVICTED
            )
            await asyncio.sleep(eviction.CHECK_SECONDS)

    async def _mount_volumes(self) -> None:
        """Create the volumes that do not exist yet. Containers share them as they are."""
        for volume in self._pod["spec"].get("volumes", ()):
            if volume["name"] not in self._volumes:
                place = await self._values.mount(volume, self._folder / "volumes", self._claims)
                self._volumes[volume["name"]] = place

    async def _refresh_volumes(self) -> None:
        """Rewrite the volumes late, and one after another, so that they can disagree for a time."""
        seconds = _SYNC_SECONDS
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._sync.wait()
            self._sync.clear()
            seconds = _SYNC_SECONDS
            for volume in filter(is_refreshed, self._pod["spec"].get("volumes", ())):
                await asyncio.sleep(_REFRESH_DELAY_SECONDS)
                try:
                    if place := self._volumes.get(volume["name"]):
                        await self._values.refresh(volume, place)
                except (CannotStart, KubeError):
                    seconds = _RETRY_SECONDS

    async def _run_container(self, container: Json, phase: str) -> bool:
        name, home = container["name"], self._folder / "containers" / container["name"]
        log_file = self._log_file(name)
        while not (process := await self._try_to_start(container, home, log_file)):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), _RETRY_SECONDS)
            if self._stopping.is_set():
                return False
        self._states[name] = {"running": {"startedAt": timestamp()}}
        await self._report(phase)
        code = await process.wait()
        kill_all(home)
        self._sync.set()
        message = (home / "report").read_text(errors="replace")[:4096]
        if code and not message and container["terminationMessagePolicy"] != "File":
            message = log_file.read_text(errors="replace")[-2048:]
        self._states[name] = {
            "terminated": {
                "exitCode": code if code >= 0 else 128 - code,
                "reason": "Error" if code else "Completed",
                "message": message,
                "finishedAt": timestamp(),
            }
        }
        if phase == "Running" and not self._is_evicted:
            await self._report(phase)
        return code == 0 and not self._is_evicted

    async def _try_to_start(
        self, container: Json, home: Path, log_file: Path
    ) -> asyncio.subprocess.Process | None:
        try:
            return await self._start(container, home, log_file)
        except (CannotStart, KubeError, OSError) as error:
            reason = error.reason if isinstance(error, CannotStart) else "CreateContainerError"
            state = {"waiting": {"reason": reason, "message": str(error)}}
            if not self._stopping.is_set() and state != self._states[container["name"]]:
                self._states[container["name"]] = state
                await self._report("Pending")
            return None

    async def _start(
        self, container: Json, home: Path, log_file: Path
    ) -> asyncio.subprocess.Process:
        if container["image"].partition("/")[0].endswith(".invalid"):
            raise CannotStart(f"cannot pull {container['image']}: no such host", "ErrImagePull")
        await self._mount_volumes()
        own = await self._values.environment(container)
        if self._stopping.is_set():
            raise CannotStart("the pod is being deleted")
        (home / "tmp").mkdir(parents=True, exist_ok=True)
        (home / "report").touch()
        command, folder, env = self.invocation(container, home, self._volumes, own)
        with log_file.open("ab") as output:
            self._log_starts[container["name"]] = output.tell()
            process = await asyncio.create_subprocess_exec(
                *command,
                cwd=folder,
                env=env | {MARK: f"{home}/"},
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=signal_on_parent_death(signal.SIGKILL),
            )
        self._processes.append(process)
        if self._stopping.is_set():
            process.terminate()
        return process

    def invocation(
        self, container: Json, home: Path, volumes: dict[str, Path], own: dict[str, str]
    ) -> tuple[list[str], Path, dict[str, str]]:
        """Return the command, working directory and environment that emulate a container."""
        if not container.get("command"):
            raise CannotStart("the sandbox has no images, so a container needs a command")
        mounts = Mounts(container, volumes, home)
        env = {k: v for k, v in os.environ.items() if k == "PATH" or k.startswith("PULUMI_")}
        env |= {"HOME": str(home), "TMPDIR": str(home / "tmp")}
        for name in filter(lambda name: name.startswith(ACCOUNT_VOLUME), volumes):
            env["KUBECONFIG"] = str(volumes[name] / "kubeconfig")
        env |= {name: mounts.rewrite(value) for name, value in own.items()}
        words = container["command"] + container.get("args", [])
        command = [mounts.rewrite(expand(word, own)) for word in words]
        return command, Path(mounts.rewrite(container.get("workingDir", "")) or home), env

    async def _report(self, phase: str) -> None:
        def statuses(containers: list[Json]) -> list[Json]:
            return [_status_of(c, state=self._states[c["name"]]) for c in containers]

        async with self._reporting:
            ready = all(status["ready"] for status in statuses(self._main))
            holding = {"PodScheduled": True, "ContainersReady": ready, "Ready": ready}
            fields = {
                "phase": phase,
                "podIP": self._address,
                "podIPs": [{"ip": self._address}],
                "conditions": [{"type": kind, "status": str(it)} for kind, it in holding.items()],
                "initContainerStatuses": statuses(self._init),
                "containerStatuses": statuses(self._main),
            }
            await self._set_status(fields)

    async def _set_status(self, fields: Json) -> None:
        operations: list[Json] = [{"op": "test", "path": "/metadata/uid", "value": self._uid}]
        operations += [{"op": "add", "path": f"/status/{k}", "value": v} for k, v in fields.items()]
        await self._send_until_answered(
            lambda: self._client.json_patch(PODS, self.key, operations, "status")
        )


def _status_of(container: Json, **states: Json) -> Json:
    fixed = {"name": container["name"], "image": container["image"], "imageID": ""}
    return fixed | states | {"restartCount": 0, "ready": "running" in states["state"]}
