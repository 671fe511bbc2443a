"""The status field stateChanges, which tells previews that they are outdated."""

from dataclasses import replace

from controllers.api.stack import StackStatus


def with_state_changed(status: StackStatus) -> StackStatus:
    return replace(status, state_changes=(status.state_changes or 0) + 1)
