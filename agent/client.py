"""Calls an agent. It loads nothing of Pulumi."""

from typing import Any

from google.protobuf.message_factory import GetMessageClass
from google.rpc import status_pb2

from agent.proto import automation_pb2, workspace_pb2

CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", 400 * 2**20),
    ("grpc.enable_http_proxy", 0),  # An agent is a neighbour, never behind the egress proxy.
]


class Agent:
    """Has each RPC of both services under its own name. The channel may be blocking or aio."""

    def __init__(self, channel: Any) -> None:
        self._calls = {}
        for module in (automation_pb2, workspace_pb2):
            for service in module.DESCRIPTOR.services_by_name.values():
                for rpc in service.methods:
                    make = channel.unary_stream if rpc.server_streaming else channel.unary_unary
                    self._calls[rpc.name] = make(
                        f"/{service.full_name}/{rpc.name}",
                        request_serializer=GetMessageClass(rpc.input_type).SerializeToString,
                        response_deserializer=GetMessageClass(rpc.output_type).FromString,
                    )

    def __getattr__(self, rpc: str) -> Any:
        return self._calls[rpc]


def error_info(error: Any) -> automation_pb2.PulumiErrorInfo | None:
    """The detail of a failed call, if it has one."""
    for key, value in error.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            info = automation_pb2.PulumiErrorInfo()
            if any(detail.Unpack(info) for detail in status_pb2.Status.FromString(value).details):
                return info
    return None
