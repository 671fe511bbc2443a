"""Runs one Pod's init containers and main containers, as a kubelet does."""

import asyncio
import os
import shutil
import signal
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import structlog

from agent.children import signal_on_parent_death
from flumi.sandbox.node import eviction
from flumi.sandbox.node.containers import MARK, Mounts, expand, kill_all
from flumi.sandbox.node.pod_object import PodObject
from flumi.sandbox.node.values import ACCOUNT_VOLUME, CannotStart, PodValues, is_refreshed
from kube.client import Client
from kube.errors import KubeError
from kube.objects import Json, ObjectKey, timestamp

log = structlog.get_logger()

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
        self._object = PodObject(client, pod)
        self._pod = pod
        self.key = ObjectKey.of(pod)
        uid = pod["metadata"]["uid"]
        self._claims = folder / "claims"
        self._folder = folder / uid
        self._logs = logs
        self._values = PodValues(client, pod, self._object.address, folder.parent)
        self._init = pod["spec"].get("initContainers", [])
        self._main = pod["spec"]["containers"]
        self._processes: list[asyncio.subprocess.Process] = []
        self._stopping = asyncio.Event()
        self._log_starts: dict[str, int] = {}
        self._started: dict[str, tuple[Json, Path, dict[str, str]]] = {}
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
        return "terminated" in self._object.states[container]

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
            await self._object.schedule(self._stopping)
            phase = "Succeeded" if await self._run_containers() else "Failed"
            if self._is_evicted:
                await self._object.report_eviction()
            else:
                await self._object.report(phase)
            await self._stopping.wait()
        except Exception:
            log.exception("cannot run a pod", pod=str(self.key))
        kill_all(self._folder)
        shutil.rmtree(self._folder, ignore_errors=True)
        await self._object.delete()

    async def _run_containers(self) -> bool:
        """Run the init containers in turn, and then the others. Tell whether all succeeded."""
        refreshing = asyncio.create_task(self._refresh_volumes())
        evicting = asyncio.create_task(self._evict_when_over_limit())
        try:
            for container in self._init:
                if not await self._run_container(container, "Pending"):
                    return False
            running = (self._run_container(container, "Running") for container in self._main)
            return all(await asyncio.gather(*running))
        finally:
            refreshing.cancel()
            evicting.cancel()

    async def _evict_when_over_limit(self) -> None:
        await eviction.wait_until_over_limit(self._main, self._folder / "volumes")
        self._is_evicted = True
        kill_all(self._folder)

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
        name = container["name"]
        home = self._folder / "containers" / name
        log_file = self._log_file(name)
        while not (process := await self._try_to_start(container, home, log_file)):
            with suppress(TimeoutError):
                async with asyncio.timeout(_RETRY_SECONDS):
                    await self._stopping.wait()
            if self._stopping.is_set():
                return False
        self._object.states[name] = {"running": {"startedAt": timestamp()}}
        await self._object.report(phase)
        code = await process.wait()
        kill_all(home)
        self._sync.set()
        message = (home / "report").read_text(errors="replace")[:4096]
        if code and not message and container["terminationMessagePolicy"] != "File":
            message = log_file.read_text(errors="replace")[-2048:]
        self._object.states[name] = {
            "terminated": {
                "exitCode": code if code >= 0 else 128 - code,
                "reason": "Error" if code else "Completed",
                "message": message,
                "finishedAt": timestamp(),
            }
        }
        if phase == "Running" and not self._is_evicted:
            await self._object.report(phase)
        return code == 0 and not self._is_evicted

    async def _try_to_start(
        self, container: Json, home: Path, log_file: Path
    ) -> asyncio.subprocess.Process | None:
        try:
            return await self._start(container, home, log_file)
        except (CannotStart, KubeError, OSError) as error:
            reason = error.reason if isinstance(error, CannotStart) else "CreateContainerError"
            state = {"waiting": {"reason": reason, "message": str(error)}}
            if not self._stopping.is_set() and state != self._object.states[container["name"]]:
                self._object.states[container["name"]] = state
                await self._object.report("Pending")
            return None

    async def _start(
        self, container: Json, home: Path, log_file: Path
    ) -> asyncio.subprocess.Process:
        if container["image"].partition("/")[0].endswith(".invalid"):
            raise CannotStart(f"cannot pull {container['image']}: no such host", "ErrImagePull")
        await self._mount_volumes()
        own_env = await self._values.environment(container)
        if self._stopping.is_set():
            raise CannotStart("the pod is being deleted")
        (home / "tmp").mkdir(parents=True, exist_ok=True)
        (home / "report").touch()
        self._started[container["name"]] = container, home, own_env
        with log_file.open("ab") as output:
            self._log_starts[container["name"]] = output.tell()
            process = await self._spawn(
                container, home, own_env, stdin=DEVNULL, output=output.fileno()
            )
        self._processes.append(process)
        if self._stopping.is_set():
            process.terminate()
        return process

    async def execute(self, name: str, command: list[str]) -> asyncio.subprocess.Process:
        """Start another process in a container that has started."""
        container, home, own_env = self._started[name]
        words = {"command": [word.replace("$", "$$") for word in command], "args": []}
        return await self._spawn(container | words, home, own_env, stdin=PIPE, output=PIPE)

    async def _spawn(
        self, container: Json, home: Path, own_env: dict[str, str], stdin: int, output: int
    ) -> asyncio.subprocess.Process:
        command, folder, env = self.invocation(container, home, self._volumes, own_env)
        return await asyncio.create_subprocess_exec(
            *command,
            cwd=folder,
            env=env | {MARK: f"{home}/"},
            stdin=stdin,
            stdout=output,
            stderr=output,
            start_new_session=True,
            preexec_fn=signal_on_parent_death(signal.SIGKILL),
        )

    def invocation(
        self, container: Json, home: Path, volumes: dict[str, Path], own_env: dict[str, str]
    ) -> tuple[list[str], Path, dict[str, str]]:
        """Return the command, working directory and environment that emulate a container."""
        if not container.get("command"):
            raise CannotStart("the sandbox has no images, so a container needs a command")
        mounts = Mounts(container, volumes, home)
        env = {k: v for k, v in os.environ.items() if k == "PATH" or k.startswith("PULUMI_")}
        env |= {"HOME": str(home), "TMPDIR": str(home / "tmp")}
        for name in filter(lambda name: name.startswith(ACCOUNT_VOLUME), volumes):
            env["KUBECONFIG"] = str(volumes[name] / "kubeconfig")
        env |= {name: mounts.rewrite(value) for name, value in own_env.items()}
        words = container["command"] + container.get("args", [])
        command = [mounts.rewrite(expand(word, own_env)) for word in words]
        return command, Path(mounts.rewrite(container.get("workingDir", "")) or home), env
