"""What the manager knows of a forge, in the same form for GitHub, GitLab and Gitea."""

from typing import Literal, NamedTuple


class ForgeRepository(NamedTuple):
    forge: str
    """GitHub, GitLab or Gitea."""
    api_url: str
    """The root of the forge's API, without a slash at its end."""
    path: str
    """The repository's name there, such as team/infrastructure."""

    def __str__(self) -> str:
        return f"{self.path} on {self.forge}"


class PullRequest(NamedTuple):
    number: int
    head: str
    """The full hash of its newest commit."""
    base: str
    """The short name of the branch that it is to be merged into."""
    is_from_fork: bool
    """Its commits are on no branch of the repository, so their author may have no right there."""
    is_open: bool = True
    updated_at: str = ""
    merge_commit: str = ""
    """Once it is merged, the commit of the base branch that has brought its changes."""
    merged_at: float = 0


class Comment(NamedTuple):
    id: int
    body: str


class CommitStatus(NamedTuple):
    context: str
    state: Literal["pending", "success", "failure"]
    description: str
