"""Starts a real `flumi agent serve` process, and calls it."""

import gzip
import json
import os
from contextlib import suppress

import grpc
import pytest
from google.rpc import status_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc

from agent.diffs import Diff
from agent.proto import CHANNEL_OPTIONS
from agent.proto import automation_pb2 as api
from agent.proto.automation_pb2 import PulumiErrorInfo
from agent.proto.automation_pb2_grpc import AutomationServiceStub
from agent.proto.workspace_pb2 import AttachRunRequest, GetRunRequest, StartRunRequest
from agent.proto.workspace_pb2_grpc import WorkspaceServiceStub
from flumi.cluster.decoding import decode
from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from tests.support.cluster import unique
from tests.support.commands import FLUMI, run
from tests.support.waiting import eventually

# The secrets provider that `servers.vault` stands in for. Most tests use it instead of a
# passphrase, because deriving a key from a passphrase doubles Pulumi's CPU time.
KEY_SERVICE = "hashivault://key"


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def write_program(path, text):
    write_files(path.parent, {path.name: text})
    path.chmod(0o755)


def item(key, value, **options):
    """Return a ConfigItem that holds any JSON value."""
    made = api.ConfigItem(key=key, **options)
    holder = api.UpStream().event
    holder.update({"value": value})
    made.value.CopyFrom(holder.fields["value"])
    return made


def from_source(key, secret=False, **source):
    """Return a ConfigItem whose value comes from a variable or a file."""
    return api.ConfigItem(key=key, value_from=source, secret=secret)


def refusal(call, *arguments, **options):
    """Make a call that must fail, and return its error. A stream is read to its end."""
    with pytest.raises(grpc.RpcError) as caught:  # noqa: PT012
        answer = call(*arguments, **options)
        if hasattr(answer, "__next__"):
            list(answer)
    return caught.value


def outputs_of(result):
    return {name: json.loads(output.value) for name, output in result.outputs.items()}


def finished(agent, **request):
    """Start a run with these fields, and return it once it has ended."""
    run = agent.StartRun(StartRunRequest(id=unique("run"), **request))
    return agent.WaitRun(GetRunRequest(id=run.id))


def listed_steps(run):
    """Return the steps of a run's report as text, such as "failed create file"."""
    return [
        f"{'failed ' if step.failed else ''}{step.op} {step.urn.rpartition('::')[2]}"
        for step in run.report.steps
    ]


def diff_of(run):
    return decode(Diff, json.loads(gzip.decompress(run.report.diff)))


def messages_of(agent, run):
    """Return all that the agent says about a run, except the values in the events of its steps."""
    report = run.report
    texts = [agent.log, run.failure.message, str(report.steps)]
    texts += [gzip.decompress(packed).decode() for packed in (report.log, report.resources)]
    with suppress(grpc.RpcError):
        for update in agent.AttachRun(AttachRunRequest(id=run.id)):
            texts += [update.result.stdout, update.result.stderr]
            texts += [str(update.event)] if "diagnosticEvent" in update.event else []
    return "\n".join(texts)


class ServedAgent(AutomationServiceStub, WorkspaceServiceStub):
    def __init__(self, workspace, env, cleanup, *flags, wrapper=(), options=()):
        self.workspace = workspace
        self.env = env
        self.address = f"127.0.0.1:{reserve_port(cleanup)}"
        port = self.address.rpartition(":")[2]
        command = [*wrapper, FLUMI, "agent", "serve", "-w", workspace, f"--port={port}", *flags]
        self.process = Process("agent", command, workspace.with_name(unique("agent.log")), env=env)
        cleanup.callback(self.process.kill)
        self.process.wait_until(lambda: '"listening"' in self.log)
        self.channel = cleanup.enter_context(
            grpc.insecure_channel(self.address, [*CHANNEL_OPTIONS, *options])
        )
        AutomationServiceStub.__init__(self, self.channel)
        WorkspaceServiceStub.__init__(self, self.channel)

    @property
    def log(self):
        return self.process.log.read_text()

    def signal(self, signum):
        os.kill(self.process.pid, signum)

    def health(self):
        answer = health_pb2_grpc.HealthStub(self.channel).Check(health_pb2.HealthCheckRequest())
        return answer.ServingStatus.Name(answer.status)

    def wait_for_interrupt(self):
        eventually(lambda: "Interrupting Pulumi" in self.log)

    def pulumi(self, *arguments):
        """Run Pulumi directly on the agent's stack dev, and return what it prints."""
        return run("pulumi", *arguments, "--stack=dev", env=self.env, cwd=self.workspace).stdout

    def configure(self, *items):
        return self.SetAllConfig(api.SetAllConfigRequest(config=items))

    def run(self, rpc="Up", **fields):
        """Run an operation and return its result. Check that only events came before it."""
        *events, last = getattr(self, rpc)(getattr(api, f"{rpc}Request")(**fields))
        assert {message.WhichOneof("response") for message in events} == {"event"}
        assert last.WhichOneof("response") == "result"
        return last.result


def error_info(error):
    """Return the PulumiErrorInfo of a failed call, or None if it has none."""
    for key, value in error.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            info = PulumiErrorInfo()
            if any(detail.Unpack(info) for detail in status_pb2.Status.FromString(value).details):
                return info
    return None
