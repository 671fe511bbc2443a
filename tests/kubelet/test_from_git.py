"""Stacks from git, on a real kubelet. The git servers are on the host's loopback."""

import pytest

from tests.kubelet.guest import GIT_ADDRESS
from tests.kubelet.images import DEBIAN, PULUMI_ONLY
from tests.support.install import RESTRICTED
from tests.support.projects import file_resource, project

BASELINE = [f"{label}=baseline" for label in RESTRICTED]


def from_guest(text):
    return text.replace("127.0.0.1", GIT_ADDRESS)


def repository_copying(stacks, path):
    """Its project is in the folder infra, and copies that file to the file `made`."""
    repository = stacks.cluster.sandbox.git.repository()
    resources = {"file": file_resource("/state/made", {"fn::readFile": path})}
    repository.commit({"infra/Pulumi.yaml": project(resources=resources)["Pulumi.yaml"]})
    return repository


@pytest.mark.parametrize("scheme", ["ssh", "http"])
def test_a_private_branch_is_deployed_followed_on_its_warm_pod_and_destroyed(
    stacks, git_host, scheme
):
    sshd = stacks.cluster.sandbox.sshd
    git_host.login = "git:token"
    repository = repository_copying(stacks, "/share/source/text")
    commit, known_hosts = repository.commit({"text": "one"}), from_guest(sshd.known_hosts)
    key = sshd.new_user_key()
    stacks.secret("git", sshPrivateKey=key, known_hosts=known_hosts, accessToken="token")
    url = sshd.url_of(repository) if scheme == "ssh" else repository.url
    spec = {"projectRepo": from_guest(url), "branch": "main", "repoDir": "infra"}
    name = stacks.create(None, {"image": PULUMI_ONLY}, **spec, gitAuthSecret="git")
    stacks.follow_advice(stacks.reason(name, "SourceUnavailable", "may not"), "create rolebinding")
    first = stacks.ready(name)["lastUpdate"]
    assert (first["lastSuccessfulCommit"], stacks.content("made")) == (commit, "one")

    commit = repository.commit({"text": "two"})
    stacks.reason(name, "ProcessingCompleted", f"deployed revision {commit}")
    assert stacks.ready(name)["lastUpdate"]["podUid"] == first["podUid"]
    assert stacks.content("made") == "two"

    stacks.delete(name)
    stacks.gone(name)
    assert stacks.content("made") is None


def test_a_root_init_container_finds_the_project_and_has_its_capabilities(stacks):
    stacks.cluster.kubectl("label", "namespace", stacks.namespace.name, "--overwrite", *BASELINE)
    repository = repository_copying(stacks, "./tool")
    script = "cd /share/workspace && test -f Pulumi.yaml && echo -n ok > tool && chown 1000 tool"
    install = {"name": "install", "image": DEBIAN, "imagePullPolicy": "Never"}
    install |= {"command": ["sh", "-c", script]}
    install["volumeMounts"] = [{"name": "share", "mountPath": "/share"}]
    install["securityContext"] = {"runAsUser": 0, "runAsNonRoot": False}
    spec = {"projectRepo": from_guest(repository.url), "branch": "main", "repoDir": "infra"}
    stacks.ready(stacks.create(None, pod={"initContainers": [install]}, **spec))
    assert stacks.content("made") == "ok"
