"""The part of a Stack's spec that allows previews, and connects them to pull requests."""

from typing import Literal

from controllers.api.references import SecretKey
from kube.schema import OpenModel, optional

MAX_AUTOMATIC_PREVIEWS = 50
"""A Stack previews this many of its pull requests by itself: those with the highest numbers."""


class PullRequests(OpenModel):
    """Allows previews of other revisions, which run code that nobody has reviewed.

    Set either serviceAccountName or sameCredentials. Default: no previews.
    """

    service_account_name: str | None = optional("Service account of the previews' pods.")
    secrets: dict[str, str] | None = optional(
        "For each Secret that the workspace pod uses, the Secret that a preview gets in its place."
        " That may be the same one. A preview fails if a Secret is not listed."
    )
    same_credentials: bool | None = optional(
        "Give previews the Stack's own service account and Secrets. Whoever can push a branch can"
        " then use them. Default: false."
    )
    forge: Literal["GitHub", "GitLab", "Gitea"] | None = optional(
        "The kind of server that has projectRepo. With this and a token, the manager previews the"
        " pull requests into the followed branch, and comments on them. Default: none."
    )
    token: SecretKey | None = optional(
        "The Secret key that holds the forge's token. No preview may use that Secret."
    )
    api_url: str | None = optional(
        "URL of the forge's API, such as https://git.example.com/api/v1. Default: the usual one"
        " for the host of projectRepo.",
        alias="apiURL",
    )
    show_values: bool | None = optional(
        "Put values and error messages into the comment, where every reader of the repository"
        " sees them. Secrets stay masked. Default: false."
    )
    status_context: str | None = optional(
        "Name of the commit status. Stacks with the same name share one. Default: flumi/BRANCH.",
        min_length=1,
        max_length=100,
    )
