"""What each move of a history does to the world. A move that is not possible does nothing."""

from controllers.api import annotations, stack_run
from controllers.api.stack import STACKS
from controllers.api.stack_run import STACK_RUNS
from kube.errors import Forbidden, Unavailable
from kube.objects import owner_reference, timestamp
from tests.simulation import preview_moves, team_moves
from tests.simulation.api_server import NAMESPACE, key_of
from tests.simulation.record_checks import RECORDS_KEPT
from tests.simulation.revisions import revision_of

_HOLD_SECONDS = 12
_TYPES_OF_OLD_RECORDS = {"changes": "up", "no changes": "up", "plans": "plan", "checks": "drift"}


def make(world, move):
    stack = world.stacks.by_key.get(key_of(move.subject))
    _change_source(world, move)
    _cause_fault(world, move)
    team_moves.make(world, move, stack)
    if revision := preview_moves.revision_merged_by(world, move, stack):
        _publish(world, revision)
    match move.verb:
        case "preview a change to all":
            for each in world.stacks.all():
                world.previews.create(each, move.detail)
        case "create":
            world.stacks.create(move.subject, move.detail)
        case "deploy with the CLI to":
            world.pulumi.deploy_with_cli(move.subject)
        case "change the outside value":
            world.pulumi.outside_value += 1
        case "delete the CRD":
            world.stacks.delete_crd()
    if stack:
        _change_stack(world, move, stack)
        _ask_of_stack(world, move, stack)
        preview_moves.make(world, move, stack)
        if pod := world.node.pods.get(stack.pod_key):
            _harm_pod(world, move, pod)


def _change_source(world, move):
    match move.verb:
        case "publish":
            _publish(world, move.detail)
        case "rotate the Secret and publish":
            world.secret.rotate()
            _publish(world, move.detail)
        case "rotate the Secret":
            world.secret.rotate()
        case "label or unlabel the Secret":
            world.secret.toggle_label()
        case "publish a change to other files":
            if revision := world.sources.with_other_files(move.detail):
                _publish(world, revision)
        case "merge and request a run of":
            if revision := world.sources.as_merged(move.detail):
                _publish(world, revision)
        case "revert" if world.sources.earlier:
            _publish(world, world.sources.earlier)
        case "delete the source" | "delete the source and hold the workspace of":
            world.sources.delete()
        case "promote main to stable":
            world.git_host.promote()
        case "take the git host down":
            world.git_host.go_down(move.detail)
        case "publish while the git host is down, and request a run of":
            world.git_host.go_down(20)
            _publish(world, move.detail)


def _publish(world, revision):
    if world.sources.may_publish(revision):
        world.judge.inputs.note_cause(revision)
        world.sources.publish(revision)


def _cause_fault(world, move):
    match move.verb:
        case "fail the next run":
            world.pulumi.next_run_fails = True
        case "fail the next load":
            world.node.next_load_fails = True
        case "fail the next load and lose its report":
            world.node.next_load_fails = True
            world.node.loses_report_of_load = True
        case "fail the next pod":
            world.node.next_pod_fails = True
        case "time out every":
            world.faults.refuse(move.subject, Unavailable, move.detail)
        case "forbid every":
            world.faults.refuse(move.subject, Forbidden, move.detail)
        case "lag":
            world.faults.lag(move.subject, move.detail)
        case "lose the reply to":
            world.faults.lose_reply(move.subject, move.detail)
        case "kill the manager" | "kill the manager and orphan":
            world.restart_manager(world.shares_sources)
        case "restart with or without shared sources":
            world.restart_manager(not world.shares_sources)


