"""Faults in what a team uses, which the simulation must catch."""

from controllers.stack.freeze_watch import FreezeWatch
from controllers.stack.installation import InstallationChecks
from controllers.stack.model.windows import Freeze
from controllers.stack.rules import approval, deferral, reporting, rest, rollback, windows
from controllers.stack.rules.run import path_filter, starting
from controllers.stack.rules.status import drift, plan, signatures
from controllers.stack.rules.update import prerequisites
from controllers.stack.run import records, retention
from controllers.stack.run.retention import Retention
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
        approval._following,
        old="stack.status.signature_of(stack.annotations.approval)",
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
        plan.with_rejection_recorded,
        old="plan.rejected or",
        new="plan.rejected or plan.id == stack.annotations.approved_plan or",
        breaks=invariants.REJECTED_NEVER_RUNS,
    ),
    "a rejected plan's id may come again": PlantedFault(
        starting._plan_salt,
        old=" + (stack.status.plans_rejected or 0)",
        new="",
        breaks=invariants.REJECTED_NEVER_RUNS,
    ),
    "a failure ends a rejection": PlantedFault(
        approval.without_outdated_plan,
        old=" and not status.plan.rejected",
        new="",
        breaks=invariants.REJECTION_LASTS,
    ),
    "a commit to other files ends a rejection": PlantedFault(
        path_filter._if_rejected,
        old="rejected.paths_digest == files",
        new="False",
        breaks=invariants.REJECTION_LASTS,
    ),
    "a rejection leaves no Event": PlantedFault(
        reporting.with_whole_status,
        old="seen.stack.status.plan",
        new="None",
        breaks=invariants.REJECTION_IS_TOLD,
    ),
    "dependents wait for a rejected plan": PlantedFault(
        prerequisites._rests_after_rejection,
        old="return has_same_inputs and",
        new="return False and",
        breaks=invariants.SETTLES,
    ),
    "no drift check runs beside a plan that is held back": PlantedFault(
        rest.rest_with_checks,
        old="drift.next_check_time(seen.stack)",
        new="None if seen.stack.status.plan else drift.next_check_time(seen.stack)",
        breaks=invariants.SETTLES,
        or_breaks=invariants.RECORDED_ONCE,
    ),
}

_ABOUT_ROLLBACKS = {
    "a rollback needs no approval": PlantedFault(
        plan._is_new_rollback,
        old="not rollback.started",
        new="False",
        breaks=invariants.ROLLBACK_IS_APPROVED,
    ),
    "each run of a rollback needs approval": PlantedFault(
        plan._is_new_rollback,
        old=" and not rollback.started",
        new="",
        breaks=invariants.NO_NEEDLESS_WAIT,
    ),
    "a reconciliation ends a rollback": PlantedFault(
        rollback._source_for,
        old="if not (rollback and",
        new="if stack.annotations.reconcile_request or not (rollback and",
        breaks=invariants.ROLLBACK_LASTS,
    ),
    "a commit to other files ends a rollback": PlantedFault(
        path_filter._if_rolled_back,
        old="active.paths_digest != files",
        new="True",
        breaks=invariants.ROLLBACK_LASTS,
    ),
    "a newer commit does not end a rollback": PlantedFault(
        rollback._source_for,
        old="offered.revision not in (rollback.instead_of, rollback.commit)",
        new="False",
        breaks=invariants.SETTLES,
    ),
    "a Stack that leaves git ignores its rollback": PlantedFault(
        rollback._with_request_recorded,
        old="offered.kind != GIT",
        new="offered.kind != GIT and not known",
        breaks=invariants.ROLLBACK_NEEDS_GIT,
    ),
}

_ABOUT_WINDOWS = {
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
        old="windows.next_change(seen), ",
        new="seen.now + 60, ",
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
        records._may_have_changed_something,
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
