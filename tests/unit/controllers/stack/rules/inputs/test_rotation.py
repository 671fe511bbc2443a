"""A change to a watched Secret or ConfigMap starts a run."""

from dataclasses import replace

import pytest

from controllers.api.reasons import Reason
from controllers.stack.model.observation import Configs
from controllers.stack.model.results import Failure, RunState
from controllers.stack.model.spec import Config
from controllers.stack.rules.decide import decide
from tests.support.observations import (
    after,
    deployed,
    loading,
    observe,
    shown,
    stack,
    started,
    succeeded,
)

CLOUD = Config("Secret", "cloud")


def watching(subject, versions, namespace="ns", **state):
    seen = observe(subject)
    configs = Configs({(namespace, config): number for config, number in versions.items()}, **state)
    return seen._replace(installation=seen.installation._replace(configs=configs))


def settled(versions, **spec):
    return after(succeeded(watching(stack(**spec), versions))).stack


def is_at_rest(seen):
    return decide(seen).progress and shown(decide(seen))[1] == "ProcessingCompleted"


def test_every_way_to_use_a_secret_or_a_config_map_is_found():
    def secret(name):
        return {"type": "Secret", "secret": {"name": name, "key": "k"}}

    volumes = [
        {"name": "a", "secret": {"secretName": "s6"}},
        {"name": "b", "projected": {"sources": [{"configMap": {"name": "m4"}}]}},
    ]
    container = {"name": "own", "envFrom": [{"secretRef": {"name": "s7"}}]}
    subject = stack(
        accessTokenSecret="s1",
        envSecrets=["s2"],
        envRefs={"secret": secret("s3")},
        secretsRef={"a": secret("s4")},
        envs=["m1"],
        configRef={"a": {"name": "m2", "key": "k"}},
        config={"secret": {"name": "only text"}},
        gitAuth={"accessToken": secret("git")},
        workspaceTemplate={
            "spec": {
                "env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "s5", "key": "k"}}}],
                "envFrom": [{"configMapRef": {"name": "m3"}}],
                "podTemplate": {"spec": {"volumes": volumes, "initContainers": [container]}},
            }
        },
    )
    maps = [f"ConfigMap/m{number}" for number in range(1, 5)]
    secrets = [f"Secret/s{number}" for number in range(1, 8)]
    assert list(map(str, subject.spec.configs_used)) == maps + secrets


def test_a_new_version_starts_a_run_that_names_it():
    subject = settled({CLOUD: 1}, envSecrets=["cloud"])
    assert subject.status.last_update.watched == ("Secret/cloud@1",)
    assert decide(loading(watching(subject, {CLOUD: 2}))).action.request.why == (
        "the Secret cloud has changed"
    )


@pytest.mark.parametrize(
    ("versions", "namespace"),
    [
        ({CLOUD: 1}, "ns"),
        ({}, "ns"),
        ({CLOUD: 1, Config("Secret", "unused"): 2, Config("ConfigMap", "cloud"): 2}, "ns"),
        ({CLOUD: 2}, "other"),
    ],
    ids=["unchanged", "deleted or unlabelled", "not in use", "in another namespace"],
)
def test_nothing_else_starts_a_run(versions, namespace):
    assert is_at_rest(watching(settled({CLOUD: 1}, envSecrets=["cloud"]), versions, namespace))


def test_a_secret_that_was_not_watched_at_the_last_run_may_have_changed():
    assert not is_at_rest(watching(settled({}, envSecrets=["cloud"]), {CLOUD: 1}))


def test_the_own_outputs_secret_starts_no_run():
    subject = settled({CLOUD: 1}, envSecrets=["cloud"])
    subject = replace(subject, spec=replace(subject.spec, outputs_secret="cloud"))
    assert is_at_rest(watching(subject, {CLOUD: 2}))


def test_a_secret_in_the_managers_defaults_counts_for_every_stack():
    assert not is_at_rest(watching(settled({}), {CLOUD: 1}, in_every_pod=(CLOUD,)))


def test_a_stack_stays_a_ready_prerequisite_when_the_defaults_drop_its_secret():
    base = after(succeeded(watching(stack("base"), {CLOUD: 1}, in_every_pod=(CLOUD,)))).stack
    assert decide(observe(stack(stack="s", prerequisites=[{"name": "base"}]), base)).action


def test_the_status_names_fifty_objects_and_a_change_to_any_other_still_counts():
    versions = {Config("Secret", f"s{number:02}"): 1 for number in range(60)}
    subject = settled(versions, envSecrets=[config.name for config in versions])
    assert len(subject.status.last_update.watched) == 51
    assert is_at_rest(watching(subject, versions))
    assert is_at_rest(watching(subject, {}))
    assert not is_at_rest(watching(subject, versions | {Config("Secret", "s59"): 2}))


def test_no_run_starts_before_the_first_list():
    decision = decide(watching(stack(envSecrets=["cloud"]), {}, are_listed=False))
    assert (decision.status, decision.action) == (None, None)


def test_without_the_role_a_stack_runs_and_says_what_is_not_watched():
    def message(**spec):
        seen = watching(stack(**spec), {}, are_listed=False, list_problem="forbidden")
        return shown(decide(succeeded(seen)))[2]

    assert message() == "deployed revision one"
    assert message(envs=["a"]).endswith("its Secrets and ConfigMaps are not watched: forbidden")


def test_a_rotation_retries_a_failed_destroy_at_once():
    subject = stack(
        status=deployed(podUid="gone"), deleted=True, destroyOnFinalize=True, envSecrets=["cloud"]
    )
    failure = Failure(Reason.UPDATE_FAILED, "the credentials have expired")
    failed = after(started(watching(subject, {CLOUD: 1}), RunState.FAILED, failure=failure)).stack
    assert decide(watching(failed, {CLOUD: 1})).action is None
    assert decide(watching(failed, {CLOUD: 2})).action
