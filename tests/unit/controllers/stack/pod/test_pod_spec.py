"""What a workspace pod's manifest holds."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from controllers.stack.pod.pod_spec import build_pod, claim_under
from flumi.sandbox.node.containers import expand
from kube.strategic_merge import merge
from tests.support.observations import SETTINGS, SOURCE, stack
from tests.support.stacks import literals


def pod_with(settings=SETTINGS, **workspace):
    subject = stack(workspaceTemplate={"spec": workspace})
    return build_pod(subject, subject.spec.all_fields(), SOURCE, settings)


def pod_with_state_on(volume):
    main = {"name": "pulumi", "volumeMounts": [{"name": "state", "mountPath": "/state"}]}
    spec = {"volumes": [{"name": "state", **volume}], "containers": [main]}
    return pod_with(podTemplate={"spec": spec})


def test_lists_merge_by_name_and_a_variable_is_replaced_whole():
    base = {"containers": [{"name": "a", "image": "1", "env": [{"name": "X", "valueFrom": {}}]}]}
    patch = {"containers": [{"name": "b"}, {"name": "a", "env": [{"name": "X", "value": "1"}]}]}
    merged = {"name": "a", "image": "1", "env": [{"name": "X", "value": "1"}]}
    assert merge(base, patch) == {"containers": [merged, {"name": "b"}]}


@pytest.mark.parametrize(
    ("folder", "claim"),
    [("/state", "ns/mine"), ("/state/a", "ns/mine"), ("/state2", None), ("", None)],
)
def test_a_file_backend_is_told_apart_by_its_claim(folder, claim):
    pod = pod_with_state_on({"persistentVolumeClaim": {"claimName": "mine"}})
    assert claim_under(pod, folder) == claim


@pytest.mark.parametrize(
    ("volume", "folders"),
    [
        ({}, ["/share", "/state"]),
        ({"emptyDir": {}}, ["/share", "/state"]),
        ({"persistentVolumeClaim": {"claimName": "mine"}}, ["/share"]),
    ],
)
def test_the_agent_is_told_which_folders_go_with_the_pod(volume, folders):
    arguments = pod_with_state_on(volume)["spec"]["containers"][0]["args"]
    named = [argument for argument in arguments if argument.startswith("--transient-dir=")]
    assert named == [f"--transient-dir={folder}" for folder in folders]


def test_a_stacks_own_fetch_limit_holds_for_its_first_fetch_too():
    own = [{"name": "FLUMI_MAX_ENTRIES", "value": "2"}, {"name": "OTHER", "value": "x"}]
    limits = {"FLUMI_MAX_ENTRIES": "1", "FLUMI_MAX_DOWNLOAD_BYTES": "3"}
    template = {"spec": {"initContainers": [{"name": "fetch"}]}}
    pod = pod_with(replace(SETTINGS, fetch_limits=limits), env=own, podTemplate=template)
    fetch = pod["spec"]["initContainers"][1]
    assert {e["name"]: e["value"] for e in fetch["env"]} == limits | {
        "FLUMI_MAX_ENTRIES": "2",
        "FLUMI_LINK": "/share/source",
        "FLUMI_LINK_DIR": ".",
        "FLUMI_PLACEHOLDER_DIR": ".",
        "PULUMI_ENV": "/share/.env",
    }


def test_a_secret_that_the_template_mounts_is_masked():
    pod = pod_with_state_on({"secret": {"secretName": "gcp"}})
    assert "--secret-dir=secrets/gcp" in pod["spec"]["containers"][0]["args"]


def test_the_template_cannot_move_the_agent_away_from_its_values():
    pod = pod_with(podTemplate={"spec": {"containers": [{"name": "pulumi", "workingDir": "/a"}]}})
    assert pod["spec"]["containers"][0]["workingDir"] == "/share"


def test_the_download_must_succeed_if_an_init_container_needs_the_project():
    own = {"name": "edit", "volumeMounts": [{"name": "share", "mountPath": "/share"}]}
    fetch = pod_with(podTemplate={"spec": {"initContainers": [own]}})["spec"]["initContainers"][1]
    assert "FLUMI_PLACEHOLDER_DIR" not in [variable["name"] for variable in fetch["env"]]


def test_assigned_ids_leave_the_user_open_but_not_root():
    context = pod_with(replace(SETTINGS, assigned_user_ids=True))["spec"]["securityContext"]
    assert context == {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}


@pytest.mark.parametrize(
    "key", ["cluster-autoscaler.kubernetes.io/safe-to-evict", "karpenter.sh/do-not-disrupt"]
)
def test_a_users_own_word_to_an_autoscaler_is_left_alone(key):
    metadata = pod_with(podTemplate={"metadata": {"annotations": {key: "false"}}})["metadata"]
    assert metadata["annotations"][key] == "false"
    assert pod_with()["metadata"]["labels"].keys() - metadata["labels"] == {
        "pulumi.com/protected-run"
    }


def test_a_users_root_container_keeps_its_capabilities_and_any_other_is_confined():
    root = {"name": "install", "securityContext": {"runAsUser": 0, "runAsNonRoot": False}}
    pod = pod_with(podTemplate={"spec": {"initContainers": [root, {"name": "plain"}]}})["spec"]
    contexts = {c["name"]: c["securityContext"] for c in pod["initContainers"] + pod["containers"]}
    assert contexts.pop("install") == root["securityContext"]
    assert [context["capabilities"] for context in contexts.values()] == [{"drop": ["ALL"]}] * 3


def as_the_kubelet_expands(variables):
    subject = stack(envRefs=literals(variables))
    env = {}
    for entry in build_pod(subject, subject.spec.all_fields(), SOURCE, SETTINGS)["spec"][
        "containers"
    ][0]["env"]:
        field = entry.get("valueFrom", {}).get("fieldRef", {}).get("fieldPath")
        env[entry["name"]] = field or expand(entry["value"], env)
    return env


def test_a_literal_may_name_any_defined_variable():
    env = as_the_kubelet_expands({"A": "$(POD_NAMESPACE)/$(POD_SA_NAME)/$(Z)", "Z": "last"})
    assert env["A"] == "metadata.namespace/spec.serviceAccountName/last"


@given(st.text("$()a ", max_size=12))
def test_all_other_text_in_a_literal_stays_as_it_is(text):
    assert as_the_kubelet_expands({"A": f"{text} $$(B)", "B": "b"})["A"] == f"{text} $$(B)"
