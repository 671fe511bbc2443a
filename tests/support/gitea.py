"""A real Gitea on loopback, with SQLite. It contacts no other host."""

import base64
import json
import os
import secrets
import time
import urllib.error
import urllib.request
from contextlib import suppress
from typing import NamedTuple

import psutil

from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import Process
from flumi.sandbox.tools import ensure_programs
from tests.support.cluster import unique
from tests.support.commands import run
from tests.support.git import Repository
from tests.support.waiting import eventually

BOT_SCOPES = ("write:repository", "write:issue", "read:user")
"""The scopes that flumi needs."""

_SETTINGS = """
WORK_PATH = {folder}
; This lets Gitea run as root, as the tests do in a container.
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true

[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
LOCAL_ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true

[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000

[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true

[repository]
DISABLE_MIGRATIONS = true

[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false

[cron.update_checker]
ENABLED = false

[mailer]
ENABLED = false

[mirror]
ENABLED = false

[actions]
ENABLED = false

[oauth2]
ENABLED = false

[indexer]
ISSUE_INDEXER_TYPE = db

[queue]
TYPE = channel
; With a longer batch, each queue waits for it to fill.
BATCH_LENGTH = 1

[api]
MAX_RESPONSE_ITEMS = {page_size}

[log]
LEVEL = Warn
"""


class GiteaUser(NamedTuple):
    name: str
    token: str


class Refused(Exception):
    def __init__(self, status, body):
        super().__init__(f"Gitea answers with HTTP {status}: {body}")
        self.status = status


class Gitea:
    """It has an `admin`, who owns the repositories, a `bot`, an `author` and an `outsider`."""

    page_size = 5
    """Gitea's own default is 50. With fewer, a test fills a page quickly."""

    def __init__(self, folder, cleanup):
        # Gitea uses the machine's git, as the tests do.
        program = ensure_programs(["gitea==1.25.5"], ["gitea"], print) / "gitea"
        port = reserve_port(cleanup)
        self.folder = folder
        self.url = f"http://127.0.0.1:{port}"
        self.api_url = f"{self.url}/api/v1"
        self._password = secrets.token_hex()
        settings = folder / "app.ini"
        settings.write_text(_SETTINGS.format(folder=folder, port=port, page_size=self.page_size))
        command = [program, "--config", settings]
        env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)}
        self._process = Process("gitea", [*command, "web"], folder / "log", env=env, cwd=folder)
        cleanup.callback(self._kill)
        self._process.wait_until(self._is_ready)

        account = ["--username=root", "--email=root@example.com", f"--password={self._password}"]
        run(*command, "admin", "user", "create", "--admin", *account, env=env, cwd=folder)
        self.admin = self.with_token("root")
        self.bot = self.user("bot", BOT_SCOPES)
        self.author = self.user("author")
        self.outsider = self.user("outsider")

    def user(self, name=None, scopes=("all",)):
        name = name or unique("user")
        account = {
            "username": name,
            "email": f"{name}@example.com",
            "password": self._password,
            "must_change_password": False,
        }
        self.ask(self.admin, "POST", "admin/users", account)
        return self.with_token(name, scopes)

    def with_token(self, name, scopes=("all",)):
        """Return that user with a new token."""
        login = base64.b64encode(f"{name}:{self._password}".encode()).decode()
        wanted = {"name": unique("token"), "scopes": scopes}
        answer = self._send(f"Basic {login}", "POST", f"users/{name}/tokens", wanted)
        return GiteaUser(name, json.loads(answer)["sha1"])

    def repository(self, files=None, private=True):
        """Create a repository with a first commit on main. The bot and the author may write."""
        wanted = {"name": unique("repository"), "private": private, "default_branch": "main"}
        path = self.ask(self.admin, "POST", "user/repos", wanted)["full_name"]
        made = GiteaRepository(self, path, self.author)
        made.allow(self.bot, "write")
        made.allow(self.author, "write")
        made.commit(files or {"README.md": "A test.\n"})
        made.push()
        eventually(lambda: not made.ask("GET", "")["empty"])
        return made

    def render(self, text, path):
        """Return the HTML of a comment with this text in that repository."""
        wanted = {"Text": text, "Mode": "comment", "Context": f"{self.url}/{path}"}
        return self._send(f"token {self.admin.token}", "POST", f"repos/{path}/markdown", wanted)

    def addresses(self):
        """Return every IP address that Gitea listens on or is connected to."""
        sockets = psutil.Process(self._process.pid).net_connections()
        return {end.ip for each in sockets for end in (each.laddr, each.raddr) if end}

    def ask(self, user, method, route, body=None):
        """Call the API as that user, and return the answer. Raise Refused for an error."""
        return json.loads(self._send(f"token {user.token}", method, route, body) or "null")

    def pages(self, user, route):
        """Return all items of a list. The route must have a query already."""
        items = []
        page = 1
        while more := self.ask(user, "GET", f"{route}&limit={self.page_size}&page={page}"):
            items += more
            page += 1
        return items

    def _send(self, authorization, method, route, body=None):
        request = urllib.request.Request(
            f"{self.api_url}/{route}",
            data=None if body is None else json.dumps(body).encode(),
            headers={"Authorization": authorization, "Content-Type": "application/json"},
            method=method,
        )
        try:
            with urllib.request.urlopen(request, timeout=60) as answer:
                return answer.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                raise Refused(error.code, error.read().decode()) from None

    def _is_ready(self):
        try:
            with urllib.request.urlopen(f"{self.api_url}/version", timeout=5):
                return True
        except OSError:
            return False

    def _kill(self):
        """End Gitea and its git processes, each of which is in a process group of its own."""
        children = []
        if self._process.wait(0) is None:
            server = psutil.Process(self._process.pid)
            server.suspend()  # It then starts no more of them.
            children = server.children(recursive=True)
        self._process.kill()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()


