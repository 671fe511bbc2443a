"""A real `flumi agent serve` process, and a client of it."""

import json
import os

import grpc
import pytest
from google.rpc import status_pb2

from agent.client import CHANNEL_OPTIONS, Agent
from agent.proto import automation_pb2 as api
from agent.proto.automation_pb2 import PulumiErrorInfo
from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from tests.support.cluster import unique
from tests.support.commands import FLUMI


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def item(key, value, **options):
    made = api.ConfigItem(key=key, **options)
    holder = api.UpStream().event
    holder.update({"value": value})
    made.value.CopyFrom(holder.fields["value"])
    return made


def refusal(call, *arguments, **options):
    """The error that a call, streaming or not, ends in."""
    with pytest.raises(grpc.RpcError) as caught:  # noqa: PT012
        answer = call(*arguments, **options)
        if hasattr(answer, "__next__"):
            list(answer)
    return caught.value


def outputs_of(result):
    return {name: json.loads(output.value) for name, output in result.outputs.items()}


class ServedAgent(Agent):
    def __init__(self, workspace, env, cleanup, *flags, wrapper=(), options=()):
        self.workspace = workspace
        self.address = f"127.0.0.1:{reserve_port(cleanup)}"
        port = self.address.rpartition(":")[2]
        command = [*wrapper, FLUMI, "agent", "serve", "-w", workspace, f"--port={port}", *flags]
        self.process = Process("agent", command, workspace.with_name(unique("agent.log")), env=env)
        cleanup.callback(self.process.kill)
        self.process.wait_until(lambda: '"listening"' in self.log)
        self.channel = cleanup.enter_context(
            grpc.insecure_channel(self.address, [*CHANNEL_OPTIONS, *options])
        )
        super().__init__(self.channel)

    @property
    def log(self):
        return self.process.log.read_text()

    def signal(self, signum):
        os.kill(self.process.pid, signum)

    def configure(self, *items):
        return self.SetAllConfig(api.SetAllConfigRequest(config=items))

    def run(self, rpc="Up", **fields):
        """The result, after checking that all that came before it were events."""
        *events, last = getattr(self, rpc)(getattr(api, f"{rpc}Request")(**fields))
        assert {message.WhichOneof("response") for message in events} == {"event"}
        assert last.WhichOneof("response") == "result"
        return last.result


def error_info(error):
    """The detail of a failed call, if it has one."""
    for key, value in error.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            info = PulumiErrorInfo()
            if any(detail.Unpack(info) for detail in status_pb2.Status.FromString(value).details):
                return info
    return None
