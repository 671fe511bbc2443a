"""Calls an agent. It loads nothing of Pulumi."""

from typing import Any

from google.protobuf.message_factory import GetMessageClass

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