class GiteaRepository(Repository):
    """A repository on Gitea, and a local clone of it. `user` pushes, and opens pull requests."""

    def __init__(self, gitea, path, user, upstream=None):
        super().__init__(gitea.folder / "clones" / path)
        self.path = path
        self.url = f"{gitea.url}/{path}.git"
        self.user = user
        self._gitea = gitea
        self._upstream = upstream or self

    def ask(self, method, route, body=None, user=None):
        """Call a route under this repository, by default as the admin."""
        route = f"repos/{self.path}/{route}".removesuffix("/")
        return self._gitea.ask(user or self._gitea.admin, method, route, body)

    def allow(self, user, permission):
        self.ask("PUT", f"collaborators/{user.name}", {"permission": permission})

    def branch(self, name=None, base="main"):
        """Check out a local branch at the commit that `base` has on Gitea, and return its name."""
        name = name or unique("branch")
        self._remote(self.user, "fetch", self.url, base)
        self.git("checkout", "-B", name, "FETCH_HEAD")
        return name

    def push(self, *refspecs, user=None):
        """Push with force, by default the current branch."""
        self._remote(user or self.user, "push", "--force", self.url, *(refspecs or ["HEAD"]))

    def fork(self, user):
        """Return the user's fork. Its `open` makes a pull request in this repository."""
        path = self.ask("POST", "forks", {}, user)["full_name"]
        return GiteaRepository(self._gitea, path, user, upstream=self)

    def open(self, head=None, base="main"):
        """Open a pull request for a pushed branch, by default the current one."""
        head = head or self.git("branch", "--show-current")
        if self._upstream is not self:
            head = f"{self.user.name}:{head}"
        wanted = {"title": unique("change"), "head": head, "base": base}
        return _when_allowed(lambda: self._upstream.ask("POST", "pulls", wanted, self.user))[
            "number"
        ]

    def propose(self, files, base="main"):
        """Commit files on a new branch, push it, and return the number of its pull request."""
        self.branch(base=base)
        self.commit(files)
        self.push()
        return self.open(base=base)

    def open_by_agit(self, user, topic):
        """Open a pull request for the current commit, with a push that needs only read access."""
        self.push(f"HEAD:refs/for/main/{topic}", user=user)
        return self.ask("GET", "pulls?state=open")[0]["number"]

    def head(self, number):
        """Return the pull request's newest commit. After a push, Gitea takes a moment to see it."""
        return self.ask("GET", f"pulls/{number}")["head"]["sha"]

    def close(self, number):
        self.ask("PATCH", f"pulls/{number}", {"state": "closed"})

    def reopen(self, number):
        self.ask("PATCH", f"pulls/{number}", {"state": "open"})

    def merge(self, number, style="merge"):
        """Merge as soon as Gitea allows it, and return the base's new commit.

        The style is merge, squash, rebase or fast-forward-only.
        """
        _when_allowed(lambda: self.ask("POST", f"pulls/{number}/merge", {"Do": style}))
        return eventually(lambda: self.ask("GET", f"pulls/{number}")["merge_commit_sha"])

    def comment(self, number, body, user):
        self.ask("POST", f"issues/{number}/comments", {"body": body}, user)

    def comments(self, number):
        return [each["body"] for each in self.ask("GET", f"issues/{number}/comments")]

    def statuses(self, commit):
        """Return (context, state, description) for each status, the oldest first."""
        route = f"repos/{self.path}/commits/{commit}/statuses?sort=highestindex"
        found = sorted(self._gitea.pages(self._gitea.admin, route), key=lambda each: each["id"])
        return [(each["context"], each["status"], each["description"]) for each in found]

    def render(self, text):
        return self._gitea.render(text, self.path)

    def has_notified(self, user, number):
        """Tell whether the user has an unread notification about that pull request."""
        unread = self._gitea.pages(user, "notifications?all=false")
        url = f"{self._gitea.url}/{self.path}/pulls/{number}"
        return any(each["subject"]["html_url"] == url for each in unread)

    def _remote(self, user, *arguments):
        self.git("-c", f"http.extraHeader=Authorization: token {user.token}", *arguments)


def _when_allowed(call, seconds=30):
    """Repeat a call while Gitea is still looking at a new branch, or checking for conflicts."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return call()
        except Refused as refusal:
            if refusal.status not in (404, 405) or time.monotonic() > deadline:
                raise
        time.sleep(0.1)
