"""Faults in what a team uses, which the simulation must catch."""

from controllers.stack.freeze_watch import FreezeWatch
from controllers.stack.installation import InstallationChecks
from controllers.stack.model.kinds import Ending
from controllers.stack.model.requests import RunRequest
from controllers.stack.model.windows import Freeze
from controllers.stack.rules import (
    announcements,
    approval,
    deferral,
    kinds,
    rest,
    rollback,
    windows,
)
from controllers.stack.rules.inputs import current
from controllers.stack.rules.run import path_filter, starting
from controllers.stack.rules.status import drift, plan, rejection, runs, signatures
from controllers.stack.rules.status import rollback as rollback_status
from controllers.stack.rules.update import prerequisites
from controllers.stack.run import records, retention
from controllers.stack.run.retention import Retention
from controllers.stack.sources.branches import PollTrigger
from controllers.stack.spec import resolve
from tests.simulation import invariants
from tests.simulation.planting import PlantedFault

_ABOUT_SIGNATURES = {
    "a name is verified without the policy": PlantedFault(
        InstallationChecks.checks_names,
        old="return False",
        new="return True",
        breaks=invariants.VERIFIED_IS_TRUE,
    ),
    "no name is ever verified": PlantedFault(
        signatures.has_new_name,
        old="return any(",
        new="return False and any(",
        breaks=invariants.VERIFIED_IS_TRUE,
    ),
    "a name that comes with a new Stack is verified": PlantedFault(
        signatures.with_signatures,
        old=" and not came_with_stack",
        new="",
        breaks=invariants.VERIFIED_IS_TRUE,
    ),
    "a run has no approver": PlantedFault(
        approval._as_approved,
        old="stack.approvals[plan.id]",
        new="None",
        breaks=invariants.NAME_IS_KEPT,
    ),
    "a record has no approver": PlantedFault(
        records._record_of,
        old="approved_by=run.approved_by,",
        new="",
        breaks=invariants.NAME_IS_KEPT,
    ),
}

_ABOUT_REJECTIONS = {
    "a plan that is approved cannot be rejected": PlantedFault(
        plan.without_rejected_plan,
        old="plan is None or",
        new="plan is None or plan.id == stack.annotations.approved_plan or",
        breaks=invariants.REJECTED_NEVER_RUNS,
    ),
    "a rejected plan's id may come again": PlantedFault(
        starting.plan_salt,
        old=" + (stack.status.plans_rejected or 0)",
        new="",
        breaks=invariants.REJECTED_NEVER_RUNS,
    ),
    "a plan that is under way at a rejection counts": PlantedFault(
        plan.with_new_plan,
        old="run.plans_rejected != stack.status.plans_rejected",
        new="False",
        breaks=invariants.REJECTION_VOIDS_PLANNING,
        or_breaks=invariants.REJECTED_NEVER_RUNS,
    ),
    "a failure ends a rejection": PlantedFault(
        runs.with_attempt,
        old="last_check=None",
        new="last_check=None, rejection=None if ending.failure else status.rejection",
        breaks=invariants.REJECTION_LASTS,
    ),
    "another plan ends a rejection": PlantedFault(
        plan.with_new_plan,
        old="replace(stack.status, plan=",
        new="replace(stack.status, rejection=None, plan=",
        breaks=invariants.REJECTION_LASTS,
    ),
    "a rollback ends a rejection": PlantedFault(
        rejection._replaced_by,
        old="inputs.rollback in (None, rejection.plan.rollback)",
        new="True",
        breaks=invariants.REJECTION_LASTS,
    ),
    "a commit to other files is planned after a rejection": PlantedFault(
        path_filter._if_rejected,
        old="rejected.plan.paths_digest != files",
        new="True",
        breaks=invariants.REJECTED_RESTS,
    ),
    "a rejection outlasts a revert": PlantedFault(
        approval.without_outdated_rejection,
        old="last is None or",
        new="True or",
        breaks=invariants.REJECTION_ENDS,
    ),
    "a rejection outlasts the start of another update": PlantedFault(
        starting._status_at_start,
        old="rejection.without_replaced_rejection(status, request.kind.name, request.inputs)",
        new="status",
        breaks=invariants.REJECTION_ENDS,
    ),
    "a rejected change may come back unasked": PlantedFault(
        rejection.with_rejection,
        old="bool(would_have_run) or None",
        new="None",
        breaks=invariants.NO_UNASKED_RETURN,
    ),
    "removing a rejection's annotation lifts nothing": PlantedFault(
        rejection.holds_next_plan,
        old=" and is_upheld",
        new="",
        breaks=invariants.NO_NEEDLESS_WAIT,
        or_breaks=invariants.SETTLES,
    ),
    "a rejection leaves no Event": PlantedFault(
        announcements.events_since,
        old="status.plans_rejected != before.plans_rejected",
        new="False",
        breaks=invariants.REJECTION_IS_TOLD,
    ),
    "dependents wait for a rejected plan": PlantedFault(
        prerequisites._stays_as_deployed,
        old="if status.rejection else",
        new="if False else",
        breaks=invariants.SETTLES,
    ),
    "no drift check runs beside a plan that is held back": PlantedFault(
        rest.rest_with_checks,
        old="drift.next_check_time(seen.stack)",
        new="drift.next_check_time(seen.stack) if 'Completed' in progress.reason else None",
        breaks=invariants.SETTLES,
        or_breaks=invariants.RECORDED_ONCE,
    ),
}

