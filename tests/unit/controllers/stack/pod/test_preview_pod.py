"""A preview's pod gets only the credentials that the Stack names for it, and keeps nothing."""

import json

import pytest

from controllers.api.workspace_pods import STACK_NAME
from controllers.stack.model.source import GIT, Source
from controllers.stack.pod.preview_pod import build_preview_pod, origin_of_previews
from kube.objects import ObjectKey
from tests.support.observations import SETTINGS, stack, stack_preview

URL = "https://git.example.com/team/app"
SOURCE = Source(URL, "", "a" * 40, GIT, merge_into="b" * 40)
OWN = {"type": "Secret", "secret": {"name": "own", "key": "k"}}
TOKEN = {"forge": "Gitea", "token": {"name": "forge", "key": "k"}}


def with_volume(**source):
    main = {"name": "pulumi", "volumeMounts": [{"name": "v", "mountPath": "/v"}]}
    pod = {"volumes": [{"name": "v", **source}], "containers": [main]}
    return {"workspaceTemplate": {"spec": {"podTemplate": {"spec": pod}}}}


WAYS_TO_USE_A_SECRET = [
    {"envRefs": {"A": OWN}},
    {"envSecrets": ["own"]},
    {"accessTokenSecret": "own"},
    {"secretsRef": {"a": OWN}},
    {"gitAuthSecret": "own"},
    {"gitAuth": {"accessToken": OWN}},
    with_volume(secret={"secretName": "own"}),
    with_volume(projected={"sources": [{"secret": {"name": "own"}}]}),
    with_volume(csi={"driver": "d", "nodePublishSecretRef": {"name": "own"}}),
    with_volume(azureFile={"secretName": "own", "shareName": "s"}),
]


def from_git(settings, **spec):
    return stack(projectRepo=URL, branch="main", pullRequests=settings, **spec)


def pod_for(settings, **spec):
    owner = from_git(settings, **spec)
    key = ObjectKey("ns", "pod")
    fields = owner.spec.all_fields()
    return build_preview_pod(
        owner, stack_preview(), key, spec=fields, source=SOURCE, settings=SETTINGS
    )


@pytest.mark.parametrize("use", WAYS_TO_USE_A_SECRET)
def test_a_secret_is_replaced_and_one_that_is_not_listed_is_refused(use):
    pod = pod_for({"serviceAccountName": "previews", "secrets": {"own": "other"}}, **use)
    assert '"other"' in json.dumps(pod)
    assert '"own"' not in json.dumps(pod)
    assert "uses the Secret own" in pod_for({"serviceAccountName": "previews"}, **use).message


def test_the_agent_gets_the_previews_git_credentials():
    settings = {"serviceAccountName": "previews", "secrets": {"own": "other"}}
    origin = origin_of_previews(from_git(settings, gitAuthSecret="own"))
    assert {each.secret.name for each in origin.place.repository.secrets} == {"other"}


def test_the_pod_template_cannot_keep_the_stacks_account():
    pod = {"serviceAccountName": "own", "serviceAccount": "own"}
    template = {"spec": {"podTemplate": {"spec": pod}}}
    built = pod_for({"serviceAccountName": "previews"}, workspaceTemplate=template)["spec"]
    assert (built["serviceAccountName"], "serviceAccount" in built) == ("previews", False)


@pytest.mark.parametrize(
    ("settings", "secret", "words"),
    [
        ({"sameCredentials": True} | TOKEN, "forge", "has the forge's token"),
        ({"serviceAccountName": "p", "secrets": {"own": "forge"}} | TOKEN, "own", "forge's token"),
        ({"serviceAccountName": "flumi", "secrets": {"own": "own"}}, "own", "manager's own"),
        (
            {"serviceAccountName": "p", "secrets": {"own": "flumi-manager-identity"}},
            "own",
            "manager's own",
        ),
    ],
)
def test_no_preview_gets_the_forges_token_or_the_managers_rights(settings, secret, words):
    assert words in pod_for(settings, envSecrets=[secret]).message


def test_the_forges_token_is_not_a_previews_git_credential_either():
    refusal = pod_for({"sameCredentials": True} | TOKEN, gitAuthSecret="forge")
    assert "has the forge's token" in refusal.message


def test_nothing_that_a_preview_writes_outlasts_its_pod():
    state = with_volume(persistentVolumeClaim={"claimName": "state"})
    pod = pod_for({"sameCredentials": True}, downloadCache={"claimName": "cache"}, **state)
    mounts = pod["spec"]["containers"][0]["volumeMounts"]
    assert {each["name"]: each.get("readOnly") for each in mounts} == {"share": None, "v": True}


def test_no_stack_takes_the_pod_for_its_own():
    metadata = pod_for({"sameCredentials": True})["metadata"]
    assert STACK_NAME not in metadata["labels"] | metadata["annotations"]
    assert [owner["kind"] for owner in metadata["ownerReferences"]] == ["StackPreview"]
