"""The gRPC connections to the agents in workspace pods.

gRPC takes 10 MB, so it is imported for the first connection. A manager at rest makes none.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from agent.proto import CHANNEL_OPTIONS
from controllers.api.workspace_pods import PORT
from controllers.stack.model.pod import AgentAddress, Pod
from controllers.stack.model.results import Answer
from kube.certificates import TlsIdentity
from kube.objects import ObjectKey

if TYPE_CHECKING:
    from grpc.aio import Channel

    from agent.proto.workspace_pb2_grpc import WorkspaceServiceAsyncStub

_CONNECT_SECONDS = 3
_CLOSING_SECONDS = 600
_CHANNEL_OPTIONS = [
    # The manager trusts only the pod's own certificate, so the name in it does not matter.
    ("grpc.ssl_target_name_override", "localhost"),
    # A new pod's agent is about to listen, and its Stack is waiting.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 100),
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]


class NoConnection(Exception):
    """The manager cannot open a connection to that agent."""


class Connections:
    """Keeps one channel to each workspace pod, for as long as the pod exists."""

    def __init__(
        self, identity: Callable[[], Awaitable[TlsIdentity]], address_override: str | None
    ) -> None:
        self._identity = identity
        self._address_override = address_override
        self._channels: dict[str, Channel | None] = {}
        """Each known pod has an entry, by its uid. The channel is opened on first use."""
        self._closing: set[asyncio.Task[None]] = set()

    def note_pod(self, _: ObjectKey, old: Pod | None, new: Pod | None) -> None:
        """Allow a channel to a new pod, and close that of a pod that has gone."""
        if new:
            self._channels.setdefault(new.uid)
        if old is None or (new and new.uid == old.uid):
            return
        if channel := self._channels.pop(old.uid):
            # The grace lets a call in progress get its answer, or fail when the connection does.
            closing = asyncio.create_task(channel.close(_CLOSING_SECONDS))
            self._closing.add(closing)
            closing.add_done_callback(self._closing.remove)

    async def agent_at(self, address: AgentAddress) -> "WorkspaceServiceAsyncStub":
        """Return a stub for the pod's agent. Raise `NoConnection` if there can be no channel."""
        from agent.proto.workspace_pb2_grpc import WorkspaceServiceStub

        return WorkspaceServiceStub(await self._channel_to(address))

    async def reach(self, address: AgentAddress) -> Answer:
        """Wait briefly for the agent to accept a connection. Return DONE if it has."""
        import grpc

        # gRPC raises UsageError if the channel is closed during the wait.
        with suppress(NoConnection, TimeoutError, grpc.aio.UsageError):
            channel = await self._channel_to(address)
            async with asyncio.timeout(_CONNECT_SECONDS):
                await channel.channel_ready()
                return Answer.DONE
        return Answer.NO_REPLY

    async def close(self) -> None:
        for channel in filter(None, list(self._channels.values())):
            await channel.close()

    async def _channel_to(self, address: AgentAddress) -> "Channel":
        import grpc

        identity = await self._identity()
        if address.pod_uid not in self._channels:
            raise NoConnection("the workspace pod was deleted")
        if channel := self._channels[address.pod_uid]:
            return channel
        if not address.certificate:  # Without one, gRPC would trust the system's authorities.
            raise NoConnection("the workspace pod reported no certificate")
        trusted = address.certificate.encode()
        tls = grpc.ssl_channel_credentials(trusted, identity.key, identity.certificate)
        host = f"[{address.host}]" if ":" in address.host else address.host
        target = self._address_override or f"{host}:{PORT}"
        channel = grpc.aio.secure_channel(target, tls, [*CHANNEL_OPTIONS, *_CHANNEL_OPTIONS])
        self._channels[address.pod_uid] = channel
        return channel