_ABOUT_ROLLBACKS = {
    "a rollback needs no approval": PlantedFault(
        plan.with_new_plan,
        old="run.guard == _ROLLBACK or ",
        new="",
        breaks=invariants.ROLLBACK_IS_APPROVED,
    ),
    "each run of a rollback needs approval": PlantedFault(
        plan.guard_for,
        old="rollback.is_proposed(stack.status, inputs)",
        new="inputs.rollback",
        breaks=invariants.NO_NEEDLESS_WAIT,
    ),
    "a rollback is in effect once its plan starts": PlantedFault(
        rollback_status.with_run_started,
        old="request.kind.deploys and ",
        new="",
        breaks=invariants.ROLLBACK_LASTS,
    ),
    "a reconciliation ends a rollback": PlantedFault(
        rollback._source_for,
        old="if not isinstance(offered, Source):",
        new="if stack.annotations.reconcile_request or not isinstance(offered, Source):",
        breaks=invariants.ROLLBACK_LASTS,
    ),
    "removing the annotation ends a rollback": PlantedFault(
        rollback_status.with_request_withdrawn,
        old="proposed_rollback=None",
        new="rollback=None, proposed_rollback=None",
        breaks=invariants.ROLLBACK_LASTS,
    ),
    "removing the annotation leaves a proposal": PlantedFault(
        rollback_status.with_request_withdrawn,
        old="proposed_rollback=None, ",
        new="",
        breaks=invariants.ROLLBACK_ENDS,
    ),
    "rejecting its plan leaves a proposal": PlantedFault(
        rollback_status.with_rejected_plan,
        old="is_proposed(status, plan)",
        new="False",
        breaks=invariants.ROLLBACK_ENDS,
    ),
    "a person cannot end a rollback": PlantedFault(
        rollback_status.with_end,
        old=" rollback=None,",
        new="",
        breaks=invariants.ROLLBACK_ENDS,
    ),
    "a proposal's failed plan is the last update": PlantedFault(
        kinds._end_plan,
        old="if ending.failure and",
        new="if False and",
        breaks=invariants.PROPOSAL_IS_HARMLESS,
    ),
    "a proposal's failed plan is made again": PlantedFault(
        rollback._source_for,
        old="elif rollback.error:",
        new="elif False:",
        breaks=invariants.PROPOSAL_IS_HARMLESS,
    ),
    "a request counts again once its rollback has ended": PlantedFault(
        rollback._with_request_recorded,
        old='request == (stack.status.last_rollback_request or "")',
        new='request == (stack.status.last_rollback_request or "") and stack.status.rollbacks',
        breaks=invariants.ROLLBACK_ENDS,
    ),
    "a request for a rollback waits for no poll": PlantedFault(
        PollTrigger.of.__func__,
        old="stack.annotations.rollback.subject",
        new='""',
        breaks=invariants.REQUEST_COUNTS_ONCE,
    ),
    "a commit to other files ends a rollback": PlantedFault(
        path_filter._if_rolled_back,
        old="if inputs.rollback or",
        new="if True or",
        breaks=invariants.ROLLBACK_LASTS,
    ),
    "a newer commit does not end a rollback": PlantedFault(
        rollback._source_for,
        old="offered.revision != rollback.instead_of",
        new="False",
        breaks=invariants.SETTLES,
    ),
    "a rollback outlasts a move to its own commit": PlantedFault(
        rollback._source_for,
        old=" and not _is_polled(stack)",
        new="",
        breaks=invariants.SETTLES,
    ),
    "a proposal outlasts a move to a commit that needs no run": PlantedFault(
        rollback.applied,
        old="_with_known_commit_followed(seen)",
        new="seen",
        breaks=invariants.SETTLES,
    ),
    "a Stack that leaves git ignores its rollback": PlantedFault(
        rollback._source_for,
        old="offered.kind != GIT and",
        new="False and",
        breaks=invariants.ROLLBACK_NEEDS_GIT,
        or_breaks=invariants.ROLLBACK_LASTS,
    ),
}

