"""Reads pull requests from GitHub, GitLab and Gitea, and writes comments and statuses there."""

from typing import TYPE_CHECKING

from controllers.stack.forges.errors import ForgeError
from controllers.stack.model.forge import ForgeRepository

if TYPE_CHECKING:
    from controllers.stack.forges.forge import Forge


def open_forge(repository: ForgeRepository, token: str, ca_bundle: str) -> "Forge":
    """Return a client for the repository. Its first request checks the token and the bundle."""
    # Most managers use no forge, so a client is imported only when it is needed.
    match repository.forge:
        case "GitHub":
            from controllers.stack.forges.github import GitHub

            return GitHub(repository, token, ca_bundle)
        case "GitLab":
            from controllers.stack.forges.gitlab import GitLab

            return GitLab(repository, token, ca_bundle)
        case "Gitea":
            from controllers.stack.forges.gitea import Gitea

            return Gitea(repository, token, ca_bundle)
    raise ForgeError(
        f"{repository.forge!r} is not a known forge. Use GitHub, GitLab or Gitea", is_outage=True
    )
