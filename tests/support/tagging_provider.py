"""The `tagging` provider, which has what real providers have and `localfile` lacks.

It takes a token and extensions, reports changes to a map key by key, and keeps a secret map secret.
"""

import json
import shlex
import sys
from pathlib import Path

import grpc
from google.protobuf.empty_pb2 import Empty
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.struct_pb2 import Struct
from pulumi.runtime.proto import provider_pb2

from flumi.sandbox.provider import VERSION, LocalFiles, serve

_TEXT = {"type": "string"}
_PROPERTIES = {"path": _TEXT, "tags": {"type": "object", "additionalProperties": _TEXT}}
_SETTINGS = {"token": _TEXT | {"secret": True}}
_SCHEMA = {
    "name": "tagging",
    "version": VERSION,
    "config": {"variables": _SETTINGS},
    "provider": {"inputProperties": _SETTINGS},
    "resources": {
        "tagging:index:Tags": {"inputProperties": _PROPERTIES, "properties": _PROPERTIES}
    },
}
_SIGNATURE = "4dabf18193072939515e22adb298388d"


def install_tagging(env):
    """Put the provider in PULUMI_HOME. Pulumi warns in every run about one that is on PATH."""
    path = Path(env["PULUMI_HOME"], f"plugins/resource-tagging-v{VERSION}/pulumi-resource-tagging")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, '-P', __file__])}\n")
    path.chmod(0o755)


def tags_resource(path, tags):
    """The file holds the tags as JSON. If a file named token is beside it, that is the token."""
    return {"type": "tagging:index:Tags", "properties": {"path": str(path), "tags": tags}}


class Tagging(LocalFiles):
    # gRPC dictates the methods' names.
    # ruff: noqa: N802

    def GetSchema(self, request, context):
        return provider_pb2.GetSchemaResponse(schema=json.dumps(_SCHEMA))

    def Parameterize(self, request, context):
        """Accept any extension package. Its resources are tags too."""
        return provider_pb2.ParameterizeResponse(name=request.value.name, version=VERSION)

    def DiffConfig(self, request, context):
        verdicts = provider_pb2.DiffResponse
        is_same = _plain(request.olds).get("token") == _plain(request.news).get("token")
        return verdicts(changes=verdicts.DIFF_NONE if is_same else verdicts.DIFF_SOME)

    def Configure(self, request, context):
        self._token = _plain(request.args).get("token")
        return provider_pb2.ConfigureResponse(acceptSecrets=True)

    def Check(self, request, context):
        return provider_pb2.CheckResponse(inputs=request.news)

    def Diff(self, request, context):
        old, new = (_plain(side)["tags"] for side in (request.olds, request.news))
        changed = [key for key in old | new if old.get(key) != new.get(key)]
        verdicts = provider_pb2.DiffResponse
        update = provider_pb2.PropertyDiff(kind=provider_pb2.PropertyDiff.UPDATE)
        return verdicts(
            changes=verdicts.DIFF_SOME if changed else verdicts.DIFF_NONE,
            diffs=["tags"] if changed else [],
            detailedDiff={f"tags[{json.dumps(key)}]": update for key in changed},
            hasDetailedDiff=True,
        )

    def Create(self, request, context):
        path = self._write(request.properties, context)
        return provider_pb2.CreateResponse(id=path.name, properties=request.properties)

    def Update(self, request, context):
        self._write(request.news, context)
        return provider_pb2.UpdateResponse(properties=request.news)

    def Read(self, request, context):
        state = MessageToDict(request.properties)
        tags = json.loads(self._path(request.properties, context).read_text())
        state["tags"] = state["tags"] | {"value": tags} if _SIGNATURE in state["tags"] else tags
        found = ParseDict(state, Struct())
        return provider_pb2.ReadResponse(id=request.id, properties=found, inputs=found)

    def Delete(self, request, context):
        self._path(request.properties, context).unlink()
        return Empty()

    def _write(self, properties, context):
        path = self._path(properties, context)
        path.write_text(json.dumps(_plain(properties)["tags"]))
        return path

    def _path(self, properties, context):
        path = Path(_plain(properties)["path"])
        token = path.with_name("token")
        if token.exists() and token.read_text() != self._token:
            context.abort(grpc.StatusCode.UNKNOWN, "the service answered 401")
        if path.is_dir():
            context.abort(grpc.StatusCode.UNKNOWN, f"cannot tag with {_plain(properties)['tags']}")
        return path


def _plain(struct):
    def unwrap(node):
        return node["value"] if _SIGNATURE in node else node

    return json.loads(json.dumps(MessageToDict(struct)), object_hook=unwrap)


if __name__ == "__main__":
    serve(Tagging())
