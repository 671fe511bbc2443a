"""A gRPC client for the agent. Importing it does not import Pulumi, so the manager can use it."""

from typing import TypeVar

import grpc
from google.protobuf.message import Message

from agent.proto import automation_pb2 as automation
from agent.proto import workspace_pb2 as workspace

Request = TypeVar("Request", bound=Message)
Response = TypeVar("Response", bound=Message)

CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", 400 * 2**20),
    # Agents run inside the cluster, so calls to them must not go through an egress proxy.
    ("grpc.enable_http_proxy", 0),
]


class Agent:
    """The RPCs of both of the agent's services, each under the name that its .proto file gives it.

    The types describe an asynchronous channel. With a blocking channel, the calls block instead.
    """

    def __init__(self, channel: grpc.aio.Channel) -> None:
        rpc = _Service(channel, "agent.AutomationService")
        self.WhoAmI = rpc.unary("WhoAmI", automation.WhoAmIRequest, automation.WhoAmIResult)
        self.PulumiVersion = rpc.unary(
            "PulumiVersion", automation.PulumiVersionRequest, automation.PulumiVersionResult
        )
        self.Info = rpc.unary("Info", automation.InfoRequest, automation.InfoResult)
        self.Install = rpc.unary("Install", automation.InstallRequest, automation.InstallResult)
        self.SelectStack = rpc.unary(
            "SelectStack", automation.SelectStackRequest, automation.SelectStackResult
        )
        self.SetAllConfig = rpc.unary(
            "SetAllConfig", automation.SetAllConfigRequest, automation.SetAllConfigResult
        )
        self.AddEnvironments = rpc.unary(
            "AddEnvironments", automation.AddEnvironmentsRequest, automation.AddEnvironmentsResult
        )
        self.Preview = rpc.stream("Preview", automation.PreviewRequest, automation.PreviewStream)
        self.Refresh = rpc.stream("Refresh", automation.RefreshRequest, automation.RefreshStream)
        self.Up = rpc.stream("Up", automation.UpRequest, automation.UpStream)
        self.Destroy = rpc.stream("Destroy", automation.DestroyRequest, automation.DestroyStream)

        rpc = _Service(channel, "flumi.v1.WorkspaceService")
        self.Load = rpc.unary("Load", workspace.LoadRequest, workspace.LoadResult)
        self.CheckValues = rpc.unary(
            "CheckValues", workspace.CheckValuesRequest, workspace.CheckValuesResult
        )
        self.InspectStack = rpc.unary(
            "InspectStack", workspace.InspectStackRequest, workspace.InspectStackResult
        )
        self.StartRun = rpc.unary("StartRun", workspace.StartRunRequest, workspace.Run)
        self.GetRun = rpc.unary("GetRun", workspace.GetRunRequest, workspace.Run)
        self.WaitRun = rpc.unary("WaitRun", workspace.GetRunRequest, workspace.Run)
        self.AttachRun = rpc.stream("AttachRun", workspace.AttachRunRequest, workspace.RunUpdate)
        self.CancelRun = rpc.unary("CancelRun", workspace.CancelRunRequest, workspace.Run)


class _Service:
    """Makes the typed callables for the RPCs of one service."""

    def __init__(self, channel: grpc.aio.Channel, name: str) -> None:
        self._channel = channel
        self._name = name

    def unary(
        self, rpc: str, request: type[Request], response: type[Response]
    ) -> "grpc.aio.UnaryUnaryMultiCallable[Request, Response]":
        path = f"/{self._name}/{rpc}"
        return self._channel.unary_unary(path, request.SerializeToString, response.FromString)

    def stream(
        self, rpc: str, request: type[Request], response: type[Response]
    ) -> "grpc.aio.UnaryStreamMultiCallable[Request, Response]":
        path = f"/{self._name}/{rpc}"
        return self._channel.unary_stream(path, request.SerializeToString, response.FromString)
