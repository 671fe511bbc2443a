"""Keeps a Stack small enough for the API server to store, so that its status can be written."""

from dataclasses import replace

from controllers.api.stack import TOO_LARGE, StackStatus
from controllers.stack.model.stack import Stack
from kube.codec import compact_json

_MAX_OBJECT_BYTES = 1536 * 2**10  # This is etcd's default limit.
_STATUS_BYTES_WITHOUT_OUTPUTS = 64 * 2**10
MAX_STACK_BYTES = _MAX_OBJECT_BYTES - _STATUS_BYTES_WITHOUT_OUTPUTS


def problem_of(stack: Stack) -> str | None:
    if stack.size <= MAX_STACK_BYTES:
        return None
    return (
        f"the spec and metadata take {stack.size} bytes, and more than {MAX_STACK_BYTES} leave no"
        " room for the status. Move large values to a ConfigMap, and use configRef"
    )


def with_outputs_that_fit(stack: Stack, status: StackStatus) -> StackStatus:
    """Replace the largest outputs with a placeholder. If even those do not fit, leave some out."""
    outputs, room = status.outputs, MAX_STACK_BYTES - stack.size
    if not outputs or outputs is stack.status.outputs or len(compact_json(outputs)) <= room:
        return status
    shown = {}
    for key in sorted(outputs):
        if (room := room - len(compact_json({key: TOO_LARGE}))) >= 0:
            shown[key] = TOO_LARGE
    for key in sorted(shown, key=lambda key: len(compact_json(outputs[key]))):
        if (room := room - len(compact_json(outputs[key]))) >= 0:
            shown[key] = outputs[key]
    return replace(status, outputs=shown or None)
