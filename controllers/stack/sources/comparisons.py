"""Finds out for all Stacks of a repository whether new commits change their selected files."""

import time
from collections import Counter
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

import structlog

from agent.errors import AgentError, GitUnreachable
from agent.project.patterns import selects_any
from controllers.stack.model.source import Comparison

if TYPE_CHECKING:
    from agent.git.remote import Remote

log = structlog.get_logger()

SECONDS_PER_POLL = 20
PAIRS_PER_POLL = 5


def compare(
    remote: "Remote", wanted: Collection[Comparison], known: Mapping[Comparison, bool]
) -> dict[Comparison, bool]:
    """Return for each comparison whether the selected files are certainly the same. This blocks.

    One download serves all comparisons of the same two commits, and the most wanted pairs come
    first. A comparison that gets no turn is left out.
    """
    found = {each: known[each] for each in wanted if each in known}
    missing = [each for each in wanted if each not in found]
    deadline = time.monotonic() + SECONDS_PER_POLL
    for pair, _ in Counter(each.commits for each in missing).most_common(PAIRS_PER_POLL):
        names = None
        try:
            names = remote.changed_files(pair, deadline - time.monotonic())
        except AgentError as error:
            log.info("the Stacks' pods will compare the commits", commits=pair, error=str(error))
            if isinstance(error, GitUnreachable):
                deadline = 0
        for each in (each for each in missing if each.commits == pair):
            found[each] = (
                names is not None
                and time.monotonic() < deadline
                and not selects_any(names, *each.path_filter)
            )
        if time.monotonic() >= deadline:
            break
    return found
