"""Who is recorded for an approval, and whether that name is verified."""

import pytest

from controllers.stack.alerts import alert_for
from controllers.stack.model.results import RunState
from controllers.stack.rules.decide import decide
from tests.support.observations import after, annotated, observe, stack, started, succeeded
from tests.support.stored import record_of


def waiting():
    return succeeded(observe(stack(approval="Always")), "create", plan_id="p1")


def ending(approved):
    return started(succeeded(approved, "create", plan_id="p1"), RunState.SUCCEEDED)


@pytest.mark.parametrize(("is_checked", "shown"), [(True, "ann"), (False, "ann (unverified)")])
def test_the_record_the_event_and_the_alert_name_the_approver(is_checked, shown):
    approved = annotated(waiting(), approved_plan="p1 by ann\nticket 7")
    end = ending(approved._replace(names_are_checked=is_checked))
    expected = {"name": "ann", "verified": is_checked, "comment": "ticket 7"}
    assert record_of(end)["record"]["approvedBy"] == expected
    decision = decide(end)
    (event,) = decision.events
    assert f'(approved by {shown}: "ticket 7") succeeded' in event.message
    assert alert_for(decision.status, event)["approvedBy"] == shown


def test_an_approval_without_a_name_does_not_get_the_one_before():
    named = annotated(waiting(), approved_plan="p0 by ann")._replace(names_are_checked=True)
    record = record_of(ending(annotated(after(named), approved_plan="p1")))["record"]
    assert (record["approval"], "approvedBy" in record) == ("p1", False)


def test_a_policy_that_comes_later_verifies_no_earlier_name():
    early = after(observe(stack(approval="Always", suspend=True)))
    early = after(annotated(early, approved_plan="p1 by ann"))
    assert list(decide(early._replace(names_are_checked=True)).status.signatures.values()) == [
        False
    ]


def test_a_name_that_came_with_a_new_stack_is_unverified():
    new = annotated(observe(stack(suspend=True)), approved_plan="p1 by ann")
    assert list(decide(new._replace(names_are_checked=True)).status.signatures.values()) == [False]
