"""Turns a Stack object into the values that the rules and the commands read."""

import hashlib

from controllers.api.stack_spec import StackSpec
from controllers.stack.model.spec import ResolvedSpec
from controllers.stack.model.stack import Stack
from controllers.stack.spec import uses
from controllers.stack.spec.origin import period_of
from controllers.stack.spec.parse import parse_spec
from controllers.stack.spec.pull_requests import preview_settings_in
from controllers.stack.spec.validation import SHORTEST_DRIFT_SECONDS, duration_in
from controllers.stack.spec.windows import windows_of
from kube.codec import compact_json
from kube.objects import Json, ObjectKey

_PROBLEMS_SHOWN = 5


def read_stack(obj: Json) -> Stack:
    return Stack.from_object(obj, resolve_spec(obj))


def resolve_spec(obj: Json) -> ResolvedSpec:
    parsed = parse_spec(obj, _PROBLEMS_SHOWN)
    fields = parsed.fields
    options = fields.run_options
    namespace = ObjectKey.of(obj).namespace
    outputs_secret = fields.write_outputs_to_secret
    return ResolvedSpec(
        problem="; ".join(problem.text for problem in parsed.problems),
        stack_name=fields.stack,
        backend=fields.backend or "",
        origin=parsed.origin,
        paths=None if fields.paths is None else tuple(fields.paths),
        preview=bool(fields.preview),
        suspend=bool(fields.suspend),
        approval=fields.approval or "Never",
        windows=windows_of(fields),
        previews=preview_settings_in(fields, parsed.origin, namespace),
        has_policy_packs=bool(fields.policy_packs),
        destroy_on_finalize=_destroys_on_finalize(obj, fields),
        always_runs_program=fields.always_runs_program,
        has_targets=bool(options.target or fields.targets),
        has_run_targets=bool(options.target),
        removes_stack=bool(options.remove),
        may_create_stack=not fields.use_local_stack_only,
        allow_empty=bool(fields.allow_empty),
        repeat_unfinished_creates=bool(fields.repeat_unfinished_creates),
        names_image=bool(fields.workspace.image),
        timeout=fields.timeout or "",
        timeout_seconds=_timeout_seconds(fields),
        longest_backoff=max(0, fields.retry_max_backoff_duration_seconds or 0) or None,
        resync_seconds=period_of(fields) if fields.continue_resync_on_commit_match else None,
        drift_seconds=_drift_seconds(fields),
        corrects_drift=bool(fields.drift_detection and fields.drift_detection.correct),
        outputs_secret=outputs_secret.name if outputs_secret else "",
        reclaim_policy=fields.workspace_reclaim_policy or "",
        prerequisites=uses.prerequisites_of(fields),
        outputs_used=uses.outputs_used(fields),
        stacks_needed=uses.stacks_needed(fields, namespace),
        configs_used=uses.configs_used(fields),
        json=parsed.json,
        digest=_digest_of_what_runs(obj, is_encodable=bool(parsed.json)),
        size=parsed.size,
    )


def _destroys_on_finalize(obj: Json, fields: StackSpec) -> bool:
    """Take a malformed value for a yes, so that the Stack stalls and keeps its finalizer."""
    if fields.destroy_on_finalize is None:
        return (obj.get("spec") or {}).get("destroyOnFinalize") is not None
    return fields.destroy_on_finalize


def _timeout_seconds(fields: StackSpec) -> float | None:
    """Return None for an invalid timeout too, so that it interrupts no run that is under way."""
    timeout = duration_in(fields.timeout) if fields.timeout else None
    return timeout if timeout and timeout >= 1 else None


def _drift_seconds(fields: StackSpec) -> float | None:
    if fields.drift_detection is None:
        return None
    return max(SHORTEST_DRIFT_SECONDS, duration_in(fields.drift_detection.interval) or 0)


def _digest_of_what_runs(obj: Json, *, is_encodable: bool) -> str:
    """Hash the spec without the fields that have no effect on what a run does."""
    counted = (obj.get("spec") or {}) | {"suspend": None}
    counted.pop("windows", None)
    counted.pop("pullRequests", None)
    return hashlib.sha256(compact_json(counted) if is_encodable else b"").hexdigest()
