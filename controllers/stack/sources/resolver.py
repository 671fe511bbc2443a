"""Passes the question of what a Stack deploys to the part that knows its kind of source."""

from collections.abc import Callable
from typing import assert_never

from controllers.stack.model.origin import FixedArtifact, GitRef, InPod, SourceRef
from controllers.stack.model.source import IN_POD, Resolution, Source, unavailable
from controllers.stack.model.stack import Stack


def resolve(
    from_object: Callable[[Stack, SourceRef], Resolution],
    from_git: Callable[[Stack, GitRef], Resolution],
    stack: Stack,
) -> Resolution:
    """Return what the Stack's source offers to deploy now."""
    place = stack.origin.place
    match place:
        case SourceRef():
            return from_object(stack, place)
        case GitRef():
            return from_git(stack, place)
        case FixedArtifact(url, digest):
            return Source(url=url, digest=digest, revision=digest)
        case InPod():
            return IN_POD
        case None:
            return unavailable("the Stack names no valid source")
        case _:
            assert_never(place)
