"""Runs `agent serve`: prepares the workspace, serves, and lets Pulumi finish before exiting."""

import asyncio
import os
import signal
import tempfile
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path

import grpc
import structlog
from grpc_health.v1 import health, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from agent.engine import stacks
from agent.engine.session import Session
from agent.engine.workspace import Workspace
from agent.errors import AgentError, Interrupted, ShuttingDown
from agent.service.automation import AutomationService
from agent.service.dispatch import Guard, GuardInterceptor, handlers_of
from agent.service.jobs import Jobs
from agent.service.runs import Runs
from agent.service.workspace import WorkspaceService

log = structlog.get_logger()

MAX_REQUEST_BYTES = 32 * 2**20
_SHUTDOWN_GRACE_SECONDS = 5
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    # Without this, a second agent could listen on the same port with no error.
    ("grpc.so_reuseport", 0),
    # Pings detect a caller that is gone but did not close its connection.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.min_ping_interval_without_data_ms", 5000),
]


@dataclass(frozen=True)
class ServerSettings:
    address: str
    install: bool
    stack: stacks.StackChoice | None
    guard: AbstractAsyncContextManager[Guard | None]
    tls: grpc.ServerCredentials | None
    transient_folders: Sequence[Path]


async def serve(workspace: Workspace, settings: ServerSettings) -> None:
    """Serve until SIGTERM or SIGINT, and return once every running job has ended."""
    jobs = Jobs(workspace)
    stopping = asyncio.Event()

    def on_signal() -> None:
        if stopping.is_set():
            os._exit(1)
        log.info("stopping; waiting for Pulumi to save its state")
        stopping.set()
        jobs.interrupt()

    for signum in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(signum, on_signal)
    async with settings.guard as guard:
        try:
            await jobs.change("start-up", lambda session: _prepare(session, settings))
        except (Interrupted, ShuttingDown):
            return
        with tempfile.TemporaryDirectory(prefix="flumi-runs-") as folder:
            server = grpc.aio.server(
                interceptors=[GuardInterceptor(guard)] if guard else [], options=_OPTIONS
            )
            health_service = await _add_services(server, jobs, Runs(jobs, Path(folder)), settings)
            await _listen(server, settings)
            await stopping.wait()
            await health_service.enter_graceful_shutdown()
            await jobs.wait_for_all()
            # The grace period lets open streams send their final status.
            await server.stop(_SHUTDOWN_GRACE_SECONDS)


def _prepare(session: Session, settings: ServerSettings) -> None:
    if settings.install:
        stacks.install(session)
    if settings.stack:
        stacks.select(session, settings.stack)


async def _add_services(
    server: grpc.aio.Server, jobs: Jobs, runs: Runs, settings: ServerSettings
) -> health.aio.HealthServicer:
    services = (
        AutomationService(jobs, runs),
        WorkspaceService(jobs, runs, settings.transient_folders),
    )
    names = [service.DESCRIPTOR.full_name for service in services]
    server.add_generic_rpc_handlers([handlers_of(service) for service in services])
    health_service = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(health_service, server)
    for name in names:
        await health_service.set(name, "SERVING")
    reflection.enable_server_reflection(
        [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    return health_service


async def _listen(server: grpc.aio.Server, settings: ServerSettings) -> None:
    try:
        if settings.tls:
            port = server.add_secure_port(settings.address, settings.tls)
        else:
            port = server.add_insecure_port(settings.address)
    except RuntimeError:
        raise AgentError(
            f"cannot listen on {settings.address}: the port is in use,"
            " or the address does not belong to this machine"
        ) from None
    await server.start()
    log.info("listening", address=f"{settings.address.rpartition(':')[0]}:{port}")
