"""Mocks of GitHub and GitLab on loopback, written from their documentation."""

import hashlib
import itertools
import json
import re
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.message import Message
from typing import NamedTuple
from urllib.parse import parse_qs, quote, urlsplit

from controllers.stack.model.forge import ForgeRepository
from tests.support.cluster import unique
from tests.support.servers import http_server, reply

_BOT, _STRANGER = 7, 8
_REPOSITORY, _FORK = 100, 200


class Request(NamedTuple):
    method: str
    path: str
    """It includes the query."""
    headers: Message
    body: object
    status: int


class _Refusal(Exception):
    def __init__(self, status, message):
        self.status = status
        self.message = message


@dataclass
class _PullRequest:
    number: int
    head: str
    base: str
    files: list
    source: int | None
    state: str = "open"
    is_locked: bool = False
    updated_at: str = ""
    merged_at: str | None = None
    merge_commit: str | None = None
    comments: list = field(default_factory=list)
    overrides: dict = field(default_factory=dict)


class _ForgeMock:
    """Serves one repository. A test may change the fields."""

    def __init__(self, cleanup, tls=None):
        self.path = "team/infrastructure"
        self.token = unique("token")
        self.requests = []
        self.is_down = False
        self.contains = lambda commit, ancestor: commit == ancestor
        """If this returns None, the forge does not know one of the commits."""
        self.remaining = 5000
        """The requests that the rate limit still allows."""
        self.reset_seconds = 600
        self.intercept = lambda handler: False
        """This gets each request first, and returns True if it has answered."""
        self._pulls = {}
        self._statuses = {}
        self._comment_ids = itertools.count(1000)
        self._last_change = 0
        self._lock = threading.Lock()
        self.api_url = cleanup.enter_context(http_server(self._answer, tls)) + self.root

    @property
    def repository(self):
        return ForgeRepository(self.forge, self.api_url, self.path)

    def open(self, head, base="main", files=(), fork=False):
        """Return the new pull request's number. A renamed file is a pair of old and new name."""
        with self._lock:
            number = len(self._pulls) + 1
            source = _FORK if fork else _REPOSITORY
            self._pulls[number] = _PullRequest(number, head, base, list(files), source)
            self._touch(self._pulls[number])
        return number

    def push(self, number, head, files=None):
        files = self._pulls[number].files if files is None else list(files)
        self._change(number, head=head, files=files)

    def close(self, number):
        self._change(number, state="closed")

    def reopen(self, number):
        self._change(number, state="open")

    def merge(self, number, commit):
        self._change(number, state="merged", merge_commit=commit, merged_at=_time(time.time()))

    def delete_fork(self, number):
        self._change(number, source=None)

    def lock_discussion(self, number):
        self._change(number, is_locked=True)

    def override(self, number, /, **fields):
        """Replace fields in the JSON of that pull request."""
        self._change(number, overrides=fields)

    def comments(self, number):
        return [each["body"] for each in self._pulls[number].comments]

    def comment_as_stranger(self, number, body):
        with self._lock:
            self._store_comment(self._pulls[number], _STRANGER, body)

    def statuses(self, commit):
        """Return (context, state, description) for each status, the oldest first."""
        return list(self._statuses.get(commit, []))

    def _change(self, number, **changes):
        with self._lock:
            vars(self._pulls[number]).update(changes)
            self._touch(self._pulls[number])

    def _touch(self, pull):
        """Each change gets another time, so that a test need not wait for the next second."""
        self._last_change = max(self._last_change + 1, int(time.time()))
        pull.updated_at = _time(self._last_change)

    def _answer(self, handler):
        body = json.loads(handler.rfile.read(int(handler.headers["Content-Length"] or 0)) or "null")
        if self.intercept(handler):
            self.requests.append(Request(handler.command, handler.path, handler.headers, body, 0))
            return
        with self._lock:
            status, content, headers = self._respond(handler, body)
            request = Request(handler.command, handler.path, handler.headers, body, status)
            self.requests.append(request)
        reply(handler, status, content, Content_Type="application/json", **headers)

    def _respond(self, handler, body):
        if self.is_down:
            return 503, b"<html>Service Unavailable</html>", {}
        if handler.headers["Authorization"] != f"Bearer {self.token}":
            return 401, _json({"message": self.bad_token}), {}
        if self.remaining <= 0:
            return self._rate_limited()
        url = urlsplit(handler.path)
        query = parse_qs(url.query)
        status = 201 if handler.command == "POST" else 200
        headers = {}
        try:
            data = self._dispatch(handler.command, url.path, query, body)
        except _Refusal as refusal:
            status = refusal.status
            data = {"message": refusal.message}
        if isinstance(data, list):
            data, headers = self._page(data, query)
        content = _json(data)
        if status == 200 and handler.command == "GET":
            headers["ETag"] = f'W/"{hashlib.sha256(content).hexdigest()}"'
            if handler.headers["If-None-Match"] == headers["ETag"]:
                status = 304
                content = b""
                headers.pop("Link", None)
        if status != 304 or self.counts_unchanged_answers:
            self.remaining -= 1
        return status, content, headers | self._rate_headers()

    def _dispatch(self, method, path, query, body):
        for pattern, serve in self._routes().items():
            if match := re.fullmatch(pattern, f"{method} {path}"):
                return serve(*match.groups(), query=query, body=body)
        raise _Refusal(404, "Not Found")

    def _page(self, items, query):
        size = min(int(query.get("per_page", [self.default_page_size])[0]), 100)
        page = int(query.get("page", [1])[0])
        # The links lead nowhere, since a client must build its URLs itself.
        links = [f'<{self.api_url}/link?page=1>; rel="first"']
        if page * size < len(items):
            links.append(f'<{self.api_url}/link?page={page + 1}>; rel="next"')
        return items[(page - 1) * size : page * size], {"Link": ", ".join(links)}

    def _rate_headers(self):
        return {
            f"{self.rate_prefix}-Remaining": self.remaining,
            f"{self.rate_prefix}-Reset": int(time.time()) + self.reset_seconds,
        }

    def _pull(self, number):
        if int(number) not in self._pulls:
            raise _Refusal(404, "Not Found")
        return self._pulls[int(number)]

    def _get_pull(self, number, **_):
        return self._describe(self._pull(number))

    def _add_comment(self, number, body, **_):
        pull = self._pull(number)
        self._check_comment(pull, body["body"])
        return self._store_comment(pull, _BOT, body["body"])

    def _edit_comment(self, pulls, comment_id, text):
        for pull in pulls:
            for comment in pull.comments:
                if comment["id"] == int(comment_id):
                    self._check_comment(pull, text)
                    comment["body"] = self._as_stored(text)
                    self._touch(pull)
                    return comment
        raise _Refusal(404, "Not Found")

    def _check_comment(self, pull, text):
        if pull.is_locked:
            raise _Refusal(403, "The discussion is locked")
        if not 0 < len(text) <= self.max_comment_length:
            raise _Refusal(self.invalid, f"The maximum is {self.max_comment_length} characters")

    def _store_comment(self, pull, user, text):
        comment = {"id": next(self._comment_ids), "body": self._as_stored(text)}
        pull.comments.append(comment | {self.author_field: {"id": user}})
        self._touch(pull)
        return pull.comments[-1]

    def _as_stored(self, text):
        return text


