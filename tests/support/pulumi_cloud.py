"""A mock of Pulumi Cloud on loopback, with just enough of the API for the real CLI.

It follows what the CLI's source sends and expects, and has never been compared with the real
service. It offers no optional capability, so the CLI uses the oldest form of each call.
"""

import base64
import gzip
import json
import re
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
import yaml

from tests.support.servers import reply

USER = "someone"
TOKEN = "pul-made-up-token"

_STACK = r"/api/stacks/(?P<stack>[^/]+/[^/]+/[^/]+)"
_KIND = "update|preview|refresh|destroy"
_UPDATE = rf"{_STACK}/(?:{_KIND})/(?P<update>[^/]+)"
_ENVIRONMENT = "/api/(?:preview|esc)/environments/[^/]+/yaml"
_ROUTES = []


class Refusal(Exception):
    """Its arguments are an HTTP status and a message."""


@dataclass
class CloudStack:
    name: str
    """ORG/PROJECT/NAME."""
    state: dict = field(default_factory=lambda: {"version": 3, "deployment": {}})
    history: list = field(default_factory=list)
    """The newest update comes first. Previews are not in it."""
    active_update: str = ""
    """The id of the update that holds the stack. Set it to cause a conflict."""
    remote_config: str = ""
    """The ESC environment that holds the stack's configuration in place of a stack file."""
    managed_environment: str = ""
    """The ESC environment that the stack file defines, in place of its `config` section."""
    encrypted: list = field(default_factory=list)
    """The bytes of each plaintext that the service was asked to encrypt."""

    @property
    def resources(self):
        return self.state["deployment"].get("resources") or []


def _route(method, path):
    def register(function):
        _ROUTES.append((method, re.compile(path), function))
        return function

    return register


@pytest.fixture
def cloud():
    """To use this fixture, name this module in `pytest_plugins`."""
    with pulumi_cloud() as running:
        yield running


@contextmanager
def pulumi_cloud():
    """Yield a running mock. Fail if Pulumi asks for another host, or for an unknown route."""
    cloud = PulumiCloud()

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            with suppress(OSError):  # Pulumi may exit without waiting for an answer.
                cloud.answer(self)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = respond  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        cloud.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield cloud
        finally:
            server.shutdown()
    assert not cloud.unexpected


