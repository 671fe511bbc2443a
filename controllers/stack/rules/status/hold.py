"""The status field hold, which answers `flumi pulumi`."""

from dataclasses import replace

from controllers.api.stack import Hold, StackStatus


def with_hold(status: StackStatus, hold: Hold | None) -> StackStatus:
    return replace(status, hold=hold)
