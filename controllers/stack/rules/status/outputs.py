"""The status fields about outputs: outputs and outputsSecret."""

from dataclasses import replace

from controllers.api.stack import TOO_LARGE, OwnedSecret, StackStatus
from controllers.stack.model.spec import MAX_STACK_BYTES, ResolvedSpec
from kube.codec import compact_json
from kube.objects import Json


def with_outputs(status: StackStatus, outputs: Json | None, spec: ResolvedSpec) -> StackStatus:
    """Record as much of the outputs as keeps the Stack small enough for the API server to store."""
    room = MAX_STACK_BYTES - spec.size
    if outputs and len(compact_json(outputs)) > room:
        outputs = _shortened(outputs, room) or None
    return replace(status, outputs=outputs)


def with_secret(status: StackStatus, secret: OwnedSecret | None) -> StackStatus:
    return replace(status, outputs_secret=secret)


def _shortened(outputs: Json, room: int) -> Json:
    """Replace the largest outputs with a placeholder. If even those do not fit, leave some out."""
    shown = {}
    for key in sorted(outputs):
        room -= len(compact_json({key: TOO_LARGE}))
        if room >= 0:
            shown[key] = TOO_LARGE
    for key in sorted(shown, key=lambda key: len(compact_json(outputs[key]))):
        room -= len(compact_json(outputs[key]))
        if room >= 0:
            shown[key] = outputs[key]
    return shown
