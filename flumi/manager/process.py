"""The manager process.

Every replica watches Programs and serves their artifacts. Only the leader runs the controllers.
"""

import asyncio
import gc
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import AsyncExitStack
from importlib import import_module
from typing import Protocol

import structlog
import uvloop
from prometheus_client import Gauge

from controllers.program.external import ExternalArtifactController
from controllers.program.reconciler import ProgramController
from fileserver.cache import ArtifactCache
from fileserver.catalog import Catalog
from fileserver.programs import PROGRAMS, Program
from fileserver.server import FileServer
from flumi.manager import endpoints, loop_errors, tuning
from flumi.manager.settings import ManagerSettings
from flumi.network.addresses import Address
from flumi.network.listener import serving
from kube.client import Client, connect
from kube.events import Recorder
from kube.flux_alerts import FluxAlerts
from kube.informer import Informer
from kube.lease import Election
from kube.objects import ObjectKey

log = structlog.get_logger()

PROGRAMS_ACTIVE = Gauge("programs_active", "Programs in this replica's cache.")
LEADER = Gauge(
    "leader_election_master_status", "1 while this replica is the leader, else 0.", ["name"]
)


class Controller(Protocol):
    async def run(self, workers: int) -> None: ...


def run(settings: ManagerSettings) -> None:
    # Importing the Stack controller only on becoming the leader would delay downloads.
    if "stack" in settings.controllers:
        import_module("flumi.manager.stacks")
    tuning.tune_process()
    uvloop.run(_main(settings))


async def _main(settings: ManagerSettings) -> None:
    asyncio.get_running_loop().set_exception_handler(loop_errors.report)
    async with connect(settings.kubeconfig, settings.context, settings.kube_api_timeout) as client:
        await _Manager(settings, client).run()


class _Manager:
    def __init__(self, settings: ManagerSettings, client: Client) -> None:
        self._settings = settings
        self._client = client
        self._home_namespace = settings.leader_election_namespace or client.default_namespace
        self._stopping = asyncio.Event()
        self._cache = ArtifactCache(settings.artifact_cache_bytes)
        self._programs = Informer(
            client,
            PROGRAMS,
            Program.from_object,
            namespace=settings.namespace,
            watch_seconds=settings.watch_timeout,
            atomic_lists=False,
        )
        self._leading = LEADER.labels(settings.leader_election_id)
        PROGRAMS_ACTIVE.set_function(lambda: len(self._programs.records))

    async def run(self) -> None:
        for signum in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(signum, self._on_signal)
        async with AsyncExitStack() as servers:
            await self._serve_probes_and_metrics(servers)
            base_url = await self._serve_artifacts(servers)
            async with asyncio.TaskGroup() as tasks:
                watching = tasks.create_task(self._programs.run(), name="program-informer")
                writing = tasks.create_task(self._write_when_leader(base_url), name="controllers")
                trimming = tasks.create_task(tuning.keep_returning_free_memory(), name="trimming")
                await self._stopping.wait()
                trimming.cancel()
                log.info("stopping")
                # Stop the controllers first, so that another replica can become the leader while
                # this one finishes serving downloads.
                writing.cancel()
                await asyncio.sleep(self._settings.shutdown_delay)
                await servers.aclose()
                watching.cancel()

    def _on_signal(self) -> None:
        if self._stopping.is_set():
            os._exit(1)
        self._stopping.set()

    def _why_not_ready(self) -> str | None:
        if self._stopping.is_set():
            return "shutting down"
        # After the first sync the replica stays ready. It can serve its cached Programs even when
        # the API server is down.
        if not self._programs.synced.is_set():
            return f"not synced: {self._programs.problem or 'listing Programs'}"
        return None

    async def _serve_probes_and_metrics(self, servers: AsyncExitStack) -> None:
        if address := self._settings.health_probe_bind_address:
            handler = endpoints.probes(self._why_not_ready)
            await servers.enter_async_context(serving(_listen(address, "probes"), handler))
        if address := self._settings.metrics_bind_address:
            secure = self._settings.metrics_secure
            handler = endpoints.metrics(self._client if secure else None)
            tls = endpoints.self_signed_tls() if secure else None
            await servers.enter_async_context(serving(_listen(address, "metrics"), handler, tls))

    async def _serve_artifacts(self, servers: AsyncExitStack) -> str:
        """Start the file server, and return the base URL that goes into each Program's status."""
        settings = self._settings
        catalog = Catalog(self._programs, self._cache, private=settings.private_artifacts)
        servers.enter_context(self._programs.listening(catalog.note_change))
        listener = _listen(settings.program_fs_addr, "artifacts")
        bound = settings.program_fs_addr._replace(port=listener.getsockname()[1])
        handler = FileServer(catalog, private=settings.private_artifacts).handle
        await servers.enter_async_context(serving(listener, handler))
        if address := settings.program_fs_debug_addr:
            by_name = endpoints.for_loopback_names(FileServer(catalog, private=False).handle)
            await servers.enter_async_context(serving(_listen(address, "debugging"), by_name))
        return settings.program_fs_adv_addr or bound.default_advertised()

    async def _write_when_leader(self, base_url: str) -> None:
        settings = self._settings
        await self._programs.synced.wait()
        if not settings.leader_elect:
            await self._run_controllers(self._client, base_url)
            return
        lease = ObjectKey(self._home_namespace, settings.leader_election_id)
        election = Election(self._client, lease, settings.lease_times)
        client = self._client.fenced(election.is_leader)
        await election.run(lambda: self._run_controllers(client, base_url))

    async def _run_controllers(self, client: Client, base_url: str) -> None:
        # The controllers of an earlier term hold their caches in reference cycles. Python may not
        # look for those for a long time, and each term would add a copy of every Stack.
        gc.collect()
        settings = self._settings
        workers = settings.max_concurrent_reconciles
        alerts = FluxAlerts(settings.events_addr, "flumi") if settings.events_addr else None
        post_alert = alerts.post if alerts else None
        # Stacks have their own queue, so that a flood of Program Events cannot hold theirs back.
        recorder = Recorder(client, "flumi", post_alert)
        stack_recorder = Recorder(client, "flumi", post_alert)
        with self._leading.track_inprogress():
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(recorder.run(), name="events")
                tasks.create_task(stack_recorder.run(), name="stack-events")
                if alerts:
                    tasks.create_task(alerts.run(), name="flux-alerts")
                for controller in self._controllers(client, base_url, recorder, stack_recorder):
                    tasks.create_task(controller.run(workers), name=type(controller).__name__)

    def _controllers(
        self, client: Client, base_url: str, recorder: Recorder, stack_recorder: Recorder
    ) -> Iterator[Controller]:
        """Yield each controller that the settings ask for."""
        settings = self._settings
        programs = self._programs
        if "program" in settings.controllers:
            yield ProgramController(client, programs, self._cache, recorder, base_url=base_url)
        if settings.publish_external_artifacts:
            yield ExternalArtifactController(client, programs, recorder, settings.watch_timeout)
        if "stack" in settings.controllers:
            from flumi.manager.stacks import stack_controller

            yield stack_controller(
                client, programs, stack_recorder, settings, home_namespace=self._home_namespace
            )


def _listen(address: Address, purpose: str) -> socket.socket:
    listener = address.listen(purpose)
    log.info("listening", serves=purpose, address=str(Address(*listener.getsockname()[:2])))
    return listener
