"""Which source a spec names, and which warnings it earns."""

import pytest

from controllers.stack.model.origin import FixedArtifact, InPod
from controllers.stack.rules.decide import decide
from controllers.stack.spec.resolve import resolve_spec
from controllers.stack.spec.warnings import warnings_for
from tests.support.observations import deployed, observe, selected, stack

GIT = {"projectRepo": "https://example.com/a", "branch": "main"}
ONLY_GIT = GIT | {"programRef": None}
FLUX = {"fluxSource": {"sourceRef": {"apiVersion": "a.b/v1", "kind": "A", "name": "a"}, "dir": "b"}}
LITERAL = {"type": "Literal", "literal": {"value": "a"}}


def origin(spec, namespace="ns"):
    metadata = {"namespace": namespace, "name": "s"}
    return resolve_spec({"metadata": metadata, "spec": {"stack": "dev"} | spec}).origin


def template(**fields):
    return {"workspaceTemplate": {"spec": fields}}


def secret(key):
    return {"type": "Secret", "secret": {"name": "git", "key": key}}


def keys_used(spec):
    secrets = origin(GIT | spec).place.repository.secrets
    return {each.variable.removeprefix("GIT_"): each.key for each in secrets}


def test_git_comes_before_a_flux_source_and_that_before_a_program():
    program = {"programRef": {"name": "app"}}
    assert origin(GIT | FLUX | program).place.ref == "main"
    assert origin(FLUX | program).place.kind.kind == "A"
    assert origin(program | template(local={"dir": "/app"})).place.kind.kind == "Program"


def test_the_template_overrides_single_fields():
    place, folder = origin(GIT | {"shallow": True} | template(git={"ref": "v1", "dir": "/a/./b/"}))
    assert (place.repository.url.host, place.ref, place.shallow) == ("example.com", "v1", True)
    assert (folder, origin(FLUX | template(flux={"dir": "c"})).dir) == ("a/b", "c")


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"flux": {"url": "http://a", "digest": "b"}}, FixedArtifact("http://a", "b")),
        ({"local": {"dir": "/app"}}, InPod("/app")),
        ({"podTemplate": {"spec": {"initContainers": [{"name": "a"}]}}}, InPod("")),
        ({"podTemplate": {"spec": {"volumes": [{"name": "state"}]}}}, None),
    ],
)
def test_the_template_may_be_the_only_source(fields, place):
    assert origin(template(**fields)).place == place


def test_the_first_way_to_log_in_is_used_with_its_secrets_trust():
    app = {name: secret(name) for name in ("appID", "installationID", "privateKey")}
    methods = {
        "sshAuth": {"sshPrivateKey": secret("key"), "password": secret("phrase")},
        "accessToken": secret("token"),
        "githubApp": app,
        "basicAuth": {"userName": secret("user"), "password": secret("word")},
    }
    for wanted in (["key", "phrase"], ["token"], list(app), ["user", "word"]):
        assert set(keys_used({"gitAuth": methods}).values()) == {*wanted, "known_hosts", "ca.crt"}
        del methods[next(iter(methods))]


def test_the_older_secret_wins_and_has_fixed_keys():
    keys = keys_used({"gitAuthSecret": "git", "gitAuth": {"accessToken": secret("other")}})
    assert (keys["TOKEN"], keys["SSH_PRIVATE_KEY"]) == ("accessToken", "sshPrivateKey")


@pytest.mark.parametrize(
    ("spec", "is_shared"),
    [
        ({}, True),
        ({"gitAuthSecret": "git"}, False),
        ({"projectRepo": "https://me:word@example.com/a"}, False),
    ],
)
def test_two_namespaces_share_a_poll_only_without_credentials(spec, is_shared):
    first, second = (origin(GIT | spec, namespace).place.repository for namespace in "ab")
    assert (first == second) == is_shared


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (GIT, ["spec.programRef has no effect, because projectRepo is set"]),
        ({"config": {"a": {}}, "secretsRef": {"a.b": LITERAL}}, ["add `path: true`"]),
        ({"config": {"a": []}, "secrets": {"a[0]": "b"}}, ["move it to secretsRef"]),
        ({"config": {"a": {}}, "secretsRef": {"a.b": LITERAL | {"path": True}}}, []),
        ({"config": {"a": {}}, "secretsRef": {"a.b": LITERAL | {"path": False}}}, []),
        ({"secretsRef": {"a.b": LITERAL}}, []),
        ({"expectNoRefreshChanges": True}, ["has no effect"]),
        (ONLY_GIT | {"branch": None, "commit": "main"}, ["followed as a branch"]),
        (ONLY_GIT | {"projectRepo": "https://org@example.com/a", "gitAuthSecret": "git"}, []),
        (
            template(podTemplate={"spec": {"initContainers": [{"name": "fetch", "args": ["a"]}]}}),
            ["replaces"],
        ),
        (template(stacks=[{"name": "dev"}, {"name": "other"}]), ["its name is not spec.stack"]),
        (
            GIT | {"programRef": None, "projectRepo": "http://me:hunter2@example.com/a"},
            ["holds a login", "in the clear"],
        ),
    ],
)
def test_a_doubtful_spec_earns_a_warning(spec, words):
    subject = stack(**spec)
    texts = [warning.text for warning in warnings_for(subject.spec.all_fields(), subject.origin)]
    assert [part in text for part, text in zip(words, texts, strict=True)] == [True] * len(words)
    assert "hunter2" not in str(texts)


@pytest.mark.parametrize(("generation", "count"), [(2, 1), (1, 0)])
def test_a_warning_is_an_event_of_the_first_run_after_an_edit(generation, count):
    subject = stack(
        "s", deployed(), generation=generation, request="a", expectNoRefreshChanges=True
    )
    events = decide(selected(observe(subject))).events
    assert [event.reason for event in events] == ["StackUpdateDetected"] + ["SpecWarning"] * count