class PulumiCloud:
    def __init__(self):
        self.url = ""
        self.token = TOKEN
        """Change it to revoke the token that `env` gives."""
        self.organizations = [USER, "acme", "other"]
        self.default_organization = USER
        """Pulumi 3.125 never asks for this. It uses the user's name, which it stores at login."""
        self.user = USER
        self.stacks = {}
        self.environments = {}
        """The Pulumi configuration in each ESC environment, by the environment's name."""
        self.variables = {}
        """The environment variables of those ESC environments that have any."""
        self.required_policies = []
        """The policy packs that every update must run, as the service describes them."""
        self.unexpected = []
        self._updates = {}
        self._lock = threading.Lock()

    @property
    def env(self):
        """The variables that point Pulumi at the mock.

        The mock is also the proxy for every host but loopback, so it sees and refuses any request
        that would leave the machine.
        """
        return {
            "PULUMI_BACKEND_URL": self.url,
            "PULUMI_API": self.url,
            "PULUMI_ACCESS_TOKEN": TOKEN,
            "PULUMI_SKIP_UPDATE_CHECK": "true",
            "HTTP_PROXY": self.url,
            "HTTPS_PROXY": self.url,
            "NO_PROXY": "127.0.0.1,localhost",
        }

    def change_default_organization(self, name):
        """Make a stack's plain name resolve in that organization.

        Pulumi 3.125 notices only with a new Pulumi home, as in a new pod.
        """
        self.default_organization = self.user = name

    def add_stack(self, name, **fields):
        self.stacks[name] = CloudStack(name, **fields)
        return self.stacks[name]

    def answer(self, handler):
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        if handler.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        try:
            with self._lock:
                status, result = 200, self._dispatch(handler, body)
        except Refusal as refusal:
            status, message = refusal.args
            result = {"code": status, "message": message}
        reply(handler, status, json.dumps(result or {}).encode(), Content_Type="application/json")

    def _dispatch(self, handler, body):
        url = urlsplit(handler.path)
        for method, pattern, function in _ROUTES if handler.path.startswith("/") else ():
            if method == handler.command and (found := pattern.fullmatch(url.path)):
                parts = found.groupdict()
                self._authenticate(handler.headers["Authorization"], parts.get("update"))
                if "stack" in parts:
                    parts["stack"] = self._stack_named(parts["stack"])
                parse = yaml.safe_load if "/yaml/" in url.path else json.loads
                request = dict(parse_qsl(url.query)) | (parse(body) if body else {})
                return function(self, request, **parts)
        self.unexpected.append(f"{handler.command} {handler.path}")
        raise Refusal(404, "Not Found")

    def _authenticate(self, header, update):
        if header not in (f"token {self.token}", update and f"update-token lease-{update}"):
            raise Refusal(401, "Unauthorized: No credentials provided or are invalid.")

    def _stack_named(self, name):
        if name not in self.stacks:
            raise Refusal(404, f"Not Found: Stack '{name}' not found")
        return self.stacks[name]

    @_route("GET", "/api/capabilities")
    def _capabilities(self, _):
        return {"capabilities": []}

    @_route("GET", "/api/user")
    def _user(self, _):
        organizations = [{"githubLogin": name} for name in self.organizations]
        return {"githubLogin": self.user, "organizations": organizations}

    @_route("GET", "/api/user/organizations/default")
    def _default_organization(self, _):
        return {"gitHubLogin": self.default_organization}

    @_route("GET", "/api/user/stacks")
    def _list_stacks(self, query):
        entries = [
            _name_fields(stack) | {"resourceCount": len(stack.resources)}
            for stack in self.stacks.values()
        ]
        wanted = {"projectName": query.get("project"), "orgName": query.get("organization")}
        return {"stacks": [e for e in entries if all(v in (None, e[k]) for k, v in wanted.items())]}

    @_route("POST", "/api/stacks/(?P<organization>[^/]+)/(?P<project>[^/]+)")
    def _create_stack(self, request, organization, project):
        name = f"{organization}/{project}/{request['stackName']}"
        if organization not in self.organizations:
            raise Refusal(404, f"Not Found: Organization '{organization}' not found")
        if name in self.stacks:
            raise Refusal(409, f"Conflict: Stack '{name}' already exists")
        stack = self.add_stack(name)
        stack.state = request.get("state") or stack.state

    @_route("GET", _STACK)
    def _get_stack(self, _, stack):
        return _name_fields(stack) | {
            "activeUpdate": stack.active_update,
            "config": {"environment": stack.remote_config} if stack.remote_config else None,
            "managedEnvironment": stack.managed_environment or None,
        }

    @_route("DELETE", _STACK)
    def _delete_stack(self, query, stack):
        if stack.resources and query.get("force") != "true":
            raise Refusal(400, "Bad Request: Stack still contains resources.")
        del self.stacks[stack.name]

    @_route("GET", f"{_STACK}/export")
    def _export(self, _, stack):
        return stack.state

    @_route("GET", f"{_STACK}/updates")
    def _history(self, query, stack):
        size = int(query.get("pageSize", len(stack.history)))
        return {"updates": stack.history[size * (int(query.get("page", 1)) - 1) :][:size]}

    @_route("GET", f"{_STACK}/updates/latest")
    def _latest_update(self, _, stack):
        if not stack.history:
            raise Refusal(404, "Not Found: The stack has no update")
        return {"info": stack.history[0]}

    @_route("POST", f"{_STACK}/encrypt")
    def _encrypt(self, request, stack):
        stack.encrypted.append(base64.b64decode(request["plaintext"]))
        handle = f"{stack.name} {len(stack.encrypted) - 1}"
        return {"ciphertext": base64.b64encode(handle.encode()).decode()}

    @_route("POST", f"{_STACK}/decrypt")
    def _decrypt(self, request, stack):
        name, _, index = base64.b64decode(request["ciphertext"]).decode().partition(" ")
        if name != stack.name:
            raise Refusal(400, "Bad Request: The ciphertext belongs to another stack")
        return {"plaintext": base64.b64encode(stack.encrypted[int(index)]).decode()}

    @_route("POST", f"{_STACK}/(?:bulk|batch)-decrypt")
    def _decrypt_many(self, request, stack):
        return {
            "plaintexts": {
                text: self._decrypt({"ciphertext": text}, stack)["plaintext"]
                for text in request["ciphertexts"] or ()
            }
        }

    @_route("POST", f"{_STACK}/decrypt/log-(?:batch-)?decryption")
    @_route("POST", f"{_UPDATE}/events/batch")
    def _ignore(self, _, **parts):
        pass

    @_route("POST", f"{_STACK}/(?P<kind>{_KIND})")
    def _create_update(self, request, stack, kind):
        update = str(uuid.uuid4())
        self._updates[update] = request["metadata"] | {
            "kind": "preview" if request["options"]["dryRun"] else kind,
            "config": request["config"],
        }
        return {"updateID": update, "requiredPolicies": self.required_policies}

    @_route("POST", _UPDATE)
    def _start_update(self, _, stack, update):
        entry = self._updates[update]
        if entry["kind"] != "preview":
            if stack.active_update:
                raise Refusal(409, "Conflict: Another update is currently in progress.")
            stack.active_update = update
            stack.history.insert(0, entry)
            entry.update(version=len(stack.history), startTime=int(time.time()))
            entry["result"] = "in-progress"
        return {"version": len(stack.history), "token": f"lease-{update}"}

    @_route("POST", f"{_UPDATE}/renew_lease")
    def _renew_lease(self, _, stack, update):
        return {"token": f"lease-{update}"}

    @_route("PATCH", f"{_UPDATE}/checkpoint")
    def _save_state(self, request, stack, update):
        if stack.active_update != update:
            raise Refusal(409, "Conflict: The update is no longer in progress")
        stack.state = {"version": request["version"], "deployment": request["deployment"]}

    @_route("POST", f"{_UPDATE}/(?:complete|cancel)")
    def _end_update(self, request, stack, update):
        if update in self._updates:
            result = request.get("status", "failed")
            self._updates[update].update(result=result, endTime=int(time.time()))
        if stack.active_update == update:
            stack.active_update = ""

    @_route("POST", f"{_ENVIRONMENT}/check")
    def _evaluate_environment(self, request):
        """Pulumi sends an environment that only imports those of the stack."""

        def merged(sections):
            imported = (sections.get(name, {}) for name in request["imports"])
            return {"value": {key: {"value": v} for one in imported for key, v in one.items()}}

        config, variables = merged(self.environments), merged(self.variables)
        return {"properties": {"pulumiConfig": config, "environmentVariables": variables}}

    @_route("POST", f"{_ENVIRONMENT}/open")
    def _open_environment(self, request):
        return {"id": json.dumps(request).encode().hex()}

    @_route("GET", f"{_ENVIRONMENT}/open/(?P<opened>[^/]+)")
    def _read_environment(self, _, opened):
        return self._evaluate_environment(json.loads(bytes.fromhex(opened)))


def _name_fields(stack):
    return dict(zip(("orgName", "projectName", "stackName"), stack.name.split("/"), strict=True))
