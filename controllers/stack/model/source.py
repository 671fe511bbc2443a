"""What a Stack's source offers to deploy."""

from dataclasses import dataclass
from typing import NamedTuple

from controllers.api.reasons import Reason
from controllers.api.stack import DeployedSource, ProjectInfo

GIT = "git"
LOCAL = "local"


class Source(NamedTuple):
    """One version of a project. Every kind of source resolves to this."""

    url: str
    digest: str
    revision: str
    kind: str | None = None
    """This is GIT for a commit, LOCAL for a project in the pod, and None for an artifact."""
    ref: str | None = None
    """The full name of the branch or tag at which a poll has found the commit."""
    origin_revision: str | None = None
    """The git revision that an OCI artifact was built from, if the artifact names one."""
    rollback: str | None = None
    """The request for a rollback, if that has chosen the revision."""
    merge_into: str | None = None
    """For a preview, the commit that the revision is merged into before it is planned."""
    content: bytes = b""
    """For a preview, an artifact that no server has."""

    def as_deployed(self) -> DeployedSource:
        return DeployedSource(self.url, self.digest, self.revision, self.kind)


EmptyProject = ProjectInfo
"""A project with only a name and a runtime. It stands in for a source where no program runs."""

IN_POD = Source("", "", "", LOCAL)


class PathFilter(NamedTuple):
    """What selects a Stack's files in its source."""

    own_paths: tuple[str, ...]
    patterns: tuple[str, ...]


class Comparison(NamedTuple):
    """The question whether two commits differ in a file that a Stack's path filter selects."""

    commits: tuple[str, str]
    path_filter: PathFilter
    """Its own paths were found in the first commit."""


class Unresolved(NamedTuple):
    """The source has nothing to deploy now."""

    reason: Reason
    message: str
    recheck: float | None = None


@dataclass(frozen=True)
class NotListed:
    """The manager is still listing the objects of the source's kind, or a repository's refs."""

    recheck: float = 0.2


Resolution = Source | Unresolved | NotListed


def unavailable(message: str, recheck: float | None = None) -> Unresolved:
    return Unresolved(Reason.SOURCE_UNAVAILABLE, message, recheck)
