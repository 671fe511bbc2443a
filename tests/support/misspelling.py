"""A valid Stack and Program that use every kind of object in their CRDs, and misspelt copies."""

from copy import deepcopy

from controllers.api.program import ProgramSchema
from controllers.api.stack import StackSchema
from kube.schema import root_schema

_NAMED = {"name": "a"}
_LABELS = {"labels": {"a": "b"}}
_VALUES = {
    "A": {"type": "Secret", "secret": {"name": "a", "key": "b"}},
    "B": {"type": "Literal", "literal": {"value": "hunter2"}},
}
_SPEC = {
    "stack": "dev",
    "programRef": _NAMED,
    "envRefs": _VALUES,
    "secretsRef": _VALUES,
    "config": {"any": {"key": None}},
    "configRef": {"a": {"name": "a", "key": "b"}},
    "prerequisites": [_NAMED | {"requirement": {"succeededWithinDuration": "1h"}}],
    "writeOutputsToSecret": _NAMED,
    "driftDetection": {"interval": "1h"},
    "workspaceTemplate": {"metadata": _LABELS, "spec": {"podTemplate": {"metadata": _LABELS}}},
    "updateTemplate": {"spec": {"parallel": 1}},
}
_FLUX = {"sourceRef": {"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "Bucket", "name": "a"}}
_KEY, _SECRET = _VALUES["A"]["secret"], _VALUES["A"]
_APP = ("appID", "installationID", "privateKey")
_GIT = {
    "stack": "dev",
    "projectRepo": "https://example.com/a",
    "branch": "main",
    "gitAuth": {
        "sshAuth": dict.fromkeys(("sshPrivateKey", "password"), _SECRET),
        "accessToken": _SECRET,
        "githubApp": dict.fromkeys(_APP, _SECRET),
        "basicAuth": dict.fromkeys(("userName", "password"), _SECRET),
    },
}
_GIT_AUTH = dict.fromkeys(("sshPrivateKey", "username", "password", "token"), _KEY)
_STACKS = [{"name": "dev", "config": [{"key": "a", "valueFrom": {"env": "A"}}]}]
_TEMPLATES = (
    {"git": {"auth": _GIT_AUTH | {"githubApp": dict.fromkeys(_APP, _KEY)}}, "stacks": _STACKS},
    {"flux": {"url": "http://example.com/a", "digest": "sha256:1"}},
    {"local": {"dir": "/app"}},
)
_DEFINITIONS = {
    "pulumi": {"requiredVersion": ">=3"},
    "resources": {
        "a": {"type": "a:b:C", "options": {"customTimeouts": {"create": "1m"}}},
        "b": {"type": "a:b:C", "get": {"id": "b"}, "properties": {"any": "key"}},
    },
}
_DECLARATIONS = {"a": {"type": "string"}}
_PROJECT = _DEFINITIONS | {"configuration": _DECLARATIONS}
_PROJECT |= {"components": {"a": _DEFINITIONS | {"inputs": _DECLARATIONS}}}


def manifest(kind, **body):
    return {"apiVersion": "pulumi.com/v1", "kind": kind, "metadata": {"name": "a"}, **body}


VALID = (
    manifest("Stack", spec=_SPEC),
    manifest("Stack", spec={"stack": "dev", "fluxSource": _FLUX}),
    manifest("Stack", spec=_GIT | {"workspaceTemplate": {"spec": _TEMPLATES[0]}}),
    manifest("Stack", spec={"stack": "dev", "workspaceTemplate": {"spec": _TEMPLATES[1]}}),
    manifest("Stack", spec={"stack": "dev", "workspaceTemplate": {"spec": _TEMPLATES[2]}}),
    manifest("Program", program=_PROJECT, files={"any": "text"}),
)


def with_an_unknown_key():
    """Yield the path of each object that has fixed keys, and a manifest with `bogus` there."""
    for valid in VALID:
        schema = root_schema({"Stack": StackSchema, "Program": ProgramSchema}[valid["kind"]])
        for keys in _objects_in(valid, schema, ()):
            yield keys, _with_key(valid, keys)


def _with_key(node, keys):
    copy = deepcopy(node)
    if keys:
        copy[keys[0]] = _with_key(node[keys[0]], keys[1:])
    return copy if keys else copy | {"bogus": "hunter2"}


def _objects_in(value, schema, keys):
    if "properties" in schema:
        yield keys
    if isinstance(value, dict | list):
        any_other = schema.get("items") or schema.get("additionalProperties", {})
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            child = schema.get("properties", {}).get(key, any_other)
            yield from _objects_in(inner, child, (*keys, key))
