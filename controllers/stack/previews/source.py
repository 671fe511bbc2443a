"""Finds what a preview plans in place of its Stack's source."""

import asyncio
import time

from controllers.api.reasons import Reason
from controllers.api.stack_preview import StackPreview
from controllers.stack.model.origin import GitRef, SourceRef
from controllers.stack.model.results import Failure
from controllers.stack.model.source import Source, Unresolved
from controllers.stack.model.stack import Stack
from controllers.stack.previews.services import (
    POLL_SECONDS,
    RETRY_SECONDS,
    WAIT_SECONDS,
    AttemptFailed,
    Services,
    unless_failed,
)
from controllers.stack.rules.previews import planning
from controllers.stack.sources.branches import PollFailure

_GIT_TRIES = 3


async def find_source(services: Services, stack: Stack, preview: StackPreview) -> Source:
    place = stack.origin.place
    if isinstance(place, GitRef):
        revision = planning.revision_of(preview)
        commits = await _commits_of(services, place, planning.refs_to_ask_for(place, revision))
        return unless_failed(planning.source_in_git(stack, place, revision, commits))
    assert isinstance(place, SourceRef)  # Any other Stack is refused.
    if preview.program_json:
        stored = services.programs.get(place.key)
        return unless_failed(planning.source_of_program(preview, place.key.name, stored))
    other = place._replace(key=place.key._replace(name=preview.source))
    return await _artifact_of(services, stack, other)


async def _commits_of(services: Services, git: GitRef, refs: set[str]) -> dict[str, str]:
    if not refs:
        return {}
    tries = 0
    while True:
        found = await services.git_hosts.ask(git.repository, lambda remote: remote.resolve(refs))
        if not isinstance(found, PollFailure):
            return found
        tries += 1
        if tries == _GIT_TRIES or not found.is_brief:
            raise AttemptFailed(Failure(Reason.SOURCE_UNAVAILABLE, found.message))
        await asyncio.sleep(RETRY_SECONDS)


async def _artifact_of(services: Services, stack: Stack, source: SourceRef) -> Source:
    """Wait for the artifact, since its object may have been created just after the preview."""
    deadline = time.time() + WAIT_SECONDS
    while not isinstance(found := services.resolve_source(stack, source), Source):
        if isinstance(found, Unresolved) and time.time() >= deadline:
            raise AttemptFailed(Failure(Reason.SOURCE_UNAVAILABLE, found.message))
        await asyncio.sleep(POLL_SECONDS)
    return found
