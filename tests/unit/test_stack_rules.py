from pathlib import Path
from types import SimpleNamespace

import pytest
from controllers.stack.outcomes import Failed, Stalled
from controllers.stack.status import next_run_time, record_attempt, why_run

from agent.project import backends
from agent.project.project_file import Project
from agent.proto.automation_pb2 import OutputValue
from agent.redaction import Redactor, without_password
from controllers.api.stack_spec import StackSpec
from controllers.stack.record import Stack
from controllers.stack.rules.validation import parse_spec
from controllers.stack.run import outputs
from controllers.stack.run.requests import start_request
from controllers.stack.workspace.merging import merge
from controllers.stack.workspace.pod_spec import PodSettings, build_pod, claim_under
from controllers.stack.workspace.slots import Slots
from kube.objects import ObjectKey
from tests.support.agent import write_files

STACK = SimpleNamespace(generation=1, request="", deleted_at=None)
ATTEMPT = {"name": "up-1", "type": "up", "generation": 1, "commit": "a"}


def spec(**fields):
    return StackSpec.model_validate({"stack": "dev", **fields})


def test_retries_back_off_with_jitter_up_to_the_cap_and_history_is_bounded():
    status, waits = {}, []
    for _ in range(15):
        record_attempt(status, ATTEMPT, Failed("UpdateFailed", "why"), 600, now=0)
        waits.append(next_run_time(spec(), status["lastUpdate"]))
    for failures, wait in enumerate(waits):
        assert 0.75 * min(600, 5 * 2**failures) <= wait <= min(600, 5 * 2**failures) + 1
    assert len(set(waits[-6:])) > 1
    assert len(status["history"]) == 10
    assert why_run(STACK, spec(), status["lastUpdate"], "a", waits[-1] - 1) is None
    assert why_run(STACK, spec(), status["lastUpdate"], "a", waits[-1]) == "the last attempt failed"
    record_attempt(status, ATTEMPT | {"commit": "b"}, Failed("UpdateFailed", "why"), 600, now=0)
    assert status["lastUpdate"]["failures"] == 1


def test_a_resync_comes_only_on_request_and_at_most_every_minute():
    record_attempt(status := {}, ATTEMPT, None, None, now=1000)
    last, often = (
        status["lastUpdate"],
        spec(continueResyncOnCommitMatch=True, resyncFrequencySeconds=1),
    )
    assert why_run(STACK, spec(resyncFrequencySeconds=100), last, "a", 10**9) is None
    assert [why_run(STACK, often, last, "a", now) for now in (1059, 1060)] == [
        None,
        "a resync is due",
    ]


def test_a_destroy_is_never_targeted_and_the_template_overrides_the_spec():
    template = {"spec": {"target": ["b"], "refresh": False, "parallel": 2, "continueOnError": True}}
    given = spec(
        targets=["a"], targetDependents=True, refresh=True, runProgram=True, updateTemplate=template
    )
    up, destroy = (
        start_request(given, "up", "1", "why").up,
        start_request(given, "destroy", "1", "why").destroy,
    )
    assert (up.target, up.target_dependents, up.refresh, up.parallel) == (["b"], True, False, 2)
    assert (destroy.target, destroy.run_program, destroy.continue_on_error) == ([], True, True)


def test_a_free_slot_goes_to_the_namespace_with_the_fewest_pods():
    pods = [SimpleNamespace(stack=ObjectKey("busy", name), deleting=False) for name in "ab"]
    slots = Slots(2, lambda: pods)
    line = [ObjectKey("busy", "c"), ObjectKey("busy", "d"), ObjectKey("quiet", "e")]
    assert not any(slots.take(key) for key in line)
    pods.pop()
    assert slots.next_in_line() == [line[2]]
    pods.pop()
    assert slots.next_in_line() == [line[0], line[2]]


def test_lists_merge_by_name_and_a_variable_is_replaced_whole():
    base = {"containers": [{"name": "a", "image": "1", "env": [{"name": "X", "valueFrom": {}}]}]}
    patch = {"containers": [{"name": "b"}, {"name": "a", "env": [{"name": "X", "value": "1"}]}]}
    merged = {"name": "a", "image": "1", "env": [{"name": "X", "value": "1"}]}
    assert merge(base, patch) == {"containers": [merged, {"name": "b"}]}


def test_outputs_keep_within_the_status_and_none_is_lost():
    values = {f"n{number}": b'"' + b"x" * 30_000 + b'"' for number in range(10)}
    values |= {"deep": b"[" * 200 + b"]" * 200, "": b"1", "_": b"2", "..": b"3", "é" * 300: b"null"}
    shown = outputs.for_status(outputs.by_key({n: OutputValue(value=v) for n, v in values.items()}))
    assert len(shown) == len(values)
    assert (shown["_"], shown["deep"]) == (2, "[too large]")
    assert list(shown.values()).count("[too large]") == 3


