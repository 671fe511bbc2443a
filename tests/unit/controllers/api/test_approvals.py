"""Early approvals add up, and each ends with its run, its rejection or the annotation."""

from dataclasses import replace

from controllers.api.annotations import APPROVED_PLAN, REJECTED_PLAN, Annotations
from controllers.api.approvals import (
    MAX_EARLY_APPROVALS,
    approvals_of,
    early_approvals_of,
    void_approval,
)
from controllers.api.stack import StackStatus


def annotations(approval="", rejection=""):
    given = {APPROVED_PLAN: approval, REJECTED_PLAN: rejection}
    return Annotations.from_metadata({"name": "s", "annotations": given})


def after(*requests):
    """Return the status once a manager has seen each of those annotations."""
    status = StackStatus()
    for each in requests:
        status = replace(status, early_approvals=early_approvals_of(status, each))
    return status


def test_each_early_approval_keeps_its_own_approver():
    last = annotations("b early by bob")
    approvals = approvals_of(after(annotations("a early by ann"), last), last)
    assert [(plan, who.name) for plan, who in approvals.items()] == [("b", "bob"), ("a", "ann")]


def test_an_ordinary_approval_ends_when_another_replaces_it():
    last = annotations("c")
    status = after(annotations("a early"), annotations("b"), last)
    assert list(approvals_of(status, last)) == ["c", "a"]


def test_removing_the_annotation_withdraws_all():
    again = annotations("c early")
    status = after(annotations("a early"), annotations("b early"))
    assert approvals_of(status, annotations()) == {}
    assert list(approvals_of(after(annotations("a early"), annotations(), again), again)) == ["c"]


def test_a_withdrawn_approval_does_not_return_when_another_plan_is_rejected():
    last = annotations("a early", rejection="b")
    assert approvals_of(after(annotations("a early", rejection="a"), last), last) == {}


def test_a_used_approval_makes_room_for_the_one_before_it():
    last = annotations("b early")
    status = replace(after(annotations("a early"), last), approvals_used=1, last_approval_used="b")
    assert (list(approvals_of(status, last)), void_approval(status, last)) == (["a"], "a")


def test_the_oldest_early_approvals_give_way():
    status = after(*(annotations(f"{number} early") for number in range(30)))
    assert [each.plan for each in status.early_approvals] == [
        str(29 - age) for age in range(MAX_EARLY_APPROVALS)
    ]
