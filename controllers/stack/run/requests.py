"""Builds the messages that the manager sends to the agent. This is pure."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.json_format import ParseDict
from google.protobuf.struct_pb2 import Value

from agent.proto.automation_pb2 import ConfigItem, ConfigValueFrom
from agent.proto.workspace_pb2 import LoadRequest, StartRunRequest
from controllers.api.stack_spec import StackSpec
from controllers.stack.rules.actions import SelectStack, StartRun
from controllers.stack.rules.identity import full_name
from controllers.stack.rules.inputs import RunRequest
from controllers.stack.sources.source import Source
from controllers.stack.workspace.references import Reference


def load_request(request: RunRequest) -> LoadRequest:
    message, source, flux_source = LoadRequest(), request.source, request.spec.flux_source
    if isinstance(source, Source):
        message.artifact.url, message.artifact.digest = source.url, source.digest
        message.artifact.dir = (flux_source and flux_source.dir) or ""
    else:
        message.empty_project.name, message.empty_project.runtime = source.name, source.runtime
    return message


def select_request(action: SelectStack) -> LoadRequest:
    request = action.request
    message, spec = load_request(request), request.spec
    message.stack.stack_name = full_name(action.identity)
    message.stack.create = action.create
    # An empty project gets no configuration, since the Secrets may be gone with the source. So it
    # has nothing to encrypt, and a secrets provider that the backend refuses cannot block it.
    if isinstance(request.source, Source):
        message.stack.secrets_provider = spec.secrets_provider or ""
        message.config.extend(_config_items(spec))
    message.environments.extend(spec.environment or ())
    return message


def _config_items(spec: StackSpec) -> Iterator[ConfigItem]:
    """Secrets come last, so that a secret wins over a plain value of the same key."""
    for key, value in sorted((spec.config or {}).items()):
        yield ConfigItem(key=key, value=ParseDict(value, Value()))
    for key, entry in sorted((spec.config_ref or {}).items()):
        path = Reference("configMap", entry.name, entry.key).path
        yield ConfigItem(key=key, value_from=ConfigValueFrom(path=path, json=entry.is_json))
    for key, text in sorted((spec.secrets or {}).items()):
        yield ConfigItem(key=key, value=Value(string_value=text), secret=True)
    for key, reference in sorted((spec.secrets_ref or {}).items()):
        if reference.secret:
            path = Reference("secret", reference.secret.name, reference.secret.key).path
            yield ConfigItem(key=key, value_from=ConfigValueFrom(path=path), secret=True)
        elif reference.literal:
            yield ConfigItem(
                key=key, value=Value(string_value=reference.literal.value), secret=True
            )


def start_request(action: StartRun) -> StartRunRequest:
    request = action.request
    spec, kind, given = request.spec, request.kind, request.spec.run_options
    message = f"{given.message or request.why} {action.owner.mark}"
    options: dict[str, Any] = {"message": message, "parallel": given.parallel}
    if kind.tears_down:
        # A destroy ignores the targets, or the finalizer would go while resources remain.
        options |= {
            "refresh": given.refresh,
            "remove": given.remove,
            "run_program": spec.destroy_runs_program,
        }
    else:
        options |= {
            "refresh": _first_given(given.refresh, spec.refresh),
            "target": _first_given(given.target, spec.targets),
            "target_dependents": _first_given(given.target_dependents, spec.target_dependents),
            "replace": given.replace,
            "expect_no_changes": given.expect_no_changes,
        }
    if kind.changes_state:
        options["continue_on_error"] = given.continue_on_error
    operation: dict[str, Any] = {kind.name: options}
    return StartRunRequest(id=request.name, dead_lock_holder=action.dead_lock_holders, **operation)


def _first_given(override: Any, value: Any) -> Any:
    return value if override is None else override
