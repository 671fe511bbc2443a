import sys
from types import SimpleNamespace

from google.protobuf.message_factory import GetMessageClass

from agent.client import Agent
from agent.proto import automation_pb2, workspace_pb2
from tests.support.commands import ROOT, run


def test_the_generated_code_is_current(tmp_path):
    protos = [path.relative_to(ROOT) for path in ROOT.glob("agent/proto/*.proto")]
    outputs = (f"--python_out={tmp_path}", f"--pyi_out={tmp_path}")
    run(sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, *protos, cwd=ROOT)
    fresh, committed = (
        {path.name: path.read_text() for path in root.glob("agent/proto/*_pb2.py*")}
        for root in (tmp_path, ROOT)
    )
    assert len(fresh) == 4
    assert committed == fresh, "run `make generate`"


def test_the_client_has_every_rpc_as_its_proto_file_declares_it():
    channel = SimpleNamespace(
        unary_unary=lambda path, _, parse: (path, False, type(parse(b""))),
        unary_stream=lambda path, _, parse: (path, True, type(parse(b""))),
    )
    assert vars(Agent(channel)) == {
        rpc.name: (
            f"/{service.full_name}/{rpc.name}",
            rpc.server_streaming,
            GetMessageClass(rpc.output_type),
        )
        for module in (automation_pb2, workspace_pb2)
        for service in module.DESCRIPTOR.services_by_name.values()
        for rpc in service.methods
    }
