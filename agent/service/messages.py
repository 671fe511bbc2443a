"""Converts between protobuf messages and the agent's own types."""

import json
import math
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from google.protobuf import struct_pb2
from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

from agent.engine.operations import OperationOptions, OperationResult
from agent.engine.policies import PolicyPack
from agent.engine.stacks import StackChoice
from agent.errors import InvalidInput, ValueFileMissing
from agent.project.config import ConfigItem
from agent.project.project_file import Project
from agent.proto import automation_pb2 as api

MAX_VALUE_FILE_BYTES = 2**24


def refuse_unknown_fields(message: Message) -> None:
    """Refuse a request with fields that this agent does not know.

    A newer client may ask for something new, and ignoring that silently could deploy the wrong
    thing.
    """
    unknown: Any = UnknownFieldSet(message)
    if len(unknown):
        name = message.DESCRIPTOR.name
        raise InvalidInput(f"this agent does not know field {unknown[0].field_number} of {name}")
    for field, value in message.ListFields():
        if field.message_type and field.message_type.file.package != "google.protobuf":
            members = value.values() if field.message_type.GetOptions().map_entry else value
            for inner in [value] if isinstance(value, Message) else members:
                if isinstance(inner, Message):
                    refuse_unknown_fields(inner)


def options_in(request: Message) -> OperationOptions:
    # Pass on every field that is set, by name, so that a new field cannot be overlooked.
    given: dict[str, Any] = {
        field.name: tuple(value) if field.is_repeated else value
        for field, value in request.ListFields()
    }
    given["policy_packs"] = tuple(
        PolicyPack(pack.name, pack.config_json) for pack in given.pop("policy_pack", ())
    )
    return OperationOptions(**given)


def stack_choice(request: api.SelectStackRequest) -> StackChoice:
    return StackChoice(request.stack_name, request.create, request.secrets_provider)


def config_items(items: Iterable[api.ConfigItem]) -> list[ConfigItem]:
    return [
        ConfigItem(item.key, _value_of(item), path=item.path, secret=item.secret) for item in items
    ]


def _value_of(item: api.ConfigItem) -> Any:
    try:
        if item.value.WhichOneof("kind"):
            return _from_value(item.value)
        text = _read_source(item.value_from)
        return _parse_json(text) if item.value_from.json else text
    except ValueFileMissing as error:
        raise ValueFileMissing(f"config key {item.key!r}: {error}", error.path) from None
    except InvalidInput as error:
        raise InvalidInput(f"config key {item.key!r}: {error}") from None


def _from_value(value: struct_pb2.Value) -> Any:
    match value.WhichOneof("kind"):
        case "number_value":
            number = _finite(value.number_value)
            return int(number) if number.is_integer() and abs(number) < 2**63 else number
        case "struct_value":
            fields = value.struct_value.fields
            return {key: _from_value(fields[key]) for key in sorted(fields)}
        case "list_value":
            return [_from_value(inner) for inner in value.list_value.values]
        case "string_value" | "bool_value" as kind:
            return getattr(value, kind)
    return None


def _finite(number: float | str) -> float:
    if not math.isfinite(float(number)):
        raise InvalidInput("a number is not finite")
    return float(number)


def _read_source(source: api.ConfigValueFrom) -> str:
    match source.WhichOneof("f"):
        case "env" if source.env in os.environ:
            content = os.fsencode(os.environ[source.env])
            origin = f"variable {source.env!r}"
        case "env":
            raise InvalidInput(f"the variable {source.env!r} is not set")
        case "path":
            content = _read_file(Path(source.path))
            origin = f"file {source.path!r}"
        case _:
            raise InvalidInput("it has neither a value nor a source")
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise InvalidInput(f"the {origin} is not UTF-8 text") from None


def _read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_VALUE_FILE_BYTES or not path.is_file():
            raise InvalidInput(f"{str(path)!r} must be a regular file, no larger than 16 MiB")
        return path.read_bytes()
    except FileNotFoundError as error:
        raise ValueFileMissing(f"cannot read {str(path)!r}: {error.strerror}", str(path)) from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InvalidInput(f"cannot read {str(path)!r}: {cause}") from None


def _parse_json(text: str) -> Any:
    try:
        value = json.loads(text.removeprefix("\ufeff"), parse_float=_finite, parse_constant=_finite)
        # This fails if a string has an unpaired surrogate.
        json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InvalidInput(f"its source is not valid JSON{where}") from None
    return value


def project_info(project: Project) -> api.ProjectInfo:
    return api.ProjectInfo(name=project.name, runtime=project.runtime)


def stack_summary(entry: dict[str, Any]) -> api.StackSummary:
    summary = api.StackSummary(
        name=entry["name"],
        update_in_progress=entry.get("updateInProgress", False),
        resource_count=entry.get("resourceCount"),
        url=entry.get("url", ""),
    )
    with suppress(KeyError, ValueError):
        summary.last_update.FromDatetime(datetime.fromisoformat(entry["lastUpdate"]))
    return summary


def result_fields(
    result: OperationResult, options: OperationOptions, project: Project
) -> dict[str, Any]:
    """Return the fields that every result message has, and the outputs if there are any."""
    summary = api.UpdateSummary(result="succeeded", message=options.message)
    summary.start_time.FromDatetime(result.started)
    summary.end_time.FromDatetime(result.ended)
    outputs = {name: _output_value(result, name) for name in result.outputs}
    fields: dict[str, Any] = {
        "stdout": result.stdout,
        "stderr": result.stderr,
        "summary": summary,
        "permalink": result.permalink,
        "project_info": project_info(project),
    }
    if outputs:
        fields["outputs"] = outputs
    return fields


def _output_value(result: OperationResult, name: str) -> api.OutputValue:
    output = result.outputs[name]
    masked_name = result.masked_names.get(name)
    text = json.dumps(output.value, ensure_ascii=False, separators=(",", ":"))
    return api.OutputValue(value=text.encode(), secret=output.secret, masked_name=masked_name)


def with_event(message: Any, event: dict[str, Any]) -> Any:
    message.event.update(event)
    return message
