"""The connections to the agents in workspace pods."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import grpc

from agent.client import CHANNEL_OPTIONS, Agent
from controllers.stack.outcomes import Failed
from controllers.stack.workspace.pod_spec import PORT
from controllers.stack.workspace.pods import Pod
from kube.certificates import Identity

_CONNECT_SECONDS = 3
_CLOSING_SECONDS = 600
_CHANNEL_OPTIONS = [
    *CHANNEL_OPTIONS,
    ("grpc.ssl_target_name_override", "localhost"),  # The certificate is pinned; no name matters.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]


class Connections:
    def __init__(
        self, identity: Callable[[], Awaitable[Identity]], address_override: str | None
    ) -> None:
        self._identity = identity
        self._address_override = address_override
        self._channels: dict[str, grpc.aio.Channel] = {}
        self._closing: set[asyncio.Task[None]] = set()

    async def agent_in(self, pod: Pod) -> Agent:
        return Agent(await self._channel_to(pod))

    async def reach(self, pod: Pod) -> bool:
        channel = await self._channel_to(pod)
        with suppress(TimeoutError, grpc.aio.UsageError):  # The latter if the pod goes meanwhile.
            async with asyncio.timeout(_CONNECT_SECONDS):
                await channel.channel_ready()
                return True
        return False

    async def _channel_to(self, pod: Pod) -> grpc.aio.Channel:
        identity = await self._identity()
        if pod.uid not in self._channels:
            if not pod.certificate:  # gRPC would fall back on the system's authorities.
                raise Failed("WorkspaceFailed", f"pod {pod.key.name} reported no certificate")
            trusted = pod.certificate.encode()
            tls = grpc.ssl_channel_credentials(trusted, identity.key, identity.certificate)
            host = f"[{pod.address}]" if ":" in pod.address else pod.address
            target = self._address_override or f"{host}:{PORT}"
            self._channels[pod.uid] = grpc.aio.secure_channel(target, tls, _CHANNEL_OPTIONS)
        return self._channels[pod.uid]

    def drop(self, uid: str) -> None:
        if channel := self._channels.pop(uid, None):
            # With a grace, so that calls on it fail as the connection does, and are not cancelled.
            closing = asyncio.create_task(channel.close(_CLOSING_SECONDS))
            self._closing.add(closing)
            closing.add_done_callback(self._closing.remove)

    async def close(self) -> None:
        for channel in self._channels.values():
            await channel.close()
