"""The few facts of a spec that the commands need.

Reading them skips the search for problems, which is nine tenths of the cost of `resolve_spec`.
"""

from typing import NamedTuple

from controllers.stack.model.origin import Origin
from controllers.stack.model.spec import OutputUse
from controllers.stack.spec.origin import origin_in
from controllers.stack.spec.parse import readable_fields
from controllers.stack.spec.uses import outputs_used, stacks_needed
from kube.objects import Json, ObjectKey


class SpecOutline(NamedTuple):
    """A field that `ResolvedSpec` has too means the same there."""

    stack_name: str
    preview: bool
    corrects_drift: bool
    allows_previews: bool
    has_forge: bool
    origin: Origin
    stacks_needed: tuple[ObjectKey, ...]
    outputs_used: tuple[OutputUse, ...]


def outline_spec(obj: Json) -> SpecOutline:
    fields, _ = readable_fields(obj.get("spec") or {})
    namespace = ObjectKey.of(obj).namespace
    return SpecOutline(
        stack_name=fields.stack,
        preview=bool(fields.preview),
        corrects_drift=bool(fields.drift_detection and fields.drift_detection.correct),
        allows_previews=fields.pull_requests is not None,
        has_forge=bool(fields.pull_requests and fields.pull_requests.forge),
        origin=origin_in(fields, namespace),
        stacks_needed=stacks_needed(fields, namespace),
        outputs_used=outputs_used(fields),
    )
