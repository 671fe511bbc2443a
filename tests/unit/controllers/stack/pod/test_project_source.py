"""How each kind of source gets into the pod."""

import json
from dataclasses import replace

import pytest

from agent.git import WITHOUT_SSH_VARIABLE
from controllers.api.annotations import TAKE_OVER_FROM
from controllers.api.stack import ProjectInfo
from controllers.api.workspace_pods import FINGERPRINT
from controllers.stack.model import actions
from controllers.stack.model.source import GIT, IN_POD, Source
from controllers.stack.pod import pod_spec
from controllers.stack.pod.pod_spec import build_pod
from controllers.stack.pod.project_source import repository_for_manager
from controllers.stack.pod.reuse import limits_on_reuse
from controllers.stack.rules.decide import decide
from tests.support.observations import SETTINGS, SOURCE, cold, deployed, loading, observe, stack
from tests.support.observations import pod_for as pod_for_run

URL = "https://example.com/a"
COMMIT = Source(URL, "", "1" * 40, GIT)
BRANCH = {"programRef": None, "projectRepo": URL, "branch": "main"}
PRIVATE = BRANCH | {"gitAuthSecret": "git"}
OF_UPSTREAM = {"type": "up", "state": "succeeded", "generation": 1, "lastSuccessfulCommit": "1"}
EDIT = {"name": "edit", "volumeMounts": [{"name": "share", "mountPath": "/share"}]}


def template(**fields):
    return {"workspaceTemplate": {"spec": fields}}


def pod_for(source, settings=SETTINGS, **spec):
    subject = stack(**spec)
    return build_pod(subject, subject.spec.all_fields(), source, settings)


def containers(pod):
    return {c["name"]: c for c in pod["spec"]["initContainers"] + pod["spec"]["containers"]}


def in_folder(folder, **workspace):
    return template(flux={"dir": folder}, **workspace)


def mounting(path):
    return {
        "spec": {
            "containers": [
                {"name": "pulumi", "volumeMounts": [EDIT["volumeMounts"][0] | {"mountPath": path}]}
            ]
        }
    }


@pytest.mark.parametrize(
    ("spec", "root", "link"),
    [
        (BRANCH, "/share/source", ["/share/workspace", "."]),
        (BRANCH | {"repoDir": "/a/b/"}, "/share/source", ["/share/workspace", "a/b"]),
        (in_folder("a"), "/share/source", ["/share/workspace", "a"]),
        ({}, "/share/workspace", ["/share/source", "."]),
        (
            template(podTemplate=mounting("/share/source/")),
            "/share/source",
            ["/share/workspace", "."],
        ),
        (
            template(podTemplate=mounting("/share/source/state")),
            "/share/source",
            ["/share/workspace", "."],
        ),
        (
            template(podTemplate=mounting("/share/sources")),
            "/share/workspace",
            ["/share/source", "."],
        ),
        (
            in_folder("a", podTemplate=mounting("/share/workspace")),
            "/share/workspace",
            ["/share/source", "."],
        ),
    ],
)
def test_both_paths_exist_and_a_mount_point_is_never_the_link(spec, root, link):
    found = containers(pod_for(SOURCE, **spec))
    filler = found.get("fetch", found["bootstrap"])
    words = filler["command"] + filler["args"]
    env = {variable["name"]: variable["value"] for variable in filler["env"]}
    target = words[words.index("--target-dir") + 1]
    assert [target, env["FLUMI_LINK"], env["FLUMI_LINK_DIR"]] == [root, *link]
    assert f"--workspace={root}" in found["pulumi"]["args"]


@pytest.mark.parametrize("spec", [{}, in_folder("a")])
@pytest.mark.parametrize(
    "value", ["/share/source/a", "/share/workspace/a/c", {"mountPath": "/share/workspace"}]
)
def test_config_text_cannot_move_a_project(spec, value):
    assert pod_for(SOURCE, config={"x": value}, **spec) == pod_for(SOURCE, **spec)


def with_pod(**pod):
    return template(podTemplate={"spec": pod})