class GitHubMock(_ForgeMock):
    """It has the paths of GitHub Enterprise Server."""

    forge = "GitHub"
    root = "/api/v3"
    rate_prefix = "X-RateLimit"
    counts_unchanged_answers = False
    default_page_size = 30
    max_comment_length = 65_536
    invalid = 422
    author_field = "user"
    bad_token = "Bad credentials"
    is_app = False
    """True if the token is an App's installation token."""

    def _routes(self):
        repository = f"{self.root}/repos/{re.escape(self.path)}"
        return {
            f"GET {self.root}/user": self._user,
            "POST /api/graphql": lambda **_: {"data": {"viewer": {"databaseId": _BOT}}},
            f"GET {repository}": lambda **_: {"id": _REPOSITORY},
            f"GET {repository}/pulls": self._list,
            rf"GET {repository}/pulls/(\d+)": self._get_pull,
            rf"GET {repository}/pulls/(\d+)/files": self._files,
            rf"GET {repository}/issues/(\d+)/comments": lambda n, **_: self._pull(n).comments,
            rf"POST {repository}/issues/(\d+)/comments": self._add_comment,
            rf"PATCH {repository}/issues/comments/(\d+)": self._edit,
            rf"POST {repository}/statuses/(\w+)": self._set_status,
            rf"GET {repository}/compare/(\w+)\.\.\.(\w+)": self._compare,
        }

    def _rate_limited(self):
        return 403, _json({"message": "API rate limit exceeded"}), self._rate_headers()

    def _user(self, **_):
        if self.is_app:
            raise _Refusal(403, "Resource not accessible by integration")
        return {"id": _BOT, "login": "bot"}

    def _list(self, query, **_):
        described = map(self._describe, reversed(self._pulls.values()))
        return [each for each in described if each["state"] in query.get("state", ["open"])]

    def _describe(self, pull):
        return {
            "number": pull.number,
            "state": "open" if pull.state == "open" else "closed",
            "head": {"sha": pull.head, "repo": pull.source and {"id": pull.source}},
            "base": {"ref": pull.base, "repo": {"id": _REPOSITORY}},
            "updated_at": pull.updated_at,
            "merged_at": pull.merged_at,
            # Before the merge, this names a trial merge.
            "merge_commit_sha": pull.merge_commit or "7e57" * 10,
        } | pull.overrides

    def _files(self, number, **_):
        return [
            {"filename": new} | ({} if old == new else {"previous_filename": old})
            for old, new in _names(self._pull(number).files[:3000])
        ]

    def _edit(self, comment_id, body, **_):
        return self._edit_comment(self._pulls.values(), comment_id, body["body"])

    def _set_status(self, commit, body, **_):
        description = body["description"]
        is_storable = len(description) <= 140 and all(ord(c) <= 0xFFFF for c in description)
        if not is_storable or body["state"] not in ("pending", "success", "failure", "error"):
            raise _Refusal(422, "Validation Failed")
        self._statuses.setdefault(commit, []).append((body["context"], body["state"], description))
        return body

    def _compare(self, base, head, **_):
        is_ahead = self.contains(head, base)
        if is_ahead is None:
            raise _Refusal(404, "Not Found")
        return {"status": "ahead" if is_ahead else "diverged"}


