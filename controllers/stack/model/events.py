"""An Event that a decision sends."""

from typing import Literal, NamedTuple

from controllers.api.reasons import EventReason

Severity = Literal["Normal", "Warning"]


class Notice(NamedTuple):
    """A Kubernetes Event about the Stack."""

    type: Severity
    reason: EventReason
    message: str
