"""Situations that histories must reach. Without them, a check would pass and prove nothing."""

from enum import StrEnum


class Situation(StrEnum):
    VERIFIED_APPROVAL = "a run has a verified approval"
    UNVERIFIED_APPROVAL = "a run has an approval whose name is not verified"
    FALSE_NAME = "a false name passes, since there is no policy"
    NAME_CAME_WITH_STACK = "a name comes with a new Stack, under the policy"
    POLICY_CAME_LATER = "the policy is installed after a name that it has not checked"

    REJECTION = "a plan is rejected"
    REJECTION_AFTER_APPROVAL = "an approved plan is rejected"
    REJECTION_WHILE_PLANNING = "a plan is rejected while another is being made"
    REJECTION_AT_WINDOW = "a plan is rejected while it waits for a window"
    REJECTION_OUTLASTS_COMMIT = "a rejection outlasts a commit to other files"
    REJECTION_OUTLASTS_FAILURE = "a rejection outlasts a failed attempt"
    REJECTION_OUTLASTS_ROLLBACK = "a rejection outlasts a rollback's update"
    REJECTED_AGAIN = "a Stack is Rejected again after a run with other inputs"
    REJECTION_ENDED_BY_REVERT = "a rejection goes without an update, as after a revert"
    APPROVAL_AFTER_REJECTION = "a change is approved because of an earlier rejection"
    NEED_OF_APPROVAL_LIFTED = (
        "an update needs no approval, as the rejection's annotation is gone"
    )
    PLAN_AFTER_REJECTION = "a new plan follows a rejection"
    DEPENDENT_GOES_ON = "a Stack is updated while its prerequisite is Rejected"
    CHECK_AFTER_REJECTION = "a drift check starts while a Stack is Rejected"

    PROPOSAL_WITHDRAWN = "a proposed rollback is withdrawn"
    PROPOSAL_REJECTED = "a proposed rollback's plan is rejected"
    PROPOSAL_FAILED = "a proposed rollback's plan fails"
    PROPOSAL_BESIDE_ROLLBACK = "a rollback is proposed while another is in effect"
    ROLLBACK = "a rollback's first update starts"
    ROLLBACK_RUNS_AGAIN = "a later update of a rollback starts"
    ROLLBACK_OUTLASTS_COMMIT = "a rollback outlasts a commit to other files"
    ROLLBACK_OUTLASTS_ANNOTATION = "a rollback outlasts its annotation"
    ROLLBACK_ENDED_BY_COMMIT = "a newer commit ends a rollback"
    ROLLBACK_ENDED_BY_TARGET = "a rollback ends as the branch moves to its commit"
    ROLLBACK_ENDED_BY_PERSON = "a person ends a rollback"
    ROLLBACK_REFUSED = "a rollback is refused, since the source is not git"

    WAIT_FOR_WINDOW = "a plan waits for a window"
    WAIT_FOR_FREEZE = "a plan waits for a Freeze"
    DESTROY_WAITS = "a destroy waits for a window or a Freeze"
    RUN_AT_OPENING = "a Stack goes on at the opening"
    OVERRIDE = "an override lets a run start"
    DEPENDENT_PASSES_WINDOW = "a Stack is updated while its prerequisite waits for a window"
    RUN_ENDS_WHILE_CLOSED = "an update succeeds after its window has closed"
    CHECK_WHILE_CLOSED = "a drift check starts while a plan waits for a window"
    RESYNC_WHILE_CLOSED = "a Stack stays Ready although a window holds its resync back"
    FREEZES_HIDDEN = "a run starts although the manager cannot list Freezes"
    WINDOWS_EDITED = "only the windows are edited while a plan waits"

    REFRESH = "a requested refresh starts"
    REFRESH_AGAIN = "a requested refresh is tried again"
    RUN_AFTER_REFRESH = "a run without a refresh follows the requested one"

    POLL_FINDS_NOTHING = "a requested poll finds nothing new"

    CHANGE_PUSHED_OUT = "the record of a change is pushed out"
    NO_CHANGE_PUSHED_OUT = "the record of a run without changes is pushed out"
    APPROVED_PLAN_KEPT = "an old plan's record stays for the record of its run"
    RECORD_SWEPT = "a destroy's record outlives its Stack, and is swept"
