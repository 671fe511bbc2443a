"""What the moves about previews and early approvals do."""

from controllers.api import stack_run
from controllers.api.annotations import APPROVED_PLAN
from controllers.api.stack import STACKS
from controllers.api.stack_run import STACK_RUNS
from kube.objects import owner_reference
from tests.simulation.api_server import NAMESPACE
from tests.simulation.preview_record_checks import FINISHED_PREVIEWS_KEPT
from tests.simulation.previews import CREDENTIALS
from tests.simulation.revisions import as_merged, merged_into

_A_DAY = 86_400


def make(world, move, stack):
    _change_stack(world, move, stack)
    _decide(world, move, stack)
    if previews := world.previews.of(stack.key):
        _change_preview(world, move, stack, previews)
    for preview in previews:
        for pod in world.previews.pods_of(preview):
            _harm_pod(world.node, move, pod)


def revision_merged_by(world, move, stack):
    """Return the revision that the move publishes by merging or applying a preview, or None."""
    keys = [key for key in world.previews.proposals if key.name.startswith(f"{move.subject}-")]
    if not (keys and move.verb in ("merge the preview of", "merge the first preview of")):
        return None
    revision = world.previews.proposals[keys[0 if "first" in move.verb else -1]].revision
    if stack and "branch" not in stack.spec:
        return revision
    base = world.sources.latest
    return base and as_merged(merged_into(base, revision), move.detail)


def _change_stack(world, move, stack):
    match move.verb:
        case "allow previews of":
            world.stacks.edit(stack, {"pullRequests": CREDENTIALS[move.detail]})
        case "forbid previews of":
            world.stacks.edit(stack, {"pullRequests": None})
        case "ask for no approval of":
            world.stacks.edit(stack, {"approval": "Never"})
        case "preview a change to":
            world.previews.create(stack, move.detail)
        case "let a day pass":
            world.let_pass(_A_DAY)
        case "add old records of previews to" if world.history.keeps_records:
            _add_old_records(world.api, stack)


def _decide(world, move, stack):
    people = world.people
    planned = world.judge.early_approvals.plans_for(stack)
    shown = [each.status.plan.id for each in world.previews.of(stack.key) if each.status.plan]
    match move.verb:
        case "approve the preview of" if shown:
            people.approve_early(stack, shown[-1])
        case "approve the first preview of" if shown:
            people.approve_early(stack, shown[0])
        case "approve the oldest previewed plan of" if planned:
            people.approve_early(stack, planned[0])
        case "withdraw the early approval of" if planned:
            people.withdraw_early_approval(stack, planned[-1])
        case "remove the approval annotation of":
            world.stacks.annotate(stack, APPROVED_PLAN, None)


def _change_preview(world, move, stack, previews):
    match move.verb:
        case "edit the preview of":
            world.previews.edit(stack, previews[-1], move.detail)
        case "delete the preview of":
            world.previews.delete(previews[-1])


def _harm_pod(node, move, pod):
    match move.verb:
        case "kill the previews' pods of":
            node.kill(pod)
        case "kill Pulumi in the previews of":
            node.agent_in(pod).kill_pulumi()
        case "evict the previews' pods of":
            node.evict(pod)
        case "force-delete the previews' pods of":
            node.force_delete(pod)


def _add_old_records(api, stack):
    """Give the Stack as many records of deleted previews as are kept."""
    for _ in range(FINISHED_PREVIEWS_KEPT):
        name = api.new_id("old-preview")
        metadata = {
            "namespace": NAMESPACE,
            "name": name,
            "labels": {
                stack_run.STACK_UID: stack.uid,
                stack_run.PREVIEW_UID: name,
                stack_run.RUN_TYPE: "plan",
                stack_run.RUN_STATE: "succeeded",
            },
            "ownerReferences": [owner_reference(STACKS, stack.key.name, stack.uid)],
        }
        api.create(STACK_RUNS, {"metadata": metadata})
