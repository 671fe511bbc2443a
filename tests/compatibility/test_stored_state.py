"""Today's manager opens what each format version stored. The tests share one restore."""

import json
import signal
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from tests.compatibility import interface
from tests.compatibility.snapshot import SNAPSHOTS, Snapshot, collection
from tests.support.cluster import condition
from tests.support.git import GitHost
from tests.support.manager import Manager, request
from tests.support.projects import locks
from tests.support.stacks import WITH_STACKS, Stacks, stacks_in

AT_REST = ["settled", "stalled", "suspended", "invalid"]
AT_REST_SINCE_FORMAT_2 = ["waiting", "drifted", "git", "reader"]
# The others go on. Each is followed until it has recorded this many more attempts.
ATTEMPTS_TO_COME = {"failed": 1, "deleting": 1, "mid-run": 2}


@dataclass
class Restored:
    snapshot: Snapshot
    stacks: Stacks
    manager: Manager
    objects: dict
    writes: dict
    """By name, each version of a Stack since the manager started."""

    def stored_of_kind(self, kind):
        return {name: obj for (each, name), obj in self.objects.items() if each == kind}

    @property
    def at_rest(self):
        return self.stored_of_kind("Stack").keys() - ATTEMPTS_TO_COME.keys()

    def stored(self, name):
        return self.objects["Stack", name]["status"]

    def after(self, name, attempts):
        """The first status that has that many more attempts than the stored one."""
        wanted = len(self.stored(name).get("history", ())) + attempts
        statuses = (obj["status"] for obj in self.writes[name])
        return next((each for each in statuses if len(each.get("history", ())) >= wanted), None)

    def resources(self, name):
        path = self.stacks.folder / f"state/.pulumi/stacks/{name}/dev.json"
        return json.loads(path.read_text())["checkpoint"]["latest"].get("resources", [])


@pytest.fixture(scope="module", params=SNAPSHOTS, ids=str)
def restored(request, cluster, tmp_path_factory):
    namespace, folder = cluster.namespace(), tmp_path_factory.mktemp("restored")
    with stacks_in(namespace, folder) as stacks, ExitStack() as cleanup:
        manager = Manager(cluster.sandbox, cleanup, f"--namespace={namespace.name}", WITH_STACKS)
        # The Programs hold the manager's address, but it must not see them half restored.
        manager.signal(signal.SIGSTOP)
        git_host = GitHost(tmp_path_factory.mktemp("git"), cleanup)
        objects = request.param.restore(stacks, manager, git_host)
        result = Restored(request.param, stacks, manager, objects, defaultdict(list))
        with cluster.watch(stacks.path) as changes:
            manager.signal(signal.SIGCONT)
            for obj in changes:
                result.writes[obj["metadata"]["name"]].append(obj)
                if all(result.after(*goal) for goal in ATTEMPTS_TO_COME.items()):
                    break
            else:
                last = {name: writes[-1]["status"] for name, writes in result.writes.items()}
                pytest.fail(f"some Stack did not go on: {json.dumps(last, indent=1)}")
        yield result


def fields(value, path=""):
    """Each path in a JSON value, with what it holds. The wording of conditions may change."""
    if path.endswith(".conditions"):
        value = {entry["type"]: entry | {"message": ""} for entry in value}
    if not value or not isinstance(value, dict | list):
        return {path: value}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, child in children for k, v in fields(child, f"{path}.{key}").items()}


def assert_kept(stored, present, *, but=()):
    """Fields may be added. None may be lost or changed, except the top-level ones named."""
    expected = fields({key: value for key, value in stored.items() if key not in but})
    assert {path: value for path, value in fields(present).items() if path in expected} == expected


def assert_object_kept(stored, present):
    assert_kept(stored, present, but=["metadata"])
    assert_kept(stored["metadata"], present["metadata"], but=["creationTimestamp"])


def test_programs_keep_every_field_with_their_digests_and_revisions(restored):
    programs = restored.stored_of_kind("Program")
    assert programs.keys() >= {*AT_REST, *ATTEMPTS_TO_COME}
    for name, stored in programs.items():
        assert_object_kept(stored, restored.stacks.namespace.get(name))


def test_a_stored_artifact_url_still_serves_its_digest(restored):
    artifact = restored.objects["Program", "settled"]["status"]["artifact"]
    assert request(artifact["url"]).digest == artifact["digest"]


def test_a_stack_at_rest_keeps_every_field(restored):
    newer = [] if str(restored.snapshot) == "format-1" else AT_REST_SINCE_FORMAT_2
    assert restored.at_rest == {*AT_REST, *newer}
    for name in restored.at_rest:
        for present in (*restored.writes[name], restored.stacks.get(name)):
            assert_object_kept(restored.objects["Stack", name], present)


