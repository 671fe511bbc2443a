"""Stops a program that would run without some of its files, since Pulumi would delete the rest."""

import json
from collections.abc import Sequence

from agent.project.omissions import Omission
from controllers.api.reasons import EventReason, Reason
from controllers.stack.rules.action_results import Failure
from controllers.stack.rules.actions import Notice

_NAMED = 5


def refusal_for(omissions: Sequence[Omission]) -> Failure | None:
    needed = [each for each in omissions if each.is_needed]
    if not needed:
        return None
    patterns = json.dumps([f"/{each.path}" for each in needed[:_NAMED]])
    return Failure(
        Reason.SOURCE_INCOMPLETE,
        f"flumi cannot deliver all of the project's files: {_listing(needed)}. Pulumi would delete"
        " any resource that comes from them. If the program does not read them, add"
        f" {patterns} to spec.unreadPaths",
    )


def warnings_about(omissions: Sequence[Omission]) -> list[Notice]:
    if not omissions:
        return []
    message = (
        f"the run does not have these files: {_listing(omissions)}. If the program does not read"
        " them, list them in spec.unreadPaths"
    )
    return [Notice("Warning", EventReason.FILES_OMITTED, message)]


def _listing(omissions: Sequence[Omission]) -> str:
    named = "; ".join(f"{each.path!r} {each.cause}" for each in omissions[:_NAMED])
    return f"{named}; and more" if len(omissions) > _NAMED else named
