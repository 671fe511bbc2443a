"""The requests and limits of flumi's containers, and the manager's defaults for workspace pods."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from controllers.stack.model.observation import Installation
from controllers.stack.model.workspace_defaults import WorkspaceDefaults
from controllers.stack.pod.pod_spec import build_pod
from controllers.stack.pod.resources import overlay
from controllers.stack.rules.decide import decide
from kube.quantities import amount
from tests.support.observations import SETTINGS, SOURCE, after, deployed, observe, pod_for, stack

DEFAULTS = {
    "resources": {"requests": {"cpu": "1"}, "limits": {"cpu": 2, "memory": "1Gi"}},
    "imagePullSecrets": [{"name": "registry"}],
    "nodeSelector": {"pool": "infra", "disk": "fast"},
    "tolerations": [{"key": "infra", "operator": "Exists", "tolerationSeconds": 0}],
    "priorityClassName": "high",
    "labels": {"team": "platform", "pulumi.com/component": "other"},
    "annotations": {"note": "default"},
    "env": [{"name": "HTTPS_PROXY", "value": "http://proxy"}, {"name": "POD_IP", "value": "x"}],
}
WITH_DEFAULTS = replace(SETTINGS, defaults=WorkspaceDefaults.parse(json.dumps(DEFAULTS)))


WITH_FETCH = {"spec": {"initContainers": [{"name": "fetch"}]}}


def pod_of(settings, spec=None, **workspace):
    subject = stack(workspaceTemplate={"spec": workspace}, **spec or {})
    return build_pod(subject, subject.spec.all_fields(), SOURCE, settings)


def of_each_container(pod, field):
    return {c["name"]: c[field] for c in pod["spec"]["initContainers"] + pod["spec"]["containers"]}


def proxies_in(pod):
    every = of_each_container(pod, "env").items()
    return {name: e["value"] for name, env in every for e in env if e["name"] == "HTTPS_PROXY"}


@pytest.mark.parametrize(
    ("settings", "own", "expected"),
    [
        (SETTINGS, None, {"requests": {"cpu": "100m", "memory": "128Mi"}}),
        (
            SETTINGS,
            {"limits": {"memory": "64Mi"}},
            {"requests": {"cpu": "100m"}, "limits": {"memory": "64Mi"}},
        ),
        (
            WITH_DEFAULTS,
            {"requests": {"memory": "2G"}},
            {"requests": {"cpu": "1", "memory": "2G"}, "limits": {"cpu": "2", "memory": "2G"}},
        ),
    ],
    ids=["none", "a limit below the usual request", "a request above the default limit"],
)
def test_all_of_flumis_containers_get_the_same_amounts(settings, own, expected):
    found = of_each_container(pod_of(settings, resources=own, podTemplate=WITH_FETCH), "resources")
    assert found == dict.fromkeys(("bootstrap", "fetch", "pulumi"), expected)


def test_the_pod_templates_amounts_count_too_but_a_gpu_is_not_copied():
    main = {"name": "pulumi", "resources": {"limits": {"memory": "1Gi", "example.com/gpu": 1}}}
    fetch = {"name": "fetch", "resources": {"limits": {"memory": "200Mi"}}}
    template = {"spec": {"containers": [main], "initContainers": [fetch]}}
    found = of_each_container(pod_of(SETTINGS, podTemplate=template), "resources")
    assert {name: each["limits"] for name, each in found.items()} == {
        "bootstrap": {"memory": "1Gi"},
        "fetch": {"memory": "200Mi"},
        "pulumi": {"memory": "1Gi", "example.com/gpu": 1},
    }


@pytest.mark.parametrize(
    ("quantity", "number"),
    [
        ("1500m", 1.5),
        ("1Ki", 1024),
        ("2k", 2000),
        ("1E", 10**18),
        ("1E3", 1000),
        (".5", 0.5),
        (3, 3),
    ],
)
def test_a_quantity_is_read_as_kubernetes_reads_it(quantity, number):
    assert amount(quantity) == number


@st.composite
def valid_resources(draw):
    request, limit = sorted(draw(st.tuples(st.integers(1, 9), st.integers(1, 9))))
    sides = {"requests": {"memory": f"{request * 1024}Mi"}, "limits": {"memory": f"{limit}Gi"}}
    return {side: amounts for side, amounts in sides.items() if draw(st.booleans())}


@given(valid_resources(), valid_resources())
def test_own_amounts_always_win_and_no_request_exceeds_its_limit(defaults, own):
    result = overlay(defaults, own)
    assert {side: result[side] for side in own} == own
    assert ("limits" in result) == ("limits" in own or "limits" in defaults)
    if len(result) == 2:
        assert amount(result["requests"]["memory"]) <= amount(result["limits"]["memory"])


def test_the_defaults_reach_the_pod_but_cannot_replace_what_flumi_needs():
    pod = pod_of(WITH_DEFAULTS, podTemplate=WITH_FETCH)
    fields = ("imagePullSecrets", "nodeSelector", "tolerations", "priorityClassName")
    assert [pod["spec"][field] for field in fields] == [DEFAULTS[field] for field in fields]
    labels, annotations = pod["metadata"]["labels"], pod["metadata"]["annotations"]
    assert (labels["team"], annotations["note"]) == ("platform", "default")
    assert proxies_in(pod) == {"fetch": "http://proxy", "pulumi": "http://proxy"}
    assert labels["pulumi.com/component"] == "workspace"
    assert {"name": "POD_IP", "value": "x"} not in of_each_container(pod, "env")["pulumi"]


def test_a_stacks_own_settings_win():
    own = {"nodeSelector": {"pool": "mine"}, "tolerations": [], "priorityClassName": "low"}
    metadata = {"labels": {"team": "mine"}, "annotations": {"note": "mine"}}
    spec = {"envRefs": {"HTTPS_PROXY": {"type": "Literal", "literal": {"value": "http://mine"}}}}
    pod = pod_of(WITH_DEFAULTS, spec, podTemplate={"metadata": metadata, "spec": own})
    expected = own | {"nodeSelector": {"pool": "mine", "disk": "fast"}}
    assert {field: pod["spec"][field] for field in own} == expected
    assert pod["metadata"]["labels"]["team"] == pod["metadata"]["annotations"]["note"] == "mine"
    assert proxies_in(pod) == {"pulumi": "http://mine"}
    with_fetch = pod_of(WITH_DEFAULTS, spec, podTemplate=WITH_FETCH)
    assert proxies_in(with_fetch) == {"fetch": "http://mine", "pulumi": "http://mine"}


def test_a_variable_that_overrides_a_default_can_still_use_an_earlier_one():
    own = [{"name": "HOST", "value": "mine"}, {"name": "HTTPS_PROXY", "value": "http://$(HOST)"}]
    assert of_each_container(pod_of(WITH_DEFAULTS, env=own), "env")["pulumi"][-2:] == own


def test_new_defaults_start_no_run_but_the_next_run_gets_a_new_pod():
    pod = pod_for(observe(stack()))
    seen = observe(stack(status=deployed()), pod=pod, installation=Installation(WITH_DEFAULTS, 300))
    seen = after(seen)
    assert (decide(seen).action, decide(seen).status) == (None, seen.stack.status)
    due = seen._replace(source=SOURCE._replace(revision="two"))
    assert type(decide(due).action).__name__ == "DeletePod"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("nodeselector: {}", "nodeselector: Extra inputs are not permitted"),
        ("resources: {limits: {memory: 1GB}}", "resources.limits.memory: it must be a quantity"),
        ("resources: {requests: {cpu: 2}, limits: {cpu: 1}}", "the request for cpu is above"),
        ("env: [{name: A, value: [hunter2]}]", "env.0.value: Input should be a valid string"),
        ("env: [hunter2", "it is not valid YAML or JSON"),
        ("hunter2", "the top level"),
    ],
)
def test_a_mistake_in_the_defaults_is_named_without_its_value(text, problem):
    with pytest.raises(ValueError, match=problem) as refusal:
        WorkspaceDefaults.parse(text)
    assert "hunter2" not in str(refusal.value)
