"""Faults in previews and early approvals that the simulation must catch."""

from controllers.api import approvals
from controllers.stack.pod import preview_pod
from controllers.stack.previews.attempt import Attempt
from controllers.stack.previews.controller import PreviewController
from controllers.stack.previews.queue import PreviewQueue
from controllers.stack.rules.previews import basis, decide, planning
from controllers.stack.rules.status import plan
from controllers.stack.run import retention
from tests.simulation import invariants
from tests.simulation.planting import PlantedFault

_ABOUT_EARLY_APPROVALS = {
    "an early approval is for any plan": PlantedFault(
        plan.is_awaiting_approval,
        old="plan.id not in stack.approvals",
        new="plan.id not in stack.approvals and not stack.status.early_approvals",
        breaks=invariants.EARLY_APPROVAL_IS_EXACT,
    ),
    "a rejection withdraws an early approval only for a while": PlantedFault(
        approvals.approvals_of,
        old="not early.withdrawn",
        new="early.plan != annotations.rejection.subject",
        breaks=invariants.EARLY_APPROVAL_IS_EXACT,
    ),
    "early approvals outlast their annotation": PlantedFault(
        approvals.early_approvals_of,
        old="not annotations.approval.subject",
        new="False",
        breaks=invariants.EARLY_APPROVAL_IS_EXACT,
    ),
    "only the last early approval is kept": PlantedFault(
        approvals.early_approvals_of,
        old="MAX_EARLY_APPROVALS",
        new="1",
        breaks=invariants.EARLY_APPROVAL_HOLDS,
    ),
    "every early approval has the last approver": PlantedFault(
        approvals.approvals_of,
        old="early.approved_by",
        new="status.signature_of(annotations.approval)",
        breaks=invariants.NAME_IS_KEPT,
    ),
    "a preview's plan has another salt": PlantedFault(
        planning.start_of,
        old="settings.plan_key",
        new='b"another key"',
        breaks=invariants.EARLY_APPROVAL_HOLDS,
    ),
    "an edited Program keeps its generation": PlantedFault(
        planning.source_of_program,
        old="stored.generation + 1",
        new="stored.generation",
        breaks=invariants.EARLY_APPROVAL_HOLDS,
    ),
}

_ABOUT_PODS = {
    "a preview is an update": PlantedFault(
        planning.request_for,
        old="kind=PLAN",
        new="kind=UP",
        breaks=invariants.PREVIEW_ONLY_PLANS,
    ),
    "a preview may create its stack": PlantedFault(
        planning.selection_after,
        old="create=False",
        new="create=True",
        breaks=invariants.PREVIEW_ONLY_PLANS,
    ),
    "a preview takes the Stack's warm pod": PlantedFault(
        Attempt._load_in_new_pod,
        old="await self.pod.start(manifest)",
        new="services.pods.records.get(stack.pod_key) or await self.pod.start(manifest)",
        breaks=invariants.PREVIEW_POD_IS_APART,
    ),
    "a preview has the Stack's Secrets": PlantedFault(
        preview_pod._with_credentials,
        old="return others.get(name, name)",
        new="return name",
        breaks=invariants.PREVIEW_HAS_OWN_CREDENTIALS,
    ),
    "previews have no limit": PlantedFault(
        PreviewQueue._next,
        old="self._limit - self._taken()",
        new="9",
        breaks=invariants.PREVIEW_PODS_BOUNDED,
    ),
    "a Stack has several previews at once": PlantedFault(
        PreviewQueue._next,
        old=" if stack not in busy",
        new="",
        breaks=invariants.PREVIEW_PODS_BOUNDED,
    ),
    "a preview's pod is never deleted": PlantedFault(
        PreviewController._delete_used_pods,
        old="not is_in_use and",
        new="False and",
        breaks=invariants.PREVIEW_PODS_GO,
        or_breaks=invariants.PREVIEWS_SETTLE,
    ),
}

_ABOUT_RESULTS = {
    "a revision is not merged into its base": PlantedFault(
        planning.source_in_git,
        old="merge_into=base",
        new="merge_into=None",
        breaks=invariants.PREVIEW_IS_CURRENT,
    ),
    "a new state outdates no preview": PlantedFault(
        basis.basis_of,
        old="status.state_changes,",
        new="",
        breaks=invariants.PREVIEW_IS_CURRENT,
    ),
    "an attempt outlasts an edit of its preview": PlantedFault(
        decide._is_still_wanted,
        old=" or attempt.generation != seen.preview.generation",
        new="",
        breaks=invariants.PREVIEW_IS_TRUE,
    ),
    "an approved preview's record is pushed out": PlantedFault(
        retention.outdated_previews,
        old="(*preview_uids, *approved)",
        new="preview_uids",
        breaks=invariants.PREVIEW_RECORD_STAYS,
    ),
    "the records of previews are never pruned": PlantedFault(
        PreviewController._prune_records,
        old="if stack_key and",
        new="if False and",
        breaks=invariants.PREVIEW_RECORDS_BOUNDED,
    ),
}

PREVIEW_FAULTS = _ABOUT_EARLY_APPROVALS | _ABOUT_PODS | _ABOUT_RESULTS
