"""Which specs stall a Stack."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from controllers.api.reasons import EventReason
from controllers.stack.model import actions
from controllers.stack.model.source import Source
from controllers.stack.rules.decide import decide
from tests.support.observations import SOURCE, observe, shown, stack

GIT = {"projectRepo": "https://example.com/a", "branch": "main"}
LITERAL = {"type": "Literal", "literal": {"value": "hunter2"}}


def secret_ref(**secret):
    return {"secretsRef": {"a": {"type": "Secret", "secret": {"name": "b", "key": "c"} | secret}}}


def workspace(**fields):
    return {"workspaceTemplate": {"spec": fields}}


def pod_template(**template):
    return workspace(podTemplate=template)


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


INVALID = [
    ({"programRef": None}, "spec needs a source"),
    ({"branch": "main"}, "spec.branch needs projectRepo"),
    ({"projectRepo": "https://example.com/a"}, "needs exactly one of branch and commit"),
    (GIT | {"commit": "a" * 40}, "needs exactly one of branch and commit"),
    (GIT | {"projectRepo": "file:///etc"}, "spec.projectRepo uses file://"),
    (GIT | {"branch": "a\nb"}, "spec.branch is not the name of"),
    (GIT | {"repoDir": "a/../.."}, "lies outside the source"),
    (GIT | {"gitAuth": {}}, "needs one of sshAuth"),
    (GIT | {"gitAuth": {"accessToken": LITERAL}}, "gitAuth.accessToken must come from a Secret"),
    (GIT | {"gitAuthSecret": "A B"}, "spec.gitAuthSecret is not a valid name"),
    (GIT | {"gitAuthSecret": "flumi-manager-identity"}, "is the manager's own"),
    (workspace(flux={"url": "http://a/b"}), "needs a digest"),
    (workspace(flux={"digest": "sha256:1"}), "needs a digest and a url"),
    (workspace(projectInfo={"name": "a"}), "projectInfo is not supported"),
    (workspace(stacks=[{"name": "dev", "config": [{"key": "a"}]}]), "needs one of value"),
    ({"destroyOnFinalise": True}, 'did you mean "destroyOnFinalize"'),
    (
        {"updateTemplate": {"spec": {"type": "destroy"}}},
        "updateTemplate.spec.type is not supported",
    ),
    ({"envRefs": {"A": {"type": "Env", "env": {"name": "B"}}}}, "use a Secret or a Literal"),
    (secret_ref(namespace="d"), "must be the Stack's own"),
    (secret_ref(key="../c"), "not a valid key"),
    ({"envSecrets": ["flumi-manager-identity"]}, "is the manager's own"),
    ({"timeout": "soon"}, "spec.timeout is not a duration"),
    (pod_template(metadata={"namespace": "a"}), '"namespace"'),
    (pod_template(spec={"containers": [{}]}), "malformed"),
    ({"workspaceTemplate": {"spec": {"resources": {"limits": "1Gi"}}}}, "malformed"),
    ({"serviceAccountName": "flumi"}, "manager's own service account"),
    (pod_template(spec={"serviceAccount": "flumi"}), "manager's own service account"),
    ({"config": {"a": [{"id": 2**53 + 1}]}}, "spec.config.a.0.id has more digits"),
    ({"config": nested(31)}, "nested more than 30 levels"),
    ({"config": nested(300)}, "spec is nested too deeply"),
]


@pytest.mark.parametrize(("spec", "words"), INVALID)
def test_an_invalid_spec_stalls_with_a_warning_and_gets_no_pod(spec, words):
    source = Source(GIT["projectRepo"], "", "a" * 40, "git") if "projectRepo" in spec else SOURCE
    decision = decide(observe(stack(**spec), source=source))
    condition, reason, message = shown(decision)
    assert (condition, reason, decision.action) == ("Stalled", "SpecInvalid", None)
    assert words in message
    assert decision.events == (("Warning", EventReason.CONFIG_INVALID, message),)


@pytest.mark.parametrize(("spec", "words"), INVALID)
def test_a_stack_with_an_invalid_spec_that_never_ran_can_be_deleted(spec, words):
    deleted = stack(deleted=True, destroyOnFinalize=True, **spec)
    assert isinstance(decide(observe(deleted)).action, actions.Release)


POD_KEYS = st.sampled_from(
    [
        *("name", "containers", "initContainers", "volumes", "env", "envFrom", "valueFrom"),
        *("secretKeyRef", "resources", "limits", "requests", "memory", "volumeMounts", "mountPath"),
        *("secret", "projected", "sources", "items", "command", "args"),
    ]
)
JUNK = st.recursive(
    st.sampled_from([None, 1, True, "", "pulumi", "1Gi"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(POD_KEYS, inner, max_size=2),
    max_leaves=6,
)


@given(st.dictionaries(POD_KEYS, JUNK, max_size=2), st.sampled_from(["pulumi", "fetch", None]))
def test_any_junk_in_a_pod_template_gives_a_pod_or_a_stall(junk, container):
    containers = {"pulumi": "containers", "fetch": "initContainers"}.get(container)
    pod = {containers: [junk | {"name": container}]} if container else junk
    decision = decide(observe(stack(**pod_template(spec=pod))))
    assert isinstance(decision.action, actions.CreatePod) or shown(decision)[1] == "SpecInvalid"


@pytest.mark.parametrize("config", [{"a": [2**53, -(2**60), True, 0.1]}, nested(30)])
def test_configuration_at_the_limits_is_accepted(config):
    assert isinstance(decide(observe(stack(config=config))).action, actions.CreatePod)


def test_fields_that_describe_the_other_operators_objects_change_nothing():
    envelope = {"apiVersion": "auto.pulumi.com/v1alpha1", "status": {"observedGeneration": 1}}
    metadata = {"name": "a", "namespace": "other", "finalizers": ["a/b"], "creationTimestamp": None}
    workspace = {"kind": "Workspace", "spec": {"serviceTemplate": {"metadata": {"labels": {}}}}}
    update = {"kind": "Update", "spec": {"ttlAfterCompleted": "2h", "type": "up"}}
    update["spec"] |= {"stackName": "dev", "workspaceName": "s"}
    generated = stack(
        workspaceTemplate=envelope | workspace | {"metadata": metadata},
        updateTemplate=envelope | update | {"metadata": metadata},
    )
    action = decide(observe(generated)).action
    assert isinstance(action, actions.CreatePod)
    assert action == decide(observe(stack())).action
