"""A provider may print a value while its step is under way, and before any step has ended."""

import sys

import pytest

from agent.engine import exported_state
from tests.support.agent import write_program
from tests.support.projects import file_resource, project

pytest_plugins = ["tests.support.sessions"]

VALUE = "hunter2-of-the-new-resource"
LOUD_PROVIDER = f"""#!{sys.executable}
import sys
import grpc
from pulumi.runtime.proto import engine_pb2, engine_pb2_grpc
from flumi.sandbox import provider

class Loud(provider.LocalFiles):
    def Create(self, request, context):
        engine = engine_pb2_grpc.EngineStub(grpc.insecure_channel(sys.argv[-1]))
        message = "creating with {VALUE}"
        engine.Log(engine_pb2.LogRequest(severity="WARNING", message=message, urn=request.urn))
        return super().Create(request, context)

    def Check(self, request, context):
        return provider.provider_pb2.CheckResponse(inputs=request.news)

provider._INPUTS["password"] = {{"type": "string"}}
provider.serve(Loud())
"""


@pytest.mark.parametrize(
    "inputs", [{"content": {"fn::secret": VALUE}}, {"password": VALUE}], ids=["secret", "named"]
)
def test_a_new_input_is_masked_although_the_state_was_read_without_it(
    new_session, tmp_path, monkeypatch, inputs
):
    monkeypatch.setattr(exported_state, "FRESH_SECONDS", 60)
    write_program(tmp_path / "loud/pulumi-resource-localfile", LOUD_PROVIDER)
    resource = file_resource(tmp_path / "file", "")
    resource["properties"] |= inputs
    plugins = {
        "providers": [{"name": "localfile", "version": "1.0.0", "path": str(tmp_path / "loud")}]
    }
    session = new_session(files=project(resources={"f": resource}, plugins=plugins))
    session.select().select()  # The second call finds the stack, and reads its empty state.
    session.run()
    (line,) = {line.split("creating with ")[1] for line in session.shown if "creating with" in line}
    assert line.strip() == "[secret]"
