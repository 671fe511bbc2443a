"""What the commit status says, and what has come of a merge."""

import pytest

from controllers.api.plans import Plan, Previewed
from controllers.api.pull_request_report import Stage
from controllers.api.stack_preview import Merge
from controllers.stack.rules.previews.merges import report_after_merge
from controllers.stack.rules.previews.pull_requests import commit_statuses, report_on
from tests.support.observations import deployed, stack

FORGE = {"sameCredentials": True, "forge": "Gitea", "token": {"name": "forge", "key": "k"}}
PLAN = {"id": "p", "run": "plan-1", "type": "up", "commit": "new", "counts": {"create": 2}}
BEHIND = Previewed(name="p", uid="p", unmerged="it conflicts")


def with_forge(name="s", status=None, **settings):
    spec = {"projectRepo": "https://git.example.com/a/b", "branch": "main"}
    status = (status or {}) | {"followedRef": "refs/heads/main"}
    return stack(name, status, pullRequests=FORGE | settings, **spec)


@pytest.mark.parametrize(
    ("other", "state", "description"),
    [
        ({}, "success", "Passed: 4 changes"),
        ({"destructive_steps": 1}, "success", "Destructive: 1 destructive step"),
        ({"previewed": BEHIND}, "success", "Passed: 4 changes. The branch is behind its base"),
        ({"stage": Stage.PLANNING}, "pending", "Planning"),
        ({"stage": Stage.ON_REQUEST}, "pending", "Waiting for a person to ask for a preview"),
        ({"stage": Stage.NO_ACCESS}, "pending", "Waiting for a Stack whose token does not work"),
        ({"stage": Stage.PLAN_FAILED}, "failure", "Failed: no plan for 1 Stack"),
    ],
)
def test_the_status_is_that_of_the_worst_stack(other, state, description):
    stacks = [with_forge("a"), with_forge("b")]
    first, second = (report_on(each, Stage.PLANNED)._replace(plan=Plan(**PLAN)) for each in stacks)
    reports = [first, second._replace(**other)]
    assert commit_statuses(stacks, reports) == [("flumi/main", state, description)]


def test_a_context_whose_stacks_are_not_concerned_passes():
    stacks = [with_forge("a"), with_forge("b", statusContext="other")]
    assert commit_statuses(stacks, [report_on(stacks[0], Stage.PLANNING)]) == [
        ("flumi/main", "pending", "Planning"),
        ("other", "success", "Passed: no Stack is concerned"),
    ]


def history(*runs):
    """Each run is its name, its commit and its state, with the newest first."""
    return {"history": [dict(zip(("name", "commit", "state"), run, strict=True)) for run in runs]}


WAITING = {"type": "Ready", "status": "False", "reason": "AwaitingApproval", "message": ""}
WAITING["lastTransitionTime"] = "2027-01-01T00:00:00Z"
RESYNCED = [("up-3", "new", "succeeded"), ("up-2", "new", "succeeded"), ("up-1", "new", "failed")]


@pytest.mark.parametrize(
    ("status", "stage", "run"),
    [
        (deployed(), Stage.AWAITING_RUN, ""),
        (deployed(state="failed"), Stage.AWAITING_RUN, ""),
        (deployed() | history(*RESYNCED), Stage.DEPLOYED, "up-2"),
        (deployed(seenCommit="new"), Stage.UNCHANGED, ""),
        (deployed() | {"plan": PLAN, "conditions": [WAITING]}, Stage.PLAN_WAITS, "plan-1"),
        (deployed() | {"rejection": {"plan": PLAN}}, Stage.REJECTED, "plan-1"),
        (deployed(state="failed", lastAttemptedCommit="new"), Stage.RUN_FAILED, "up-0"),
    ],
)
def test_only_a_run_that_has_the_merge_counts(status, stage, run):
    report = report_after_merge(with_forge(status=status), Merge(commit="m", time=""), {"new"})
    assert (report.stage, report.run) == (stage, run)