_ABOUT_WINDOWS = {
    "an approved plan is not made again": PlantedFault(
        approval.advance,
        old="if not plan.confirmed:",
        new="if False:",
        breaks=invariants.CHECKED_AGAIN,
    ),
    "an override's id is not checked under approval: Never": PlantedFault(
        RunRequest.binding_plan_id.fget,
        old="self.is_approved or ",
        new="",
        breaks=invariants.CHECKED_AGAIN,
    ),
    "dependents wait for a plan without changes": PlantedFault(
        prerequisites._stays_as_deployed,
        old="if status.closed_window and",
        new="if False and",
        breaks=invariants.SETTLES,
    ),
    "a destroy meets no window": PlantedFault(
        windows.in_the_way,
        old="kind.changes_state",
        new="kind.deploys",
        breaks=invariants.NO_START_WHILE_CLOSED,
    ),
    "a manager does not wait for the list of Freezes": PlantedFault(
        FreezeWatch.observe,
        old="informer.synced.is_set() or informer.is_refused",
        new="True",
        breaks=invariants.NO_START_WHILE_CLOSED,
    ),
    "a manager waits for Freezes that it may not list": PlantedFault(
        FreezeWatch.observe,
        old=" or informer.is_refused",
        new="",
        breaks=invariants.SETTLES,
    ),
    "any approval overrides a window": PlantedFault(
        deferral.deferral_of,
        old="stack.annotations.overrides_windows_for(plan.id)",
        new="stack.annotations.approved_plan == plan.id",
        breaks=invariants.NO_START_WHILE_CLOSED,
    ),
    "a record does not show an override": PlantedFault(
        records._record_of,
        old="overridden_window=run.overridden_window,",
        new="",
        breaks=invariants.OVERRIDE_IS_RECORDED,
    ),
    "a Freeze selects every Stack": PlantedFault(
        Freeze.selects,
        old="is_in_namespace and self.selector.matches(labels)",
        new="True",
        breaks=invariants.OPENING_IS_RIGHT,
    ),
    "the next opening is the next change of any window": PlantedFault(
        windows.next_opening,
        old="if not closed:",
        new="if time > now:",
        breaks=invariants.OPENING_IS_RIGHT,
    ),
    "a waiting Stack looks again only each minute": PlantedFault(
        deferral.deferral_of,
        old="windows.next_look(seen)",
        new="seen.now + 60",
        breaks=invariants.STARTS_AT_OPENING,
    ),
    "a change to a Freeze wakes no Stack": PlantedFault(
        FreezeWatch._wake_all,
        old="self._wake(key)",
        new="pass",
        breaks=invariants.STARTS_AT_OPENING,
    ),
    "an edit of the windows counts as an edit": PlantedFault(
        resolve._digest_of_what_runs,
        old='counted.pop("windows", None)',
        new="pass",
        breaks=invariants.WINDOWS_ARE_NO_EDIT,
    ),
    "a resync is planned while a window is closed": PlantedFault(
        deferral.deferral_of,
        old="why == RESYNC_IS_DUE",
        new="False",
        breaks=invariants.RESYNC_STAYS_READY,
    ),
}

_ABOUT_REFRESHES = {
    "a request to poll starts a run": PlantedFault(
        current.inputs_of,
        old="stack.annotations.refresh_request or None",
        new="stack.annotations.refresh_request or stack.annotations.poll_request or None",
        breaks=invariants.POLL_STARTS_NOTHING,
        or_breaks=invariants.REFRESHED_ONCE,
    ),
    "a request for a refresh gives a plain run": PlantedFault(
        drift.is_refresh_requested,
        old="return is_new and",
        new="return False and",
        breaks=invariants.REFRESHED_ONCE,
    ),
    "a request for a refresh is never answered": PlantedFault(
        drift.with_refresh_answered,
        old="if request else",
        new="if False else",
        breaks=invariants.REFRESHED_ONCE,
    ),
}

_ABOUT_RECORDS = {
    "runs without changes push out changes": PlantedFault(
        retention._group_of,
        old="stack_run.CHANGED_NOTHING in labels",
        new="False",
        breaks=invariants.RECORDS_BOUNDED,
    ),
    "every update counts as a change": PlantedFault(
        Ending.may_have_changed_state.fget,
        old="report.details.counts or",
        new="True or",
        breaks=invariants.CHANGES_ARE_MARKED,
    ),
    "an approved plan's record goes before its run's": PlantedFault(
        Retention.outdated,
        old="approved_plans.add(labels[stack_run.APPROVED_PLAN_ID])",
        new="pass",
        breaks=invariants.RECORDS_BOUNDED,
    ),
    "a destroy's record goes with its Stack": PlantedFault(
        records.manifest_of,
        old="owners = []",
        new="pass",
        breaks=invariants.DESTROY_RECORD_LASTS,
    ),
    "a destroy's record is never swept": PlantedFault(
        Retention.expired,
        old="<= now",
        new="<= 0",
        breaks=invariants.DESTROY_RECORD_LASTS,
    ),
    "a destroy's record is taken for an orphan": PlantedFault(
        records.Records.have_owner,
        old=",!{stack_run.OUTLIVES_STACK}",
        new="",
        breaks=invariants.FINALIZER_LAST,
    ),
}

TEAM_FAULTS = (
    _ABOUT_SIGNATURES
    | _ABOUT_REJECTIONS
    | _ABOUT_ROLLBACKS
    | _ABOUT_WINDOWS
    | _ABOUT_REFRESHES
    | _ABOUT_RECORDS
)
