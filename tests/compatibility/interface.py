"""Lists flumi's public interface, with one function for each part and one line for each item.

The functions read what a user meets, so that they go on working when modules move.
"""

import ast
import importlib
import json
import re
from functools import cache
from importlib.metadata import entry_points

import click
import yaml
from google.protobuf.descriptor_pb2 import FieldDescriptorProto
from prometheus_client.parser import text_string_to_metric_families

from controllers.api.reasons import EventReason, Reason
from tests.support.commands import ROOT
from tests.support.manager import request

# Format 1 stalled a Stack for any value in these fields, so giving them a type broke nothing.
_ONCE_REFUSED = re.compile(
    r"stacks\S+ \.spec\.(projectRepo|repoDir|branch|commit|shallow|gitAuth|gitAuthSecret"
    r"|expectNoRefreshChanges|updateTemplate\.spec\.(type|stackName|workspaceName)"
    r"|workspaceTemplate\.spec\.(git|flux|local|stacks)): "
)


def commands():
    """Commands, with their arguments, flags, choices and environment variables."""
    return set(_command_lines("flumi", root_command()))


def root_command():
    """The click group beside the function that the installed `flumi` script calls."""
    (script,) = entry_points(group="console_scripts", name="flumi")
    groups = (each for each in script.load().__globals__.values() if isinstance(each, click.Group))
    return next(group for group in groups if group.name == "flumi")


def _command_lines(path, command):
    yield path
    arguments = [param for param in command.params if isinstance(param, click.Argument)]
    for param in command.params:
        is_argument = param in arguments
        names = [f"argument {arguments.index(param) + 1}"] if is_argument else param.opts
        for name in (*names, *param.secondary_opts):
            yield f"{path} {name}"
            yield from (f"{path} {name} = {each}" for each in getattr(param.type, "choices", ()))
            variables = [param.envvar] if isinstance(param.envvar, str) else param.envvar or []
            # Click does not know of a variable that overrides its flag. The help names those.
            namesake = name.removeprefix("--").replace("-", "_").upper()
            if "_" in namesake.strip("_") and namesake in (getattr(param, "help", None) or ""):
                variables = [*variables, namesake]
            yield from (f"{path} {name} ${variable}" for variable in variables)
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from _command_lines(f"{path} {name}", command.get_command(None, name))


def rpcs():
    """RPCs, and the fields and enum values of their messages, with their numbers."""
    lines = set()
    for path in (ROOT / "agent/proto").glob("*_pb2.py"):
        file = importlib.import_module(f"agent.proto.{path.stem}").DESCRIPTOR
        for service in file.services_by_name.values():
            for rpc in service.methods:
                answer = "stream " * rpc.server_streaming + rpc.output_type.full_name
                lines.add(f"{rpc.full_name}({rpc.input_type.full_name}) returns {answer}")
        lines.update(_proto_lines(file.message_types_by_name, file.enum_types_by_name))
    return lines


def _proto_lines(messages, enums):
    for enum in enums.values():
        yield from (f"{enum.full_name}.{value.name} = {value.number}" for value in enum.values)
    for message in messages.values():
        for field in message.fields:
            named = field.message_type or field.enum_type
            kind = named.full_name if named else FieldDescriptorProto.Type.Name(field.type)
            yield f"{field.full_name} = {field.number}: {'repeated ' * field.is_repeated}{kind}"
        yield from _proto_lines(message.nested_types_by_name, message.enum_types_by_name)


def crd_fields():
    """The fields of each served version, with their types and allowed values."""
    lines = set()
    for path in (ROOT / "manifests/crds").glob("*.yaml"):
        spec = yaml.load(path.read_text(), yaml.CSafeLoader)["spec"]
        for version in filter(lambda version: version["served"], spec["versions"]):
            name = f"{spec['names']['plural']}.{spec['group']}/{version['name']} "
            lines.update(_schema_lines(name, version["schema"]["openAPIV3Schema"]))
    typed = filter(None, map(_ONCE_REFUSED.match, lines))
    return lines | {f"{field[0]}any" for field in typed}


def chart_values():
    """The chart refuses a value that its schema lacks, so the schema is the full list."""
    schema = json.loads((ROOT / "manifests/chart/values.schema.json").read_text())
    return set(_schema_lines("", schema))


def _schema_lines(path, schema):
    children = {f"{path}.{name}": child for name, child in schema.get("properties", {}).items()}
    children[f"{path}[]"] = schema.get("items")
    children[f"{path}.*"] = schema.get("additionalProperties")
    for place, child in children.items():
        if isinstance(child, dict):
            kinds = child.get("type", "any")
            yield from (f"{place}: {k}" for k in ([kinds] if isinstance(kinds, str) else kinds))
            yield from (f"{place} = {value}" for value in child.get("enum", ()))
            yield from _schema_lines(place, child)


def stack_reasons():
    """The reasons in a Stack's conditions and in its lastUpdate."""
    return {reason.value for reason in Reason}


def stack_event_reasons():
    return {reason.value for reason in EventReason}


def program_reasons():
    """The reasons in the conditions of a Program and of its ExternalArtifact."""
    return _found_in_source("FetchFailed InvalidPath InvalidProgram InvalidProjectName Succeeded")


def program_event_reasons():
    return _found_in_source("""
        ExternalArtifactConflict InvalidPath InvalidProgram InvalidProjectName NewArtifact
        StatusWriteFailed UnknownField
    """)


def _found_in_source(candidates):
    """Nothing marks a string as a reason, so each known reason is looked for by its name."""
    return set(candidates.split()) & _constants()


@cache
def _constants():
    paths = [p for top in ("controllers", "fileserver", "kube") for p in (ROOT / top).rglob("*.py")]
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text())))
    return {node.value for node in nodes if isinstance(node, ast.Constant)}


def routes(manager, program):
    """A server cannot list its routes, so each known route is tried on a published Program."""
    metadata, digest = program["metadata"], program["status"]["artifact"]["digest"]
    endings = [
        "{digest}.tar.gz",
        "{generation}",
        "{generation}.tar.gz",
        "latest.tar.gz",
        "Pulumi.yaml",
    ]
    servers = {f"/programs/{{namespace}}/{{name}}/{ending}": manager.url for ending in endings}
    servers |= dict.fromkeys(["/healthz", "/readyz"], manager.probes)
    servers["/metrics"] = f"http://{manager.metrics_address}"
    values = metadata | {"digest": digest.removeprefix("sha256:")}
    return {
        f"{method} {route}"
        for route, server in servers.items()
        for method in ("GET", "HEAD")
        if request(server + route.format_map(values), method).status == 200
    }


def metrics(manager, program):
    """Metrics, with their types and labels. The manager must have recorded a run."""
    # One metric has no labels until the file server has been asked for an unknown Program.
    manager.get(f"programs/{program['metadata']['namespace']}/unknown/latest.tar.gz")
    text = request(f"http://{manager.metrics_address}/metrics").text
    lines = set()
    for family in text_string_to_metric_families(text):
        if not family.name.startswith(("python_", "process_")):  # These are the library's own.
            lines.add(f"{family.name}: {family.type}")
            lines.update(f"{s.name}{{{label}}}" for s in family.samples for label in s.labels)
    return lines


WITHOUT_PROCESSES = [
    *(commands, rpcs, crd_fields, chart_values),
    *(stack_reasons, stack_event_reasons, program_reasons, program_event_reasons),
]
WITH_A_MANAGER = [routes, metrics]
