"""The `localfile` resource provider, with which Pulumi manages real files and needs no cloud.

Pulumi's engine starts the provider, reads a port from its stdout, and calls it over gRPC.
"""

import json
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.empty_pb2 import Empty
from google.protobuf.struct_pb2 import Struct
from pulumi.runtime.proto import plugin_pb2, provider_pb2, provider_pb2_grpc

VERSION = "1.0.0"

_UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"  # Pulumi's stand-in for a value not yet known.
_INPUTS = {
    "path": {"type": "string", "description": "The absolute path of the file."},
    "content": {"type": "string", "description": "The text of the file."},
}
_SCHEMA = {
    "name": "localfile",
    "version": VERSION,
    "resources": {
        "localfile:index:File": {
            "inputProperties": _INPUTS,
            "requiredInputs": list(_INPUTS),
            "properties": {
                **_INPUTS,
                "size": {"type": "integer", "description": "The file's size in bytes."},
            },
            "required": [*_INPUTS, "size"],
        }
    },
}


class LocalFiles(provider_pb2_grpc.ResourceProviderServicer):
    # gRPC dictates the methods' names.
    # ruff: noqa: N802

    def GetPluginInfo(self, request: Any, context: Any) -> Any:
        return plugin_pb2.PluginInfo(version=VERSION)

    def GetSchema(self, request: Any, context: Any) -> Any:
        return provider_pb2.GetSchemaResponse(schema=json.dumps(_SCHEMA))

    def CheckConfig(self, request: Any, context: Any) -> Any:
        return provider_pb2.CheckResponse(inputs=request.news)

    def DiffConfig(self, request: Any, context: Any) -> Any:
        return provider_pb2.DiffResponse(changes=provider_pb2.DiffResponse.DIFF_NONE)

    def Configure(self, request: Any, context: Any) -> Any:
        return provider_pb2.ConfigureResponse()

    def Cancel(self, request: Any, context: Any) -> Any:
        return Empty()

    def Check(self, request: Any, context: Any) -> Any:
        inputs = dict(request.news.items())
        problems = {n: "must be text" for n in _INPUTS if not isinstance(inputs.get(n), str)}
        if not problems and inputs["path"] != _UNKNOWN and not os.path.isabs(inputs["path"]):
            problems["path"] = "must be absolute, because the workspace is temporary"
        failures = [provider_pb2.CheckFailure(property=n, reason=r) for n, r in problems.items()]
        return provider_pb2.CheckResponse(inputs=request.news, failures=failures)

    def Diff(self, request: Any, context: Any) -> Any:
        changed = [name for name in _INPUTS if request.olds[name] != request.news[name]]
        verdicts = provider_pb2.DiffResponse
        return provider_pb2.DiffResponse(
            changes=verdicts.DIFF_SOME if changed else verdicts.DIFF_NONE,
            diffs=changed,
            replaces=["path"] if "path" in changed else [],
            deleteBeforeReplace="path" not in changed,
        )

    def Create(self, request: Any, context: Any) -> Any:
        path = Path(request.properties["path"])
        with _os_errors_as_grpc_errors(context):
            path.parent.mkdir(parents=True, exist_ok=True)
            # Never overwrite an existing file, because a destroy would later delete it.
            with path.open("xb") as file:
                file.write(request.properties["content"].encode())
            return provider_pb2.CreateResponse(id=str(path), properties=_state(path))

    def Read(self, request: Any, context: Any) -> Any:
        path = Path(request.id)
        if not path.exists():
            return provider_pb2.ReadResponse()
        with _os_errors_as_grpc_errors(context):
            inputs = _state(path)
            del inputs["size"]
            return provider_pb2.ReadResponse(id=request.id, properties=_state(path), inputs=inputs)

    def Update(self, request: Any, context: Any) -> Any:
        path = Path(request.id)
        with _os_errors_as_grpc_errors(context):
            path.write_bytes(request.news["content"].encode())
            return provider_pb2.UpdateResponse(properties=_state(path))

    def Delete(self, request: Any, context: Any) -> Any:
        with _os_errors_as_grpc_errors(context):
            Path(request.id).unlink(missing_ok=True)
        return Empty()


def _state(path: Path) -> Struct:
    content = path.read_bytes()
    state = Struct()
    state.update(
        {"path": str(path), "content": content.decode(errors="replace"), "size": len(content)}
    )
    return state


@contextmanager
def _os_errors_as_grpc_errors(context: grpc.ServicerContext) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        context.abort(grpc.StatusCode.FAILED_PRECONDITION, f"{error.strerror}: {error.filename}")


def serve(provider: LocalFiles) -> None:
    engine = os.getppid()
    server = grpc.server(ThreadPoolExecutor(8), options=[("grpc.max_receive_message_length", -1)])
    provider_pb2_grpc.add_ResourceProviderServicer_to_server(provider, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    # The engine normally stops its plugins. If it was killed, exit without waiting for that.
    while os.getppid() == engine:
        time.sleep(0.2)
    os._exit(0)


if __name__ == "__main__":
    serve(LocalFiles())
