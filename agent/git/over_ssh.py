"""Carries git's protocol over SSH. No ssh program runs, and no agent or configuration is used."""

import asyncio
import io
import logging
import os
import socket
from collections.abc import Awaitable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import asyncssh
from dulwich.client import GitClient, SSHGitClient, SSHVendor

from agent.errors import GitRefused, GitUnreachable
from agent.fetch.watched_http import CHECK_SECONDS
from agent.git.access import Access
from agent.git.transfer import Transfer
from agent.git.urls import RepositoryUrl

T = TypeVar("T")

_KNOWN_HOSTS_FILES = ("~/.ssh/known_hosts", "/etc/ssh/ssh_known_hosts")
_MAX_STDERR_BYTES = 2000

logging.getLogger("asyncssh").setLevel(logging.ERROR)


@contextmanager
def ssh_client(url: RepositoryUrl, access: Access, transfer: Transfer) -> Iterator[GitClient]:
    with closing(_Connection(url, access, transfer)) as connection:
        try:
            connection.log_in()
            yield SSHGitClient(url.host, vendor=connection)
        except asyncssh.PermissionDenied:
            raise GitRefused("the host refuses the SSH key") from None
        except asyncssh.KeyExchangeFailed:
            raise GitRefused(
                "the host shares no algorithm with flumi, or has no key of a type that the known"
                " hosts list for it"
            ) from None
        except asyncssh.Error as error:
            raise GitUnreachable(f"the SSH connection failed: {error.reason}") from None


class _UnknownKeyRecorder(asyncssh.SSHClient):
    """Refuses an unknown host key, and keeps it for the error message.

    asyncssh asks its client about a host key only if the known hosts lack that key.
    """

    unknown_key: asyncssh.SSHKey | None = None

    def validate_host_public_key(
        self, host: str, addr: str, port: int, key: asyncssh.SSHKey
    ) -> bool:
        self.unknown_key = key
        return False


class _Connection(SSHVendor):
    """One SSH connection. It has its own event loop, since dulwich blocks and asyncssh does not."""

    def __init__(self, url: RepositoryUrl, access: Access, transfer: Transfer) -> None:
        self._url = url
        self._access = access
        self.transfer = transfer
        self._runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
        self._ssh: asyncssh.SSHClientConnection | None = None
        self._socket: socket.socket | None = None

    def wait_for(self, step: Awaitable[T]) -> T:
        loop = self._runner.get_loop()
        task = asyncio.ensure_future(step, loop=loop)
        try:
            while True:
                loop.run_until_complete(asyncio.wait([task], timeout=CHECK_SECONDS))
                if task.done():
                    return task.result()
                self.transfer.check()
        finally:
            task.cancel()

    def log_in(self) -> None:
        os.environ.setdefault("USER", "flumi")  # asyncssh fails if the local user has no name.
        url = self._url
        recorder = _UnknownKeyRecorder()
        known = _known_hosts(self._access)
        key = _private_key(self._access)
        self._socket = socket.create_connection((url.host, url.port), self.transfer.connect_timeout)
        connecting = asyncssh.connect(
            url.host,
            url.port,
            username=url.username or "git",
            sock=self._socket,
            login_timeout=0,
            client_keys=[key],
            known_hosts=known,
            client_factory=lambda: recorder,
            preferred_auth="publickey",
            config=None,
            agent_path=None,
            x509_trusted_certs=None,
            gss_host=None,
        )
        try:
            self._ssh = self.wait_for(connecting)
        except asyncssh.HostKeyNotVerifiable:
            raise GitRefused(_explain_host_key(url, recorder.unknown_key, known)) from None

    def run_command(self, host: str, command: bytes, *_: Any, **__: Any) -> Any:
        assert self._ssh
        env = {"GIT_PROTOCOL": "version=2"}
        starting: Awaitable[Any] = self._ssh.create_process(
            command.decode(), env=env, encoding=None
        )
        return _Command(self, self.wait_for(starting))

    def close(self) -> None:
        if self._ssh:
            self._ssh.abort()
        self._runner.close()
        if self._socket:
            self._socket.close()


class _Command:
    """The remote git process, in the shape that dulwich expects of a subprocess."""

    def __init__(self, connection: _Connection, process: asyncssh.SSHClientProcess[bytes]) -> None:
        self._connection = connection
        self._process = process
        self.close = process.close

    def read(self, size: int) -> bytes:
        try:
            data = self._connection.wait_for(self._process.stdout.readexactly(size))
        except asyncio.IncompleteReadError as end:
            data = end.partial
        return self._connection.transfer.count(data)

    def write(self, data: bytes) -> None:
        with suppress(BrokenPipeError):  # The next read finds out why the process has ended.
            self._process.stdin.write(data)

    def can_read(self) -> bool:
        return False

    @property
    def stderr(self) -> "_Command":
        return self

    def readlines(self) -> list[bytes]:
        """Return what the process has written to its standard error."""
        written = self._connection.wait_for(self._process.stderr.read(_MAX_STDERR_BYTES))
        return io.BytesIO(written).readlines()


def _private_key(access: Access) -> asyncssh.SSHKey:
    if not access.ssh_key:
        raise GitRefused("an SSH URL needs a private key, and there is none")
    try:
        return asyncssh.import_private_key(access.ssh_key.encode(), access.password or None)
    except ValueError:
        raise GitRefused(
            "the SSH private key is malformed, or its passphrase is wrong or missing"
        ) from None


def _known_hosts(access: Access) -> asyncssh.SSHKnownHosts:
    """Read the known hosts from `access` and the usual files.

    A malformed line is skipped, as OpenSSH does.
    """
    names = os.environ.get("SSH_KNOWN_HOSTS", "").split(os.pathsep)
    files = (Path(os.path.expanduser(name)) for name in (*names, *_KNOWN_HOSTS_FILES))
    texts = [file.read_text(errors="replace") for file in files if os.path.isfile(file)]
    known = asyncssh.SSHKnownHosts()
    for line in "\n".join((access.known_hosts, *texts)).splitlines():
        with suppress(ValueError):
            known.load(line)
    return known


def _explain_host_key(
    url: RepositoryUrl, key: asyncssh.SSHKey | None, known: asyncssh.SSHKnownHosts
) -> str:
    if key is None:
        return "the host's SSH key is revoked, or its certificate is not trusted"
    has_changed = any(known.match(url.host, "", url.port))
    problem = "differs from the known one" if has_changed else "is not among the known hosts"
    port = "" if url.port == 22 else f" -p {url.port}"
    return (
        f"the host's SSH key {problem}. Its fingerprint is {key.get_fingerprint()}. If the host's"
        f" owner confirms that, add the output of `ssh-keyscan{port} {url.host}` to the key"
        " known_hosts in the Secret of the private key, or to the chart's git.knownHosts"
    )
