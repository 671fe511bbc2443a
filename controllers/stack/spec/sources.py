"""What the commands need to know about the source that a spec names."""

from controllers.stack.model.origin import (
    PROGRAM_KIND,
    FixedArtifact,
    GitRef,
    InPod,
    Origin,
    SourceKind,
    SourceRef,
)

__all__ = [
    "PROGRAM_KIND",
    "SourceKind",
    "SourceRef",
    "followed_git_ref",
    "follows_git_ref",
    "is_from_git",
    "source_name",
    "source_object",
]


def source_name(origin: Origin, namespace: str) -> str | None:
    """Return a short name for the source of a Stack in that namespace, without any login."""
    match origin.place:
        case SourceRef(kind, key):
            return f"{kind.kind}/{key.name if key.namespace == namespace else key}"
        case GitRef(repository):
            return f"{repository.url.host}/{repository.url.path.strip('/').removesuffix('.git')}"
        case FixedArtifact():
            return "artifact"
        case InPod():
            return "local"
    return None


def source_object(origin: Origin) -> SourceRef | None:
    """Return the Program or Flux source whose artifact the Stack deploys, if it has one."""
    return origin.place if isinstance(origin.place, SourceRef) else None


def is_from_git(origin: Origin) -> bool:
    """True if the pod fetches the Stack's commits itself, so that any of them can be had."""
    return isinstance(origin.place, GitRef)


def followed_git_ref(origin: Origin) -> str | None:
    """Return the branch or tag as the spec names it. A Stack at a fixed commit has none."""
    place = origin.place
    return place.ref if isinstance(place, GitRef) and not place.is_pinned else None


def follows_git_ref(origin: Origin) -> bool:
    """True if the manager polls a git branch or tag for the Stack."""
    return followed_git_ref(origin) is not None
