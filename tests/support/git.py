"""Git repositories, and git's own server for them on loopback."""

import base64
import os
import select
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

from kube.certificates import self_signed
from tests.support.agent import write_files
from tests.support.cluster import unique
from tests.support.commands import run
from tests.support.servers import http_server, reply

GIT_ENV = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "EMAIL": "a@example.com"}
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12\n"


def git(folder, *arguments, **options):
    command = ("git", "-C", folder, "-c", "user.name=test", *arguments)
    return run(*command, env=os.environ | GIT_ENV, **options).stdout.strip()


@contextmanager
def blocked_host():
    """Yield a HOST:PORT that ignores attempts to connect, because its queue of them is full."""
    with (
        socket.create_server(("127.0.0.1", 0), backlog=0) as server,
        socket.create_connection(server.getsockname()),
    ):
        yield f"127.0.0.1:{server.getsockname()[1]}"


def drip_headers(handler):
    """Send an answer's headers byte by byte, until the client gives up."""
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
    while not select.select([handler.connection], [], [], 0.02)[0]:
        handler.wfile.write(b"a")
    return True


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(parents=True)
        self.git("init", "--initial-branch=main")
        self.git("config", "uploadpack.allowFilter", "true")  # The common forges allow it too.

    def git(self, *arguments, **options):
        return git(self.folder, *arguments, **options)

    def link(self, name, target):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).symlink_to(target)

    def submodule(self, name):
        (self.folder / name).mkdir(parents=True)
        self.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},{name}")

    def commit(self, files, *flags):
        """Write those files, commit all changes, and return the hash."""
        write_files(self.folder, files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", unique("commit"), *flags)
        return self.git("rev-parse", "HEAD")


class GitHost:
    """Serves the repositories in a folder with `git http-backend`. A test may change its fields."""

    def __init__(self, folder, cleanup, tls=False):
        self.folder = folder
        self.login = None
        """The USER:PASSWORD that it requires, if any."""
        self.speaks_version_2 = True
        self.intercept = lambda _: False
        """This gets each request first, and returns True if it has answered."""
        self.alter = lambda body: body
        """This may change the body of each answer of git's."""
        self.requests = []
        self.bytes_sent = 0
        self.is_answering = threading.Event()
        self.is_answering.set()
        cleanup.callback(self.is_answering.set)
        self.url = cleanup.enter_context(http_server(self._answer, self._tls() if tls else None))

    def repository(self, name=None):
        name = name or f"{unique('repository')}.git"
        made = Repository(self.folder / name)
        made.url = f"{self.url}/{name}"
        return made

    def logins_seen(self):
        return {request.headers.get("Authorization") for request in self.requests} - {None}

    def _tls(self):
        identity = self_signed("git", more_names=["git.invalid"])
        self.certificate = identity.certificate.decode()
        self.folder.mkdir(exist_ok=True)
        (self.folder / "tls.pem").write_bytes(b"".join(identity))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "tls.pem")
        return context

    def _answer(self, handler):
        self.requests.append(handler)
        self.is_answering.wait()
        if self.intercept(handler):
            return
        wanted = self.login and f"Basic {base64.b64encode(self.login.encode()).decode()}"
        if wanted and handler.headers.get("Authorization") != wanted:
            reply(handler, 401, WWW_Authenticate="Basic")
        else:
            self._run_backend(handler)

    def _run_backend(self, handler):
        url, length = urlsplit(handler.path), int(handler.headers.get("Content-Length", 0))
        protocol = handler.headers.get("Git-Protocol", "") if self.speaks_version_2 else ""
        env = GIT_ENV | {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": self.folder,
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": protocol,
            "REQUEST_METHOD": handler.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": handler.headers.get("Content-Type", ""),
        }
        body = handler.rfile.read(length)
        done = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        self.bytes_sent += len(body)
        reply(handler, int(headers.pop("Status", "200")[:3]), self.alter(body), **headers)
