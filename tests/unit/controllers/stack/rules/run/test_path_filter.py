"""A revision that changes none of a Stack's paths is recorded as seen."""

import pytest

from controllers.api.workspace_pods import FINGERPRINT
from controllers.stack.model import actions
from controllers.stack.model.results import PathsHashed, StackSelected
from controllers.stack.rules.decide import decide
from tests.support.observations import NOW, SOURCE, after, deployed, loaded, observe, shown, stack

NEXT = SOURCE._replace(url="http://flumi/two.tar.gz", digest="sha256:2", revision="two")
SAME = PathsHashed("files")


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
