"""Says which of a Stack's Events go to Flux's alerts, and with which revision. This is pure."""

import re

from controllers.api.reasons import EventReason
from controllers.api.stack import StackStatus
from controllers.stack.model.events import Notice
from controllers.stack.rules.kinds import kind_named

_MAX_VALUE_LENGTH = 500
_GIT_HASH = re.compile(r"(?:^|sha1:|/)([0-9a-f]{40})$")


def alert_for(status: StackStatus, event: Notice) -> dict[str, str] | None:
    """Return the alert's metadata, or None if the Event is not worth an alert.

    Flux sets a commit's status from `commit` or `revision`, so only an update's result has those.
    """
    last = status.last_update
    plan = status.plan
    match event.reason:
        case EventReason.RUN_SUCCEEDED | EventReason.UPDATE_FAILURE if last:
            if not kind_named(last.type).planned_or_self.deploys:
                return _named(attemptedRevision=last.commit)
            commit = _GIT_HASH.search(last.origin_revision or last.commit or "")
            return _named(
                revision=last.commit,
                originRevision=last.origin_revision,
                commit=commit[1] if commit else None,
                approvedBy=str(last.approved_by or ""),
            )
        case EventReason.AWAITING_APPROVAL | EventReason.AWAITING_WINDOW if plan:
            return _named(plannedRevision=plan.commit)
        case (
            EventReason.PLAN_REJECTED | EventReason.ROLLBACK_REQUESTED | EventReason.ROLLBACK_ENDED
        ):
            return {}
        case (
            EventReason.DRIFT_DETECTED | EventReason.DRIFT_CHECK_FAILED | EventReason.DESTROYED
        ) if last:
            return _named(deployedRevision=last.last_successful_commit)
        case EventReason.CONFIG_INVALID | EventReason.DESTROY_SKIPPED if event.type == "Warning":
            return {}
    return None


def _named(**values: str | None) -> dict[str, str]:
    return {key: value[:_MAX_VALUE_LENGTH] for key, value in values.items() if value}
