"""The invariants about the names in approvals, rejections and rollbacks."""

from dataclasses import dataclass

from controllers.api.annotations import REJECTED_PLAN, ROLLBACK
from tests.simulation.admission import SIGNED_ANNOTATIONS
from tests.simulation.invariants import NAME_IS_KEPT, VERIFIED_IS_TRUE
from tests.simulation.situations import Situation
from tests.simulation.violation import require

_SIGNATURES_IN_A_RECORD = {"approvedBy": "approved_by", "rolledBackBy": "rolled_back_by"}


@dataclass
class _Sighting:
    """What has happened to one request since it was written."""

    was_checked: bool
    """The policy has checked it, or has refused a false name since then."""
    came_with_stack: bool = False
    is_early: bool = False
    """The Stack had no status of its own yet, so no manager can tell how the request came."""
    answers: tuple = ()
    """The values that `verified` may have. The next status write settles them."""


class SignatureChecks:
    def __init__(self, world):
        self._world = world
        self._sightings = {}
        """By the Stack's key and the annotation's value."""
        self._last_probe = {}
        """Whether the policy has refused the manager's last false name, by the Stack's key."""

    def stack_changed(self, before, stack):
        is_installed = self._world.policy.is_installed
        earlier = _requests_in(before) if before else []
        has_status = stack.status.conditions is not None
        for place in _requests_in(stack):
            if before is None and not has_status:
                self._sightings[place] = _Sighting(was_checked=False, came_with_stack=True)
                self._world.note(Situation.NAME_CAME_WITH_STACK, when=is_installed)
            elif before and place not in earlier:
                self._sightings[place] = _Sighting(is_installed, is_early=not has_status)

    def policy_installed(self):
        for stack in self._world.stacks.all():
            answers = [self._sightings[place].answers for place in _requests_in(stack)]
            self._world.note(Situation.POLICY_CAME_LATER, when=(False,) in answers)

    def probe_ended(self, key, is_refused):
        self._last_probe[key] = is_refused
        stack = self._world.stacks.by_key.get(key)
        if stack and is_refused:
            for place in _requests_in(stack):
                self._sightings[place].was_checked = True

    def status_written(self, before, stack):
        for place in _requests_in(stack):
            self._settle(self._sightings[place], stack)
        status = stack.status
        run = status.current_update
        if run and not before.status.current_update:
            self._check_run(stack, run)
        rejection = status.rejection
        earlier = before.status.rejection
        if rejection and not (earlier and earlier.plan.id == rejection.plan.id):
            self._check(stack, stack.annotation(REJECTED_PLAN), rejection.rejected_by)
        proposal = status.proposed_rollback
        if proposal and status.last_rollback_request != before.status.last_rollback_request:
            self._check(stack, stack.annotation(ROLLBACK), proposal.requested_by)
        if status.rollback:
            requesters = [each.requested_by for each in before.status.rollbacks]
            is_kept = status.rollback.requested_by in requesters
            require(is_kept, NAME_IS_KEPT, "the rollback has %s", status.rollback.requested_by)

    def run_recorded(self, run, record):
        """Check that the record has the signatures with which its run has started."""
        announced = run.announcer.status.current_update
        for field, attribute in _SIGNATURES_IN_A_RECORD.items():
            signature = getattr(announced, attribute)
            expected = signature and {
                "name": signature.name,
                "verified": signature.verified,
                "comment": signature.comment,
            }
            require(record.get(field) == expected, NAME_IS_KEPT, "%s has %s", run.name, record)

    def _settle(self, sighting, stack):
        if sighting.answers:
            return
        # A manager that never tries a false name has no excuse for not knowing of the policy.
        is_vouched = sighting.was_checked and self._last_probe.get(stack.key, True)
        if sighting.came_with_stack or not is_vouched:
            sighting.answers = (False,)
        else:
            sighting.answers = (False, True) if sighting.is_early else (True,)

    def _check_run(self, stack, run):
        if approval := self._world.judge.approvals.of(stack).get(run.plan):
            require(run.approval == run.plan, NAME_IS_KEPT, "%s has no approval", run.name)
            self._check(stack, approval, run.approved_by)
            if signature := run.approved_by:
                self._world.note(Situation.VERIFIED_APPROVAL, when=signature.verified)
                self._world.note(Situation.UNVERIFIED_APPROVAL, when=not signature.verified)
        else:
            require(not run.approved_by, NAME_IS_KEPT, "%s has an approver", run.name)
        if run.type == "up":
            requester = stack.status.rollback.requested_by if run.rollback else None
            require(run.rolled_back_by == requester, NAME_IS_KEPT, "%s has %s", run.name, requester)

    def _check(self, stack, value, signature):
        """Check that the signature is that of the request which has this annotation's value."""
        request = self._world.people.requests[value]
        shown = (signature.name, signature.comment) if signature else ("", "")
        require(shown == (request.name, request.comment), NAME_IS_KEPT, "%r has %s", value, shown)
        if signature:
            is_true = signature.verified in self._sightings[stack.key, value].answers
            require(is_true, VERIFIED_IS_TRUE, "%r is shown as by %s", value, signature)


def _requests_in(stack):
    values = map(stack.annotation, SIGNED_ANNOTATIONS)
    return [(stack.key, value) for value in values if value]