def test_a_stack_at_rest_starts_no_run_and_gets_no_pod(restored):
    """The manager has had time for this: it has finished runs for the other Stacks."""
    for name in restored.at_rest:
        assert restored.stacks.pod(name) is None, name
        assert not [obj for obj in restored.writes[name] if "currentUpdate" in obj["status"]], name
        history = restored.stacks.get(name)["status"].get("history")
        assert history == restored.stored(name).get("history"), name


since_format_2 = pytest.mark.parametrize("restored", SNAPSHOTS[1:], ids=str, indirect=True)


@since_format_2
def test_the_records_of_runs_keep_every_field(restored):
    path = collection(restored.stacks, "StackRun")
    records = restored.stored_of_kind("StackRun").values()
    kept = [each for each in records if each["record"]["stack"] in restored.at_rest]
    assert {each["record"]["type"] for each in kept} == {"up", "plan", "drift"}
    for stored in kept:
        present = restored.stacks.cluster.call("GET", f"{path}/{stored['metadata']['name']}")
        assert_object_kept(stored, present)


@since_format_2
def test_the_commands_show_a_stored_plan_and_a_stored_run(restored):
    plan = restored.stacks.flumi("plan", "waiting").stdout
    assert restored.stored("waiting")["plan"]["id"] in plan
    assert "content" in plan
    run = restored.stored("git")["lastUpdate"]["name"]
    assert "2 created" in restored.stacks.flumi("logs", "git", f"--run={run}").stdout
    assert "localfile:index:File" in restored.stacks.flumi("tree", "git").stdout


def test_the_secret_with_a_stacks_outputs_keeps_every_field(restored):
    path = f"{restored.stacks.namespace.core}/secrets/settled-outputs"
    present = restored.stacks.cluster.call("GET", path)
    assert_object_kept(restored.objects["Secret", "settled-outputs"], present)


@pytest.mark.parametrize("name", ATTEMPTS_TO_COME)
def test_a_stack_that_goes_on_keeps_every_field_until_its_next_result(restored, name):
    stored = restored.stored(name)
    statuses = [obj["status"] for obj in restored.writes[name]]
    for status in statuses[: statuses.index(restored.after(name, 1))]:
        assert_kept(stored, status, but=["conditions"])


@pytest.mark.parametrize("name", ATTEMPTS_TO_COME)
def test_the_next_result_keeps_the_identity_and_the_history(restored, name):
    stored, status = restored.stored(name), restored.after(name, 1)
    assert_kept(stored["identity"], status["identity"])
    assert_kept({"history": stored.get("history", [])}, {"history": status["history"][1:]})


def test_a_failed_stack_is_retried_and_creates_only_what_was_missing(restored):
    retry = restored.after("failed", 1)["history"][0]
    assert (retry["state"], retry["changes"]) == ("succeeded", {"create": 1, "same": 2})
    assert restored.stacks.ready("failed")["lastUpdate"]["failures"] == 0
    assert restored.stacks.content("blocked") == "one"


def test_a_run_whose_pod_is_gone_is_recorded_once_as_lost(restored):
    run, status = restored.stored("mid-run")["currentUpdate"], restored.after("mid-run", 1)
    assert "currentUpdate" not in status
    last = status["lastUpdate"]
    assert (last["name"], last["state"], last["reason"]) == (run["name"], "failed", "PodLost")
    assert last["lastAttemptedCommit"] == run["commit"]
    history = restored.after("mid-run", 2)["history"]
    assert [past["name"] for past in history].count(run["name"]) == 1


def test_the_stored_lock_stops_the_retry_since_nobody_saw_its_holder_die(restored):
    status = restored.after("mid-run", 2)
    assert condition({"status": status}, "Stalled")["reason"] == "UpdateConflict"
    assert [lock.parent.parent.name for lock in locks(restored.stacks.env)] == ["mid-run"]


def test_a_stack_that_was_being_deleted_is_destroyed_from_its_stored_state(restored):
    destroy = restored.after("deleting", 1)["history"][0]
    assert (destroy["type"], destroy["state"]) == ("destroy", "succeeded")
    assert destroy["changes"] == {"delete": 2}
    restored.stacks.gone("deleting")
    assert restored.stacks.content("deleting") is None
    assert restored.resources("deleting") == []


@pytest.mark.parametrize("collector", interface.WITH_A_MANAGER)
def test_nothing_is_removed_from_what_the_manager_serves(restored, collector):
    program = restored.objects["Program", "settled"]
    assert restored.snapshot.removed_from_interface(collector, restored.manager, program) == []
