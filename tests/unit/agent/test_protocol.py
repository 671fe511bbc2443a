import sys
from pathlib import Path

from agent import errors
from tests.support.commands import ROOT, run


def generated_files(root):
    return {path.name: path.read_text() for path in root.glob("agent/proto/*_pb2*.py*")}


def test_the_generated_code_is_current(tmp_path):
    protos = [path.relative_to(ROOT) for path in ROOT.glob("agent/proto/*.proto")]
    plugin = Path(sys.executable).with_name("protoc-gen-mypy_grpc")
    outputs = [f"--{kind}_out={tmp_path}" for kind in ("python", "pyi", "grpc_python", "mypy_grpc")]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", f"--plugin={plugin}"]
    run(*protoc, *outputs, *protos, cwd=ROOT)
    fresh = generated_files(tmp_path)
    assert len(fresh) == 8
    assert generated_files(ROOT) == fresh, "run `make generate`"


def test_the_docs_name_the_reason_of_every_error():
    """A reason is the name of a class, so renaming that class would change the protocol."""
    page = (ROOT / "docs/operating/grpc-api.md").read_text()
    classes = [each for each in vars(errors).values() if isinstance(each, type)]
    reasons = {each.reason() for each in classes if issubclass(each, errors.AgentError)}
    assert "UpdateConflict" in reasons
    assert {reason for reason in reasons if f"`{reason}`" not in page} == set()
