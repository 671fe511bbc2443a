"""Connects to a repository, and turns each failure into an error that names the cause."""

import http.client
import ssl
import urllib.error
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from dulwich.client import GitClient
from dulwich.errors import GitProtocolError, HangupException

from agent.errors import (
    CANNOT_READ_REPOSITORY,
    AgentError,
    GitBrokeOff,
    GitError,
    GitRefused,
    GitUnreachable,
    printable,
)
from agent.fetch.limits import Limit
from agent.git import changed_files, refs
from agent.git.access import Access
from agent.git.transfer import Transfer
from agent.git.urls import RepositoryUrl

LIST_SECONDS = 30
_LIST_LIMIT = Limit(16 * 2**20, "bytes", "", "the list of refs")
_MAX_CAUSE_LENGTH = 500


class Remote:
    def __init__(self, url: RepositoryUrl, access: Access) -> None:
        self.url = url
        self._access = access.or_login_in(url)

    def short_lived_access(self, transfer: Transfer | None = None) -> Access:
        """Return the credentials, with a GitHub App's key replaced by a token."""
        if not self._access.app_key:
            return self._access
        from agent.git.github_app import installation_token

        transfer = transfer or Transfer(_LIST_LIMIT, LIST_SECONDS)
        with self._explaining(self._access, transfer):
            return self._access.with_app_token(installation_token(self.url, self._access, transfer))

    @contextmanager
    def client(self, transfer: Transfer) -> Iterator[GitClient]:
        # Each transport is imported on its first use, since the SSH library is large.
        if self.url.scheme == "ssh":
            from agent.git.over_ssh import ssh_client as connect
        else:
            from agent.git.over_http import http_client as connect

        access = self.short_lived_access(transfer)
        with self._explaining(access, transfer), connect(self.url, access, transfer) as client:
            yield client

    def resolve(self, names: Collection[str]) -> dict[str, str]:
        """Return the commit of each ref that one of the names may stand for, by its full name."""
        wanted = {full for name in names for full in refs.full_names(name)}
        prefixes = sorted(full.encode() for full in wanted)
        with self.client(Transfer(_LIST_LIMIT, LIST_SECONDS)) as client:
            found = client.get_refs(self.url.path.encode(), ref_prefix=prefixes)
            if found.object_format not in (None, "sha1"):
                raise GitRefused("flumi reads only repositories whose hashes are SHA-1")
            listed = {
                name.decode(errors="replace"): commit.decode()
                for name, commit in found.refs.items()
                if commit
            }
        return {name: commit for name, commit in refs.commits_in(listed).items() if name in wanted}

    def changed_files(self, commits: tuple[str, str], seconds: float) -> frozenset[str] | None:
        """Return the files in which the commits differ, or None if more than files differ."""
        transfer = Transfer(changed_files.DOWNLOAD_LIMIT, seconds)
        with self.client(transfer) as client:
            return changed_files.between(client, self.url.path, commits, transfer)

    @contextmanager
    def _explaining(self, access: Access, transfer: Transfer) -> Iterator[None]:
        """Turn the block's error into a GitError that names the repository and holds no secret."""
        try:
            yield
        except Exception as error:
            explained = error if isinstance(error, GitError) else _translated(error)
            if explained is None:
                raise
            explanation = str(error) if explained is error else access.masked(str(explained))
            if isinstance(explained, GitBrokeOff) and transfer.error_text:
                explanation = f"the host says: {access.masked(transfer.error_text)}"
            cause = printable(explanation)[:_MAX_CAUSE_LENGTH]
            explained.args = (f"{CANNOT_READ_REPOSITORY} {self.url}: {cause}",)
            raise explained from None


def _translated(error: BaseException) -> GitError | None:
    """Return the GitError that explains a library's error.

    Return None for an error that explains itself, such as a limit that was reached.
    """
    match error:
        case AgentError():
            return None
        case urllib.error.URLError(reason=BaseException() as cause):
            return _translated(cause)
        case GitProtocolError(__cause__=OSError() as cause):
            return _translated(cause)
        case TimeoutError():  # Only connecting has a timeout. The deadline ends every later wait.
            return GitUnreachable("the host does not answer; does a network policy block it?")
        case ssl.SSLCertVerificationError():
            return GitRefused(
                f"the host's certificate is not trusted: {error.verify_message}. Put a private CA"
                " in the key ca.crt of the credentials' Secret, or in the chart's git.caBundle"
            )
        case OSError():
            return GitUnreachable(f"the connection failed: {error.strerror or error}")
        # Over SSH, these two mean that the host's git has ended before it listed any ref.
        case HangupException(stderr_lines=lines) if lines:
            return GitRefused(f"the host says: {b' '.join(lines).decode(errors='replace')}")
        case GitProtocolError(__cause__=HangupException()) if type(error) is GitProtocolError:
            return GitRefused(f"the host says: {error}")
        case HangupException() | http.client.HTTPException():
            return GitBrokeOff("the host ended the connection early")
        case GitProtocolError():
            return GitBrokeOff(f"git's protocol failed: {error}")
    # dulwich has no single class for the errors that a malformed answer causes.
    return GitBrokeOff(f"the host's answer is malformed ({type(error).__name__})")