def _change_stack(world, move, stack):
    stacks = world.stacks
    match move.verb:
        case "edit":
            stacks.edit(stack, move.detail)
        case "change the approval of":
            stacks.edit(stack, {"approval": move.detail})
        case "suspend":  # This resumes a Stack that is suspended already.
            stacks.edit(stack, {"suspend": not stack.spec.get("suspend")})
        case "suspend and resume":
            stacks.edit(stack, {"suspend": True})
            stacks.edit(stacks.by_key[stack.key], {"suspend": False})
        case "delete":
            stacks.delete(stack)
        case "orphan":
            stacks.delete(stack, orphan=True)
        case "kill the manager and orphan":
            pod = world.node.pods.get(stack.pod_key)
            if pod and not stack.status.current_update:
                world.node.force_delete(pod)
            stacks.delete(stack, orphan=True)
        case "rename":
            is_annotated = move.detail == "with the annotation"
            former = {annotations.TAKE_OVER_FROM: str(stack.key)} if is_annotated else None
            spec = {"programRef": None} | stack.spec
            stacks.create(f"{move.subject}-new", spec, annotations=former)
            stacks.delete(stack)
        case "restore" if not (stack.is_deleted or stack.status.current_update):
            stacks.restore(stack, move.detail == "with its status")
        case "deploy from another cluster over":
            world.pulumi.deploy_from_another_cluster(stack.spec["stack"], stack.key)
        case "add old records to" if world.history.keeps_records:
            _add_old_records(world.api, stack)


def _ask_of_stack(world, move, stack):
    annotate = world.stacks.annotate
    match move.verb:
        case verb if verb.endswith("request a run of"):
            annotate(stack, annotations.REQUEST, stack.annotations.reconcile_request + "!")
        case "request a poll of":
            world.people.request_poll(stack)
        case "publish the deployed revision of" if stack.status.last_update:
            if commit := stack.status.last_update.last_successful_commit:
                _publish(world, revision_of(commit))
        case "hand over to":
            others = [str(key) for key in world.stacks.by_key if key != stack.key]
            annotate(stack, annotations.TAKE_OVER_FROM, ",".join(others))
        case "destroy anyway":
            annotate(stack, annotations.DESTROY_ANYWAY, "true")
        case "adopt anyway":
            annotate(stack, annotations.ADOPT_ANYWAY, "true")
        case "approve the next plan of":
            world.people.approve_next_plan(stack)
        case "tamper with and check":
            if state := world.pulumi.stacks.get(stack.spec["stack"]):
                state.has_drifted = True
            annotate(stack, annotations.DRIFT_REQUEST, stack.annotations.drift_request + "!")
        case "cancel the run of" if stack.status.current_update:
            world.people.cancel(stack, is_forced=move.detail == "with force")
        case "hold the workspace of" | "delete the source and hold the workspace of":
            until = timestamp(world.clock.now + _HOLD_SECONDS)
            annotate(stack, annotations.HOLD, f"{world.api.new_id('hold')} until {until}")


def _harm_pod(world, move, pod):
    match move.verb:
        case "kill the pod of":
            world.node.kill(pod)
        case "kill Pulumi in":
            world.node.agent_in(pod).kill_pulumi()
        case "evict the pod of":
            world.node.evict(pod)
        case "force-delete the pod of" | "force-delete the pod and request a run of":
            world.node.force_delete(pod)


def _add_old_records(api, stack):
    """Give the Stack as many records as are kept, so that its next attempt pushes one out."""
    for group, run_type in _TYPES_OF_OLD_RECORDS.items():
        for number in range(RECORDS_KEPT[group]):
            labels = {
                stack_run.STACK_UID: stack.uid,
                stack_run.RUN_TYPE: run_type,
                stack_run.RUN_STATE: "failed" if number == 0 else "succeeded",
            }
            if group != "changes":
                labels[stack_run.CHANGED_NOTHING] = "true"
            metadata = {
                "namespace": NAMESPACE,
                "name": api.new_id("old-record"),
                "labels": labels,
                "ownerReferences": [owner_reference(STACKS, stack.key.name, stack.uid)],
            }
            api.create(STACK_RUNS, {"metadata": metadata})
