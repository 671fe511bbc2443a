"""The kinds of run, and how the rules treat each. A new kind is a new row."""

from typing import NamedTuple

from controllers.api.reasons import EventReason, Reason


class RunKind(NamedTuple):
    name: str
    """The value of `type` in the status, which is also the agent's name for the operation."""
    noun: str
    past_tense: str
    changes_state: bool
    """The run makes the Stack the owner of its Pulumi stack, and its outputs are recorded."""
    deploys: bool
    """The run creates resources. It meets any prerequisite, and writes the outputs Secret."""
    tears_down: bool
    """The run removes every resource. It takes no targets, and never creates a Pulumi stack."""
    reason_while_retrying: Reason
    event_on_success: EventReason


UP = RunKind(
    name="up",
    noun="An update",
    past_tense="deployed",
    changes_state=True,
    deploys=True,
    tears_down=False,
    reason_while_retrying=Reason.RETRYING_AFTER_FAILURE,
    event_on_success=EventReason.CREATED,
)
PREVIEW = RunKind(
    name="preview",
    noun="A preview",
    past_tense="previewed",
    changes_state=False,
    deploys=False,
    tears_down=False,
    reason_while_retrying=Reason.PREVIEW_FAILED,
    event_on_success=EventReason.CREATED,
)
DESTROY = RunKind(
    name="destroy",
    noun="A destroy",
    past_tense="destroyed",
    changes_state=True,
    deploys=False,
    tears_down=True,
    reason_while_retrying=Reason.RETRYING_AFTER_FAILURE,
    event_on_success=EventReason.DESTROYED,
)

_BY_NAME: dict[str | None, RunKind] = {kind.name: kind for kind in (UP, PREVIEW, DESTROY)}


def kind_named(name: str | None) -> RunKind:
    """Another operator's status may name no kind, or one that flumi lacks. That is an update."""
    return _BY_NAME.get(name, UP)