@pytest.mark.parametrize(
    ("backend", "transient"),
    [
        ("file:///tmp/state", True),
        ("file:///share/state", True),
        ("file:///share/../data/state", False),
        ("file:///share/claim/state", False),
        ("file://~", True),
        ("file:///dev/shm/state", True),
        ("s3://bucket", False),
    ],
)
def test_in_a_container_only_another_volume_lasts(backend, transient, monkeypatch):
    mounts = set(map(Path, ("/", "/share", "/share/claim", "/data", "/dev/shm")))
    monkeypatch.setattr(backends, "_mount_points", lambda: mounts)
    assert backends.is_transient(backend, [Path("/share")]) == transient


def test_a_file_backend_is_told_apart_by_its_claim():
    main = {"name": "pulumi", "volumeMounts": [{"name": "v", "mountPath": "/state"}]}
    volumes = [{"name": "v", "persistentVolumeClaim": {"claimName": "mine"}}]
    pod = {
        "metadata": {"namespace": "n"},
        "spec": {"containers": [main], "initContainers": [], "volumes": volumes},
    }
    assert [claim_under(pod, url) for url in ("file:///state", "file:///state2", "s3://state")] == [
        "n/mine",
        None,
        None,
    ]


def test_a_backend_is_recorded_without_its_secrets():
    redactor = Redactor()
    redactor.learn(["from-a-secret"])
    assert redactor.url("postgres://me:pw@db/x") == "postgres://me:[secret]@db/x"
    assert redactor.url("s3://from-a-secret?password=pw") == "s3://[secret]?password=[secret]"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("s3://a?region=1&prefix=x", "s3://a/?prefix=x", True),
        ("postgres://me:old@db/x", "postgres://me:new@db/x", True),
        ("file:///a/./b", "file:///a/b/", True),
        ("", "https://api.pulumi.com", True),
        ("s3://a?prefix=x", "s3://a?prefix=y", False),
        ("azblob://a?storage_account=x", "azblob://a", False),
    ],
)
def test_backends_are_compared_by_the_storage_that_they_select(one, other, same):
    assert (backends.location_digest(one) == backends.location_digest(other)) == same


def stack_with(**fields):
    metadata = {"namespace": "n", "name": "s", "uid": "u", "generation": 1, "resourceVersion": "1"}
    spec = {"stack": "dev", "programRef": {"name": "p"}, **fields}
    return Stack.from_object({"metadata": metadata, "spec": spec})


def test_a_number_that_would_lose_digits_is_refused():
    assert parse_spec(stack_with(config={"a": [2**53, -(2**60), True, 0.1]}))
    with pytest.raises(Stalled) as stalled:
        parse_spec(stack_with(config={"a": [{"id": 2**53 + 1}]}))
    assert stalled.value.message.startswith("spec.config.a.0.id has more digits")


def test_a_stacks_own_fetch_limit_holds_for_its_first_fetch_too():
    own = [{"name": "FLUMI_MAX_ENTRIES", "value": "2"}, {"name": "OTHER", "value": "x"}]
    stack = stack_with(workspaceTemplate={"spec": {"env": own}})
    limits = {"FLUMI_MAX_ENTRIES": "1", "FLUMI_MAX_DOWNLOAD_BYTES": "3"}
    settings = PodSettings("image", "Never", limits, "", ObjectKey("m", "m"), frozenset())
    fetch = build_pod(stack, parse_spec(stack), [], settings)["spec"]["initContainers"][1]
    assert {e["name"]: e["value"] for e in fetch["env"]} == limits | {
        "FLUMI_MAX_ENTRIES": "2",
        "PULUMI_ENV": "/share/.env",
    }


@pytest.mark.parametrize("main", ["sub", "sub/", "sub/Main.yaml"])
@pytest.mark.parametrize(("resources", "empty"), [("{a: {type: b}}", False), ("{}", True)])
def test_a_program_is_looked_for_where_main_points(main, resources, empty, tmp_path):
    project = f"name: a\nruntime: yaml\nmain: {main}"
    write_files(tmp_path, {"Pulumi.yaml": project, "sub/Main.yaml": f"resources: {resources}"})
    assert Project.load(tmp_path).is_empty() == empty


def test_a_password_in_a_query_is_a_secret_too():
    redactor, url = Redactor(), "postgres://db/x?password=open-sesame&user=me"
    redactor.learn_environment({"PULUMI_BACKEND_URL": url})
    assert redactor.text(f"cannot open {url}").endswith("x?password=[secret]&user=me")
    assert without_password(url) == "postgres://db/x?password=&user=me"
