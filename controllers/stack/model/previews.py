"""What spec.pullRequests asks for, in the form that the rules read."""

from typing import NamedTuple

from controllers.stack.model.forge import ForgeRepository
from controllers.stack.model.origin import SecretVariable
from kube.objects import ObjectKey


class PreviewCredentials(NamedTuple):
    service_account: str
    secrets: tuple[tuple[str, str], ...]
    """Each of the Stack's Secrets, with the one that a preview gets in its place."""


class ForgeSettings(NamedTuple):
    repository: ForgeRepository
    secrets: tuple[SecretVariable, ...]
    """The keys of the token and of a private CA."""
    shows_values: bool
    status_context: str | None

    @property
    def token_secret(self) -> ObjectKey:
        return self.secrets[0].secret


class PreviewSettings(NamedTuple):
    credentials: PreviewCredentials | None
    """With None, a preview gets the Stack's own."""
    forge: ForgeSettings | None
