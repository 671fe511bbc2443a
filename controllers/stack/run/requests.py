"""What is asked of the agent for a Stack. Pure."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.json_format import ParseDict
from google.protobuf.struct_pb2 import Value

from agent.proto.automation_pb2 import ConfigItem, ConfigValueFrom
from agent.proto.workspace_pb2 import StartRunRequest
from controllers.api.stack_spec import StackSpec
from controllers.stack.workspace.pod_spec import value_path


def config_items(spec: StackSpec) -> Iterator[ConfigItem]:
    """In this order, so that for one key a secret wins over a plain value."""
    for key, value in sorted((spec.config or {}).items()):
        yield ConfigItem(key=key, value=ParseDict(value, Value()))
    for key, entry in sorted((spec.config_ref or {}).items()):
        path = value_path("configMap", entry.name, entry.key)
        yield ConfigItem(key=key, value_from=ConfigValueFrom(path=path, json=entry.is_json))
    for key, text in sorted((spec.secrets or {}).items()):
        yield ConfigItem(key=key, value=Value(string_value=text), secret=True)
    for key, reference in sorted((spec.secrets_ref or {}).items()):
        if reference.secret:
            path = value_path("secret", reference.secret.name, reference.secret.key)
            yield ConfigItem(key=key, value_from=ConfigValueFrom(path=path), secret=True)
        elif reference.literal:
            yield ConfigItem(
                key=key, value=Value(string_value=reference.literal.value), secret=True
            )


def start_request(spec: StackSpec, kind: str, run_id: str, why: str) -> StartRunRequest:
    given = spec.run_options
    options: dict[str, Any] = {"message": given.message or why, "parallel": given.parallel}
    if kind == "destroy":
        # Never with targets: the finalizer would go while resources remain.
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
    if kind != "preview":
        options["continue_on_error"] = given.continue_on_error
    operation: dict[str, Any] = {kind: options}
    return StartRunRequest(id=run_id, **operation)


def _first_given(override: Any, value: Any) -> Any:
    return value if override is None else override
