"""Where a Stack's project comes from."""

from dataclasses import dataclass
from typing import NamedTuple

from agent.git.refs import is_commit
from agent.git.urls import RepositoryUrl
from fileserver.programs import PROGRAMS
from kube.objects import ObjectKey


class SourceKind(NamedTuple):
    group: str
    version: str
    kind: str


PROGRAM_KIND = SourceKind(PROGRAMS.group, PROGRAMS.version, PROGRAMS.kind)


class SourceRef(NamedTuple):
    """An object that publishes an artifact in its status."""

    kind: SourceKind
    key: ObjectKey


class SecretVariable(NamedTuple):
    """A key of a Secret, and the variable of `flumi agent init` that gets its value."""

    variable: str
    secret: ObjectKey
    key: str
    is_optional: bool = False


class Repository(NamedTuple):
    """Stacks with equal repositories share one poll. A Secret's key includes its namespace."""

    url: RepositoryUrl
    secrets: tuple[SecretVariable, ...]
    login_owner: str
    """The Stack's namespace, if the URL itself holds a login. Namespaces never share that poll."""


@dataclass(frozen=True, slots=True)
class GitRef:
    repository: Repository
    ref: str
    shallow: bool
    period: int

    @property
    def is_pinned(self) -> bool:
        return is_commit(self.ref)


@dataclass(frozen=True, slots=True)
class FixedArtifact:
    url: str
    digest: str


@dataclass(frozen=True, slots=True)
class InPod:
    """The project is in that folder of the pod. With no folder, it is put in /share/workspace."""

    folder: str


class Origin(NamedTuple):
    place: SourceRef | GitRef | FixedArtifact | InPod | None = None
    """This is None if the repository's URL is invalid, or if there is no source."""
    dir: str = ""