@pytest.mark.parametrize(
    "spec",
    [
        BRANCH,
        PRIVATE,
        BRANCH | {"branch": None, "commit": COMMIT.revision},
        BRANCH | template(env=[{"name": "AWS_REGION", "value": "here"}]),
        BRANCH | with_pod(initContainers=[{"name": "own", "command": ["ls", "/usr/share"]}]),
    ],
)
def test_most_pods_leave_the_download_to_the_agent_and_suit_any_revision(spec):
    pod = pod_for(COMMIT, **spec)
    assert "fetch" not in containers(pod)
    assert pod == pod_for(COMMIT._replace(revision="2" * 40), **spec)


@pytest.mark.parametrize(
    "spec",
    [
        PRIVATE | {"branch": None, "commit": COMMIT.revision},
        with_pod(initContainers=[EDIT]),
        with_pod(initContainers=[{"name": "fetch"}]),
        with_pod(containers=[EDIT]),
        with_pod(containers=[{"name": "pulumi", "args": ["--secret-dir=/share/source/a"]}]),
        template(env=[{"name": "https_proxy", "value": "http://only-for-the-cloud"}]),
        {"envSecrets": ["may-have-a-proxy"]},
        template(image="may-have-a-proxy"),
        with_pod(containers=[{"name": "pulumi", "image": "may-have-a-proxy"}]),
    ],
)
def test_fetch_stays_if_its_files_are_needed_early_or_the_agent_may_not_get_them(spec):
    assert "fetch" in containers(pod_for(COMMIT, **BRANCH | spec))


@pytest.mark.parametrize(("spec", "expected"), [({}, []), ({"envs": ["more"]}, ["fetch"])])
def test_only_the_fetch_container_gets_the_git_secret(spec, expected):
    pod = pod_for(COMMIT, **PRIVATE, **spec)
    having = [
        name for name, container in containers(pod).items() if '"git"' in json.dumps(container)
    ]
    assert having == expected
    assert "same-artifact" not in limits_on_reuse(pod)


def test_a_new_commit_or_credential_keeps_the_pod():
    pods = pod_for(COMMIT, **BRANCH), pod_for(COMMIT._replace(revision="2" * 40), **PRIVATE)
    assert len({pod["metadata"]["annotations"][FINGERPRINT] for pod in pods}) == 1


def test_a_new_version_of_the_protocol_replaces_a_pod_that_is_otherwise_the_same(monkeypatch):
    before = pod_for(SOURCE)
    monkeypatch.setattr(pod_spec, "PROTOCOL_VERSION", pod_spec.PROTOCOL_VERSION + 1)
    after = pod_for(SOURCE)
    assert after["spec"] == before["spec"]
    assert len({pod["metadata"]["annotations"][FINGERPRINT] for pod in (before, after)}) == 2


def test_the_secret_of_a_fixed_commit_is_read_only_by_the_pod():
    spec = PRIVATE | {"branch": None, "commit": COMMIT.revision}
    assert repository_for_manager(stack(**spec).origin, COMMIT) is None
    assert limits_on_reuse(pod_for(COMMIT, **spec)) == ["same-artifact"]


def test_a_former_repository_gets_no_credentials():
    former = COMMIT._replace(url="https://former.example.com/a")
    assert repository_for_manager(stack(**PRIVATE).origin, former) is None
    assert "secretKeyRef" not in json.dumps(pod_for(former, **PRIVATE, envs=["more"]))


def test_a_login_in_the_url_cannot_serve_an_init_container():
    spec = BRANCH | {"projectRepo": "https://me:hunter2@example.com/a"}
    refusal = pod_for(COMMIT, **spec, **template(podTemplate={"spec": {"initContainers": [EDIT]}}))
    assert "Move it to a Secret" in refusal.message