class GitLabMock(_ForgeMock):
    forge = "GitLab"
    root = "/api/v4"
    rate_prefix = "RateLimit"
    counts_unchanged_answers = True
    default_page_size = 20
    max_comment_length = 1_000_000
    invalid = 400
    author_field = "author"
    bad_token = "401 Unauthorized"
    max_files = 1000

    def _routes(self):
        project = f"{self.root}/projects/{re.escape(quote(self.path, safe=''))}"
        request = rf"{project}/merge_requests/(\d+)"
        return {
            f"GET {self.root}/user": lambda **_: {"id": _BOT, "username": "bot"},
            f"GET {project}": lambda **_: {"id": _REPOSITORY},
            f"GET {project}/merge_requests": self._list,
            f"GET {request}": self._get_pull,
            f"GET {request}/diffs": self._diffs,
            f"GET {request}/notes": self._notes,
            f"POST {request}/notes": self._add_comment,
            rf"PUT {request}/notes/(\d+)": self._edit,
            rf"POST {project}/statuses/(\w+)": self._set_status,
            f"GET {project}/repository/merge_base": self._merge_base,
        }

    def _rate_limited(self):
        return 429, b"Retry later\n", self._rate_headers() | {"Retry-After": self.reset_seconds}

    def _list(self, query, **_):
        described = map(self._describe, reversed(self._pulls.values()))
        return [each for each in described if each["state"] in query.get("state", [each["state"]])]

    def _describe(self, pull):
        count = len(pull.files)
        return {
            "iid": pull.number,
            "state": "opened" if pull.state == "open" else pull.state,
            "sha": pull.head,
            "target_branch": pull.base,
            "source_project_id": pull.source,
            "target_project_id": _REPOSITORY,
            "updated_at": pull.updated_at,
            "merged_at": pull.merged_at,
            # A fast-forward makes no merge commit.
            "merge_commit_sha": None if pull.merge_commit == pull.head else pull.merge_commit,
            "squash_commit_sha": None,
            "changes_count": f"{self.max_files}+" if count > self.max_files else str(count),
        } | pull.overrides

    def _diffs(self, number, **_):
        files = self._pull(number).files[: self.max_files]
        return [{"old_path": old, "new_path": new} for old, new in _names(files)]

    def _notes(self, number, query, **_):
        notes = self._pull(number).comments
        return notes if query.get("sort") == ["asc"] else notes[::-1]

    def _edit(self, number, comment_id, body, **_):
        return self._edit_comment([self._pull(number)], comment_id, body["body"])

    def _as_stored(self, text):
        return text.replace("\r", "").rstrip()

    def _set_status(self, commit, body, **_):
        states = {"pending": "pending", "success": "success", "failed": "failure"}
        if body["state"] not in states or len(body["description"]) > 255:
            raise _Refusal(400, "400 Bad request")
        sources = {pull.source for pull in self._pulls.values() if pull.head == commit}
        if sources and _REPOSITORY not in sources and "ref" not in body:
            raise _Refusal(404, "404 References for commit Not Found")
        statuses = self._statuses.setdefault(commit, [])
        earlier = [state for context, state, _ in statuses if context == body["name"]]
        if body["state"] == "pending" and earlier[-1:] == ["pending"]:
            raise _Refusal(400, "Cannot transition status via :enqueue from :pending")
        statuses.append((body["name"], states[body["state"]], body["description"]))
        return body

    def _merge_base(self, query, **_):
        commit, ancestor = query["refs[]"]
        is_contained = self.contains(commit, ancestor)
        if is_contained is None:
            raise _Refusal(400, "Could not find ref")
        return {"id": ancestor if is_contained else "ba5e" * 10}


def _names(files):
    return [(each, each) if isinstance(each, str) else each for each in files]


def _json(data):
    return json.dumps(data).encode()


def _time(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
