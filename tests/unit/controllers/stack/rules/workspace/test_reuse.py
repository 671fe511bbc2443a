"""A warm pod is used only if it gives what a fresh one would."""

from dataclasses import replace

import pytest

from controllers.stack.model import actions
from controllers.stack.model.results import Answer, Denied, ValuesChecked
from controllers.stack.rules.decide import decide
from tests.support.observations import NOW, SOURCE, after, deployed, observe, pod_for, shown, stack

NEXT = SOURCE._replace(url="http://flumi/two.tar.gz", digest="sha256:2", revision="two")
KEY = {"name": "cloud", "key": "token"}
FROM_KEY = [{"name": "TOKEN", "valueFrom": {"secretKeyRef": KEY}}]
SHARE = [{"name": "share", "mountPath": "/share"}]
CHANGED = ValuesChecked(changed=("secrets/cloud/token",))
REMOVED = ValuesChecked(removed=("secrets/cloud/token",))


def workspace(**spec):
    return {"workspaceTemplate": {"spec": spec}}


def template(**spec):
    return workspace(podTemplate={"spec": spec})


def mounting(volume, **mount):
    main = {"name": "pulumi", "volumeMounts": [{"name": "own", "mountPath": "/own", **mount}]}
    return template(volumes=[{"name": "own", **volume}], containers=[main])


def warm(spec, source=NEXT, **fields):
    """The Stack has deployed SOURCE from its pod, and the manager has just connected to it."""
    spec = {"backend": "s3://state", "destroyOnFinalize": True} | spec
    pod = pod_for(observe(stack(**spec)))
    seen = observe(stack(status=deployed(), **fields, **spec), pod=pod, source=source)
    return after(seen, Answer.DONE) if isinstance(decide(seen).action, actions.Connect) else seen


def frozen_values(spec):
    bootstrap = decide(observe(stack(**spec))).action.manifest["spec"]["initContainers"][0]
    return {e["name"]: e["value"] for e in bootstrap["env"]}.get("FLUMI_FROZEN_VALUES")


@pytest.mark.parametrize(
    ("spec", "frozen"),
    [
        ({"envSecrets": ["cloud"]}, "secrets/cloud"),
        ({"envs": ["cloud"]}, "configMaps/cloud"),
        ({"envRefs": {"TOKEN": {"type": "Secret", "secret": KEY}}}, "secrets/cloud/token"),
        ({"accessTokenSecret": "cloud"}, "secrets/cloud/accessToken"),
        (workspace(env=FROM_KEY), "secrets/cloud/token"),
        (workspace(envFrom=[{"configMapRef": {"name": "cloud"}}]), "configMaps/cloud"),
        (mounting({"secret": {"secretName": "cloud"}}), "secrets/cloud"),
        (mounting({"secret": {"secretName": "cloud"}}, subPath="token"), "secrets/cloud/token"),
        (mounting({"projected": {"sources": [{"configMap": {"name": "c"}}]}}), "configMaps/c"),
        ({"secretsRef": {"token": {"type": "Secret", "secret": KEY}}}, None),
        ({"configRef": {"token": KEY}}, None),
    ],
)
def test_every_way_to_use_a_value_is_checked_before_a_run_on_a_warm_pod(spec, frozen):
    assert isinstance(decide(warm(spec)).action, actions.CheckValues)
    assert frozen_values(spec) == frozen


def test_the_agent_is_shown_only_the_keys_that_its_container_was_given():
    volumes = decide(observe(stack(**workspace(env=FROM_KEY)))).action.manifest["spec"]["volumes"]
    assert volumes[-1]["projected"]["sources"][0] == {
        "secret": {"name": "cloud", "optional": True, "items": [{"key": "token", "path": "token"}]}
    }


def test_a_pod_without_values_is_not_checked():
    assert isinstance(decide(warm({})).action, actions.LoadProject)


@pytest.mark.parametrize(("age", "step"), [(599, actions.LoadProject), (600, actions.CheckValues)])
def test_a_pod_that_was_made_for_this_run_is_checked_only_if_it_has_waited_long(age, step):
    seen = observe(stack(envSecrets=["cloud"]))
    connected = after(seen._replace(pod=pod_for(seen), now=NOW + age), Answer.DONE)
    assert isinstance(decide(connected).action, step)


@pytest.mark.parametrize(
    ("check", "for_an_update", "for_a_destroy"),
    [
        (ValuesChecked(), actions.LoadProject, actions.LoadProject),
        (CHANGED, actions.DeletePod, actions.DeletePod),
        (REMOVED, actions.DeletePod, actions.LoadProject),
        (Answer.NO_REPLY, actions.DeletePod, actions.LoadProject),
        (Denied("no patch"), actions.DeletePod, actions.LoadProject),
    ],
)
def test_the_check_decides_whether_the_pod_stays(check, for_an_update, for_a_destroy):
    spec = {"envSecrets": ["cloud"]}
    assert isinstance(decide(after(warm(spec), check)).action, for_an_update)
    assert isinstance(decide(after(warm(spec, SOURCE, deleted=True), check)).action, for_a_destroy)


def test_the_status_names_the_value_that_changed():
    message = shown(decide(after(warm({"envSecrets": ["cloud"]}), CHANGED)))[2]
    assert message.endswith("because secrets/cloud/token has changed")


def test_a_stale_pod_that_cannot_be_deleted_fails_the_attempt():
    decision = decide(after(after(warm({"envSecrets": ["cloud"]}), CHANGED), Denied("no delete")))
    assert (shown(decision)[1], decision.action) == ("WorkspaceFailed", None)


def test_a_secret_that_only_another_container_may_see_means_a_fresh_pod_for_each_run():
    spec = template(initContainers=[{"name": "own", "env": FROM_KEY}])
    assert frozen_values(spec) is None
    assert isinstance(decide(warm(spec, SOURCE, generation=2)).action, actions.DeletePod)


def test_an_init_container_that_can_edit_the_project_runs_again_for_each_artifact():
    spec = template(initContainers=[{"name": "own", "volumeMounts": SHARE}])
    assert isinstance(decide(warm(spec)).action, actions.DeletePod)
    assert isinstance(decide(warm(spec, SOURCE, generation=2)).action, actions.LoadProject)


def test_a_pod_that_may_not_be_reused_is_still_replaced_after_it_has_failed():
    spec = template(initContainers=[{"name": "own", "env": FROM_KEY}])
    seen = warm(spec)
    ended = seen._replace(pod=replace(seen.pod, address="", ending="Evicted"))
    assert isinstance(decide(ended).action, actions.DeletePod)


def test_a_pod_with_values_from_a_csi_driver_is_replaced_for_each_run():
    spec = mounting({"csi": {"driver": "secrets-store.csi.k8s.io"}})
    assert isinstance(decide(warm(spec)).action, actions.DeletePod)
