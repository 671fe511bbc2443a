"""A revision that changes none of a Stack's paths is recorded as seen."""

import pytest

from controllers.api.workspace_pods import FINGERPRINT
from controllers.stack.model import actions
from controllers.stack.model.results import PathsHashed, StackSelected
from controllers.stack.model.source import GIT, Source
from controllers.stack.rules.decide import decide
from controllers.stack.rules.run.path_filter import comparison_for
from tests.support.observations import (
    NOW,
    SOURCE,
    after,
    deployed,
    loaded,
    observe,
    selected,
    shown,
    stack,
)

NEXT = SOURCE._replace(url="http://flumi/two.tar.gz", digest="sha256:2", revision="two")
SAME = PathsHashed("files")
ONE, TWO = "1" * 40, "2" * 40
IN_GIT = {"programRef": None, "projectRepo": "https://example.com/a", "branch": "main", "paths": []}


def at_next_revision(last=None, **spec):
    status = deployed(**{"pathsDigest": "files", "podUid": "old"} | (last or {}))
    return observe(stack(status=status, paths=["lib"], **spec), source=NEXT)


@pytest.mark.parametrize("spec", [{}, {"approval": "Always"}])
def test_the_same_files_need_no_run_and_no_plan(spec):
    seen = after(loaded(at_next_revision(**spec), paths=SAME))
    decision, status = decide(seen), seen.stack.status
    assert shown(decision)[2] == "deployed revision one; revision two changes none of its paths"
    assert (decision.action, len(status.history)) == (None, 1)
    assert status.deployed_source.url == NEXT.url


@pytest.mark.parametrize(
    ("seen", "paths"),
    [
        (at_next_revision(), PathsHashed("other files")),
        (at_next_revision(), PathsHashed()),
        (at_next_revision({"pathsDigest": None}), PathsHashed()),
        (at_next_revision({"state": "failed"}), SAME),
        (at_next_revision(generation=2), SAME),
        (at_next_revision(request="now"), SAME),
        (at_next_revision(continueResyncOnCommitMatch=True)._replace(now=NOW + 61), SAME),
    ],
    ids=["changed", "in doubt", "never hashed", "failed", "edited", "requested", "resync"],
)
def test_any_doubt_or_other_cause_runs_pulumi(seen, paths):
    assert isinstance(decide(loaded(seen, paths=paths)).action, actions.SelectStack)


def at_next_commit(last=None, *, is_same=True, **spec):
    """A git Stack without a pod, whose poll has compared the next commit with the deployed one."""
    last = {"pathsDigest": "files", "lastAttemptedCommit": ONE, "podUid": "old"} | (last or {})
    known = {"generation": 1, "commit": ONE, "digest": "files"}
    status = deployed(**last) | {"ownPaths": ["app"], "selectedFiles": known}
    compared = comparison_for(stack(status=status, **IN_GIT), TWO)
    source = Source(IN_GIT["projectRepo"], "", TWO, GIT)
    subject = stack(status=status, **IN_GIT | spec)
    return observe(subject, source=source, has_same_files={compared: is_same})


def test_a_commit_that_a_poll_has_compared_needs_no_pod_and_is_the_base_of_the_next():
    decision = decide(at_next_commit())
    status = decision.status
    assert (decision.action, status.last_check) == (None, None)
    assert shown(decision)[1] == "ProcessingCompleted"  # It is not unready even for a moment.
    assert (status.last_update.seen_commit, status.selected_files.commit) == (TWO, TWO)


@pytest.mark.parametrize(
    "seen",
    [
        at_next_commit(is_same=False),
        at_next_commit()._replace(has_same_files={}),
        at_next_commit({"pathsDigest": "older files"}),
        at_next_commit({"state": "failed"}),
        at_next_commit({"generation": 2}, generation=2),
        at_next_commit(paths=["other"]),
        at_next_commit(request="now"),
    ],
    ids=["changed", "not compared", "not deployed", "failed", "edited", "other paths", "requested"],
)
def test_any_doubt_about_a_commit_goes_to_the_pod(seen):
    assert isinstance(decide(seen).action, actions.CreatePod)


def test_a_commit_waits_for_its_prerequisites_before_it_is_skipped():
    decision = decide(at_next_commit(prerequisites=[{"name": "missing"}]))
    assert decision.status.last_update.seen_commit is None


@pytest.mark.parametrize("mounts", [[], [{"name": "share", "mountPath": "/project"}]])
def test_files_that_an_init_container_may_write_are_compared_only_by_a_pod(mounts):
    pod = {"spec": {"initContainers": [{"name": "mine", "volumeMounts": mounts}]}}
    seen = at_next_commit(is_same=False, workspaceTemplate={"spec": {"podTemplate": pod}})
    started = decide(selected(seen, paths=PathsHashed("new files", own_paths=("app",))))
    assert isinstance(started.action, actions.StartRun)
    assert (started.status.selected_files is None) == bool(mounts)


def test_a_prerequisite_that_has_skipped_the_revision_is_ready():
    base = after(after(loaded(at_next_revision(name="base"), paths=SAME))).stack
    seen = observe(stack(stack="top", prerequisites=[{"name": "base"}]), base)
    seen.neighbours.prerequisite_sources[base.key] = NEXT
    assert isinstance(decide(seen).action, actions.CreatePod)


def test_a_return_to_the_deployed_revision_is_compared_too():
    skipped = after(after(loaded(at_next_revision(), paths=SAME))).stack
    assert isinstance(decide(observe(skipped)).action, actions.CreatePod)


def test_a_pattern_that_matches_nothing_gets_a_warning():
    seen = after(loaded(at_next_revision(), paths=PathsHashed("", ("lib",))), StackSelected())
    warning = "every revision runs, because no file matches 'lib' in spec.paths"
    assert warning in [event.message for event in decide(seen).events]


def test_other_paths_need_another_pod():
    manifests = (decide(observe(stack(paths=p))).action.manifest for p in (None, [], ["a"]))
    assert len({each["metadata"]["annotations"][FINGERPRINT] for each in manifests}) == 3


@pytest.mark.parametrize(
    ("paths", "problem"),
    [
        (["./lib"], "must start at the top of the source"),
        (["!../lib"], "must start at the top of the source"),
        (["a\nb"], "must be one line of 1 to 250 characters"),
        (["!"], "must be one line of 1 to 250 characters"),
        (["a"] * 101, "has more than 100 patterns"),
    ],
)
def test_a_pattern_that_cannot_work_is_refused(paths, problem):
    assert problem in shown(decide(observe(stack(paths=paths))))[2]
