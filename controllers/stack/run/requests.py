"""Builds the messages that the manager sends to the agent. This is pure."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from google.protobuf.json_format import ParseDict
from google.protobuf.struct_pb2 import Value

from agent.proto.automation_pb2 import ConfigItem, ConfigValueFrom
from agent.proto.workspace_pb2 import Artifact, GitCommit, LoadRequest, StartRunRequest
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.actions import SelectStack, StartRun
from controllers.stack.model.origin import GitRef
from controllers.stack.model.requests import WorkspaceRequest
from controllers.stack.model.source import GIT, LOCAL, Source
from controllers.stack.pod.references import Reference
from controllers.stack.rules.ownership.identity import full_name


def load_request(request: WorkspaceRequest, git_access: Mapping[str, str] = {}) -> LoadRequest:
    message = _source_request(request, git_access)
    message.policy_packs.extend(pack.path for pack in request.spec.policy_packs or ())
    return message


def _source_request(request: WorkspaceRequest, git_access: Mapping[str, str]) -> LoadRequest:
    source = request.source
    place, folder = request.origin
    if not isinstance(source, Source):
        return LoadRequest(empty_project={"name": source.name, "runtime": source.runtime})
    if source.kind == LOCAL:
        return LoadRequest(in_place=True)
    if source.kind == GIT:
        shallow = isinstance(place, GitRef) and place.shallow
        commit = GitCommit(url=source.url, commit=source.revision, dir=folder, shallow=shallow)
        commit.merge_into = source.merge_into or ""
        commit.access.update(git_access)
        return LoadRequest(git=commit)
    artifact = Artifact(url=source.url, digest=source.digest, dir=folder, content=source.content)
    return LoadRequest(artifact=artifact)


def select_request(action: SelectStack) -> LoadRequest:
    request = action.request
    message = load_request(request)
    spec = request.spec
    message.stack.stack_name = full_name(action.identity)
    message.stack.create = action.create
    # An empty project gets no configuration, since the Secrets may be gone with the source. So it
    # has nothing to encrypt, and a secrets provider that the backend refuses cannot block it.
    if isinstance(request.source, Source):
        chosen = (entry.secrets_provider for entry in spec.template_stacks if entry.create)
        message.stack.secrets_provider = next(chosen, None) or spec.secrets_provider or ""
        message.config.extend((*_template_items(spec), *_config_items(spec)))
    message.environments.extend(n for each in spec.template_stacks for n in each.environment or ())
    message.environments.extend(spec.environment or ())
    return message


def _template_items(spec: StackSpec) -> Iterator[ConfigItem]:
    for entry in (entry for each in spec.template_stacks for entry in each.config or ()):
        item = ConfigItem(key=entry.key, path=entry.path, secret=entry.secret)
        if found := entry.value_from:
            item.value_from.CopyFrom(
                ConfigValueFrom(env=found.env, path=found.path, json=found.is_json)
            )
        else:
            ParseDict(entry.value, item.value)
        yield item


def _config_items(spec: StackSpec) -> list[ConfigItem]:
    """Return the items in the order to set them.

    A secret wins over a plain value of the same key, and a path goes into the whole value.
    """
    items = [
        ConfigItem(key=key, value=ParseDict(value, Value()))
        for key, value in sorted((spec.config or {}).items())
    ]
    for key, entry in sorted((spec.config_ref or {}).items()):
        path = Reference("configMap", entry.name, entry.key).path
        found = ConfigValueFrom(path=path, json=entry.is_json)
        items.append(ConfigItem(key=key, value_from=found, path=entry.path))
    for key, text in sorted((spec.secrets or {}).items()):
        items.append(ConfigItem(key=key, value=Value(string_value=text), secret=True))
    for key, reference in sorted((spec.secrets_ref or {}).items()):
        item = ConfigItem(key=key, secret=True, path=reference.path)
        if secret := reference.secret:
            item.value_from.path = Reference("secret", secret.name, secret.key).path
        elif reference.literal:
            item.value.string_value = reference.literal.value
        items.append(item)
    # An output comes last, since another entry may name its key in full, as PROJECT:KEY.
    return sorted(items, key=lambda item: (item.path, item.key in (spec.config_from or ())))


def start_request(action: StartRun) -> StartRunRequest:
    request = action.request
    operation: dict[str, Any] = {request.kind.operation: _options_for(action)}
    return StartRunRequest(
        id=request.name,
        dead_lock_holder=action.dead_lock_holders,
        plan_salt=action.plan_salt,
        plan_id=request.binding_plan_id,
        approval=request.approval,
        expected_id=action.approved_plan,
        deployed_commit=action.deployed_commit,
        secret_places=action.secret_places,
        **operation,
    )


def _options_for(action: StartRun) -> dict[str, Any]:
    request = action.request
    kind = request.kind
    spec = request.spec
    given = spec.run_options
    options: dict[str, Any] = {
        "message": f"{given.message or request.why} {action.owner.mark}",
        "parallel": given.parallel,
    }
    if kind.tears_down:  # It has no targets, or the finalizer would go while resources remain.
        options["refresh"] = given.refresh
        options["run_program"] = spec.always_runs_program
        if kind.changes_state:
            options["remove"] = given.remove
            options["continue_on_error"] = given.continue_on_error
        return options

    options["target"] = _first_given(given.target, spec.targets)
    if not kind.needs_program:
        options["run_program"] = spec.always_runs_program or None
        return options
    if kind.changes_state:
        options["continue_on_error"] = given.continue_on_error
    return options | {
        "refresh": request.refreshes or None,
        "run_program": (request.refreshes and spec.always_runs_program) or None,
        "target_dependents": _first_given(given.target_dependents, spec.target_dependents),
        "replace": given.replace,
        "expect_no_changes": given.expect_no_changes,
        "policy_pack": [
            {"name": pack.path, "config_json": json.dumps(pack.config) if pack.config else ""}
            for pack in action.policy_packs
        ],
    }


def _first_given(override: Any, value: Any) -> Any:
    return value if override is None else override
