"""Stops a program that would run without some of its files, since Pulumi would delete the rest."""

import json
from collections.abc import Sequence

from agent.project.omissions import MAX_NAMED, Omission, explain_lack, listing
from controllers.api.reasons import EventReason, Reason
from controllers.stack.model.events import Notice
from controllers.stack.model.results import Failure


def refusal_for(omissions: Sequence[Omission]) -> Failure | None:
    needed = [each for each in omissions if each.is_needed]
    if not needed:
        return None
    patterns = json.dumps([each.pattern for each in needed[:MAX_NAMED]], ensure_ascii=False)
    advice = f"If the program does not read them, add {patterns} to spec.unreadPaths"
    return Failure(Reason.SOURCE_INCOMPLETE, f"{explain_lack(needed)}. {advice}")


def warnings_about(omissions: Sequence[Omission]) -> list[Notice]:
    if not omissions:
        return []
    message = (
        f"the run does not have these files: {listing(omissions)}. If the program does not read"
        " them, list them in spec.unreadPaths"
    )
    return [Notice("Warning", EventReason.FILES_OMITTED, message)]
