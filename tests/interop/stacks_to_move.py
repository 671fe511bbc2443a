"""The Stacks that a user of pulumi-kubernetes-operator might have. Each manages one file."""

import base64

from tests.support.git import GitHost
from tests.support.projects import file_resource, project
from tests.support.servers import http_server, reply
from tests.support.tarballs import digest_of, tarball

PASSWORD = "hunter2-hunter2"

CONTENTS = {
    "basic": "plain",
    "dependent": "plain",
    "destroyed": "plain",
    "reclaimed": "plain",
    "refreshed": "plain",
    "previewed": "plain",
    "configured": f"hello {PASSWORD}",
    "branch": "/share/source/infra",
    "commit": "/share/source",
    "private": "/share/source",
    "flux-folder": "/share/source/infra",
    "flux-top": "/share/source",
    "program-path": "/share/source",
}
"""What each Stack writes to the file with its name. A path is the project's folder in the pod."""

_FLUX = "source.toolkit.fluxcd.io"
_OWN_FOLDER = "${pulumi.cwd}"


class StacksToMove:
    def __init__(self, stacks, cleanup):
        self.repositories = {}
        self._stacks = stacks
        self._cleanup = cleanup
        self._host = GitHost(stacks.folder / "git", cleanup, tls=True)
        self._host.intercept = _guard_private_repository
        stacks.cluster.sandbox.trust(self._host.certificate)

    def create(self):
        self._stacks.secret("keys", user="robot", password=PASSWORD, passphrase="own-passphrase")
        self._from_program("basic")
        self._from_program("dependent", prerequisites=[{"name": "basic"}])
        self._from_program("destroyed", destroyOnFinalize=True)
        self._from_program("reclaimed", workspaceReclaimPolicy="Delete")
        self._from_program("refreshed", refresh=True)
        self._from_program("previewed")
        self._from_program("program-path", _OWN_FOLDER)
        self._configured()
        self._from_git()
        self._stacks.cluster.install_crd(_FLUX, "GitRepository", "gitrepositories")
        self._from_flux("flux-folder", "infra")
        self._from_flux("flux-top", "")

    def project(self, name, content, folder=""):
        files = project(name=name, **self._program(name, content))
        return {f"{folder}/{path}".lstrip("/"): text for path, text in files.items()}

    def _program(self, name, content):
        resources = {"file": file_resource(self._stacks.folder / name, content)}
        return {"resources": resources, "outputs": {"path": "${file.path}"}}

    def _create(self, name, program=None, **spec):
        self._stacks.create(program, name, **{"destroyOnFinalize": False} | spec)

    def _from_program(self, name, content="plain", **spec):
        self._stacks.namespace.create(name, program=self._program(name, content))
        self._create(name, name, **spec)

    def _configured(self):
        name = "configured"
        program = self._program(name, "${greeting} ${password}")
        program["configuration"] = {"greeting": {"type": "String"}, "password": {"type": "String"}}
        program["outputs"]["password"] = "${password}"
        self._stacks.namespace.create(name, program=program)
        self._create(
            name,
            name,
            config={"greeting": "hello"},
            secretsRef={"password": _key("password")},
            secretsProvider="passphrase",
            envRefs={"PULUMI_CONFIG_PASSPHRASE": _key("passphrase")},
        )

    def _from_git(self):
        url, _ = self._repository("branch", "infra")
        self._create("branch", projectRepo=url, branch="main", repoDir="infra")
        url, commit = self._repository("commit")
        self._create("commit", projectRepo=url, commit=commit)
        url, _ = self._repository("private")
        login = {"basicAuth": {"userName": _key("user"), "password": _key("password")}}
        self._create("private", projectRepo=url, branch="refs/heads/main", gitAuth=login)

    def _repository(self, name, folder=""):
        repository = self._host.repository(f"team/{name}.git")
        self.repositories[name] = repository
        return repository.url, repository.commit(self.project(name, _OWN_FOLDER, folder))

    def _from_flux(self, name, folder):
        content = tarball(self.project(name, _OWN_FOLDER, folder))
        url = self._cleanup.enter_context(http_server(lambda asked: reply(asked, 200, content)))
        artifact = {"url": f"{url}/a.tar.gz", "digest": digest_of(content), "revision": "one"}
        kind = {"apiVersion": f"{_FLUX}/v1", "kind": "GitRepository"}
        path = f"/apis/{_FLUX}/v1/namespaces/{self._stacks.namespace.name}/gitrepositories"
        cluster = self._stacks.cluster
        cluster.call("POST", path, kind | {"metadata": {"name": name}})
        cluster.call("PATCH", f"{path}/{name}/status", {"status": {"artifact": artifact}})
        self._create(name, fluxSource={"sourceRef": kind | {"name": name}, "dir": folder or None})


def _key(key):
    return {"type": "Secret", "secret": {"name": "keys", "key": key}}


def _guard_private_repository(request):
    login = base64.b64encode(f"robot:{PASSWORD}".encode()).decode()
    if "/private.git/" in request.path and request.headers["Authorization"] != f"Basic {login}":
        reply(request, 401, WWW_Authenticate="Basic")
        return True
    return False