def test_the_installations_trust_reaches_only_git_pods():
    settings = replace(SETTINGS, git_trust={"FLUMI_GIT_KNOWN_HOSTS": "a host"})
    found = containers(pod_for(COMMIT, settings, **BRANCH, envs=["more"]))
    assert [name for name, c in found.items() if "a host" in json.dumps(c)] == ["fetch", "pulumi"]
    assert "a host" not in json.dumps(pod_for(SOURCE, settings))


def test_an_init_container_named_fetch_may_supply_the_project_and_survives_an_empty_one():
    own = EDIT | {"name": "fetch", "image": "git", "command": ["clone"]}
    spec = template(podTemplate={"spec": {"initContainers": [own]}}) | {"programRef": None}
    pod, empty = pod_for(IN_POD, **spec), pod_for(ProjectInfo("a", "yaml"), **spec)
    assert "args" not in containers(pod)["fetch"]
    assert "never" in limits_on_reuse(pod)
    assert containers(empty)["fetch"] == containers(pod)["fetch"]
    assert "--workspace=/share/empty-project" in containers(empty)["pulumi"]["args"]


def test_a_destroy_fetches_the_commit_that_was_deployed_though_the_spec_has_moved_on():
    status = deployed() | {"deployedSource": COMMIT._asdict()}
    subject = stack("s", status, deleted=True, destroyOnFinalize=True, **BRANCH)
    seen = loading(cold(observe(subject, source=COMMIT._replace(revision="2" * 40))))
    assert decide(seen).action.request.source.revision == COMMIT.revision


@pytest.mark.parametrize("status", [None, deployed(), deployed() | {"podFormat": 2}])
def test_every_stack_gets_the_same_paths_and_order_of_variables_whatever_it_stored(status):
    spec = in_folder("infra", envFrom=[{"secretRef": {"name": "template"}}])
    main = containers(pod_for(SOURCE, status=status, envSecrets=["spec"], **spec))["pulumi"]
    assert "--workspace=/share/source" in main["args"]
    assert [source["secretRef"]["name"] for source in main["envFrom"]] == ["template", "spec"]


def test_a_destroy_keeps_the_warm_pod_whose_backend_names_a_variable():
    subject = stack("s", deployed(), deleted=True, destroyOnFinalize=True, backend="s3://$(BUCKET)")
    seen = observe(subject)
    assert isinstance(decide(seen._replace(pod=pod_for_run(seen))).action, actions.Connect)


@pytest.mark.parametrize(
    ("url", "has_ssh"),
    [(URL, False), ("ssh://git@example.com/a", True), ("git@example.com:a", True)],
)
def test_the_agents_copy_has_ssh_only_for_a_repository_that_needs_it(url, has_ssh):
    spec = BRANCH | {"projectRepo": url} | template(image="example.com/own")
    bootstrap = containers(pod_for(COMMIT._replace(url=url), **spec))["bootstrap"]
    assert (WITHOUT_SSH_VARIABLE not in {each["name"] for each in bootstrap["env"]}) == has_ssh


@pytest.mark.parametrize(
    ("status", "root"),
    [
        (None, "/share/workspace"),
        ({"lastUpdate": OF_UPSTREAM}, "/share/source"),
        ({"lastUpdate": OF_UPSTREAM, "inherited": True}, "/share/source"),
        (deployed() | {"inherited": True, "keepsSourceFolder": True}, "/share/source"),
        (deployed() | {"inherited": True}, "/share/workspace"),
    ],
    ids=["new", "moving", "not run yet", "moved", "moved by an earlier flumi"],
)
def test_a_project_keeps_the_real_folder_that_it_was_deployed_from(status, root):
    pod = decide(observe(stack(status=status, request="now"))).action.manifest
    assert f"--workspace={root}" in containers(pod)["pulumi"]["args"]


def test_a_stack_that_takes_over_keeps_the_former_owners_folder():
    former = stack("old", deployed() | {"keepsSourceFolder": True}, suspend=True)
    taker = stack(annotations={TAKE_OVER_FROM: "ns/old"})
    pod = decide(observe(taker, former)).action.manifest
    assert "--workspace=/share/source" in containers(pod)["pulumi"]["args"]
