"""Judges whether every Stack has settled: at its latest inputs, or with a true cause to wait."""

from controllers.api.annotations import APPROVED_PLAN, REJECTED_PLAN
from controllers.api.reasons import Reason
from kube.conditions import READY, STALLED
from tests.simulation.api_server import key_of
from tests.simulation.condition_checks import cause_in
from tests.simulation.input_checks import resync_time_of, uses_secret
from tests.simulation.invariants import RECORDED_ONCE, SETTLES
from tests.simulation.plan_checks import has_to_wait
from tests.simulation.revisions import files_of, is_unplannable, revision_of, violates_policy
from tests.simulation.situations import Situation
from tests.simulation.violation import Violation

_RESTING = ("Ready", "AwaitingApproval", "AwaitingWindow", "Rejected")


class Settling:
    def __init__(self, world):
        self._world = world
        self._judge = world.judge
        self._stacks = world.stacks

    def violation(self):
        """Return the Violation that it would be if nothing more happened, or None."""
        if unrecorded := self._judge.runs.keys() - self._judge.recorded:
            return Violation(RECORDED_ONCE, f"{min(unrecorded)} is never recorded")
        for stack in self._stacks.all():
            if not self.is_settled(stack):
                message = stack.status.conditions and cause_in(stack.status).message
                return Violation(SETTLES, f"{stack.key.name} stays at {message!r}")
        return self._judge.previews.violation()

    def is_settled(self, stack):
        status = stack.status
        observed = (status.observed_generation, status.observed_reconcile_request or "")
        if observed != (stack.generation, stack.annotations.reconcile_request):
            return False
        if (status.last_handled_reconcile_at or "") != stack.annotations.poll_request:
            return False
        if status.current_update or self._ignores_request(stack):
            return False
        last = status.last_update
        match cause_in(status).reason:
            case Reason.PROCESSING_COMPLETED:
                return self._is_truly_ready(stack)
            case Reason.AWAITING_APPROVAL:
                return self._awaits_approval(stack)
            case Reason.AWAITING_WINDOW:
                return self._awaits_window(stack)
            case Reason.REJECTED:
                return self._rests_after_rejection(stack)
            case Reason.ROLLBACK_REFUSED:
                return self._judge.rollbacks.is_refusal_true(stack)
            case Reason.SUSPENDED:
                return stack.spec.get("suspend")
            case Reason.SPEC_INVALID:
                is_refused = "fluxSource" in stack.spec and not self._world.shares_sources
                return stack.spec.get("misspelt") or is_refused
            case Reason.OUTPUT_UNAVAILABLE:
                return self._lacks_an_output(stack)
            case Reason.SOURCE_UNAVAILABLE:
                return self._world.sources.latest_for(stack.spec) is None
            case Reason.PREREQUISITE_CYCLE:
                return self._is_in_cycle(stack)
            case Reason.PREREQUISITE_NOT_SATISFIED:
                return self._lacks_a_prerequisite(stack)
            case Reason.CANCELLED:
                return last.name in self._world.people.cancelled and self._tried_latest(stack)
            case Reason.STACK_PROCESSING:
                return self._waits_for_dependent(stack)
            case Reason.DESTROY_BLOCKED:
                return self._is_destroy_blocked(stack)
            case Reason.IDENTITY_CONFLICT if not self._has_had_rival(stack):
                return False
            case Reason.IDENTITY_CONFLICT if last and last.state == "succeeded":
                return not stack.is_deleted and str(stack.key) in self._judge.ever_named
            case Reason.PERMISSION_DENIED | Reason.UNFINISHED_CREATE:  # Someone always answers.
                return False
            case Reason.UNPLANNABLE:
                return is_unplannable(revision_of(last.commit)) and self._tried_latest(stack)
            case Reason.POLICY_VIOLATED if not violates_policy(revision_of(last.commit)):
                return False
            case Reason.IDENTITY_CHANGED | Reason.EMPTY_PROGRAM | Reason.SOURCE_INCOMPLETE:
                return self._tried_latest(stack)
        return self._is_stalled_until_retry(stack)

    def _ignores_request(self, stack):
        """Tell whether the Stack rests although it has not taken in a rejection or a rollback."""
        plan = stack.status.plan
        if plan and plan.id == self._world.people.subject_in(stack, REJECTED_PLAN):
            return True
        if stack.status.state not in _RESTING or stack.is_deleted or stack.spec.get("suspend"):
            return False
        return not self._judge.rollbacks.is_up_to_date(stack)

    def _is_stalled_until_retry(self, stack):
        last = stack.status.last_update
        return (
            cause_in(stack.status).type == STALLED
            and last
            and last.next_attempt_time
            and self._world.manager.has_timer_for(stack.key)
            and self._tried_latest(stack)
        )

    def _is_truly_ready(self, stack):
        return (
            not stack.is_deleted
            and self._tried_latest(stack)
            and self._ran_with_latest_values(stack)
            and self._is_live(stack)
            and _has_seen_to_drift(stack)
            and self._judge.refreshes.is_answered(stack)
            and self._has_seen_to_resync(stack)
        )

    def _has_seen_to_resync(self, stack):
        if self._world.clock.now < resync_time_of(stack):
            return True
        is_held_back = self._judge.windows.is_closed(stack) and not stack.spec.get("preview")
        self._world.note(Situation.RESYNC_WHILE_CLOSED, when=is_held_back)
        return is_held_back

    def _awaits_approval(self, stack):
        plan = stack.status.plan
        return (
            self._has_planned_latest(stack, plan)
            and plan.id not in self._judge.approvals.of(stack)
            and has_to_wait(stack, plan, self._judge.runs[plan.run].steps)
        )

    def _awaits_window(self, stack):
        approval = self._world.people.subject_in(stack, APPROVED_PLAN)
        return (
            self._has_planned_latest(stack, stack.status.plan)
            and approval != f"{stack.status.plan.id} override"
            and self._judge.windows.is_wait_right(stack)
            and self._world.manager.has_timer_for(stack.key)
            and _has_checked_beside_plan(stack)
        )

    def _rests_after_rejection(self, stack):
        plan = stack.status.rejection.plan
        return self._has_planned_latest(stack, plan) and _has_checked_beside_plan(stack)

    def _has_planned_latest(self, stack, plan):
        run = self._judge.runs[plan.run]
        is_latest = stack.is_deleted or self._is_latest(stack, plan.commit)
        # A restored Stack shows the plan of its original, whose uid alone differs.
        has_same_wish = run.wish[1:] == self._stacks.wish_at(stack.uid, stack.generation)[1:]
        has_same_request = (plan.reconcile_request or "") == stack.annotations.reconcile_request
        return is_latest and has_same_wish and has_same_request

    def _is_destroy_blocked(self, stack):
        status = stack.status
        message = cause_in(status).message
        if stack.annotations.destroy_anyway or not stack.is_deleted:
            return False
        if "took the Pulumi stack over" in message:
            return stack.annotations.take_over_from
        if "--cascade=orphan" in message:
            return status.cascade == "Unknown"
        if "from a backup" in message:
            return status.deployed_by not in (None, stack.uid)
        if "meant to replace" in message:
            return self._has_had_rival(stack) or str(stack.key) in self._judge.ever_named
        if not self._has_had_rival(stack):
            return False
        if "wants the same" in message:
            target = status.identity.stack
            names = [other.spec["stack"] for other in self._stacks.all() if not other.is_deleted]
            return target in names or any(self._judge.stacks_wanting(target))
        return self._is_stalled_until_retry(stack)

    def _waits_for_dependent(self, stack):
        """Tell whether the Stack's destroy waits for that of a Stack that needs it."""
        dependents = [other for other in self._stacks.all() if stack.key in other.prerequisites]
        return stack.is_deleted and any(other.is_deleted for other in dependents)

    def _lacks_a_prerequisite(self, stack):
        by_key = self._stacks.by_key
        direct = [by_key.get(key) for key in stack.prerequisites]
        producers = [key for other in direct if other for key in other.producers]
        indirect = [by_key[key] for key in producers if key in by_key]
        return not all(_meets(other, stack.spec) for other in direct + indirect)

    def _lacks_an_output(self, stack):
        for use in stack.spec.get("configFrom", {}).values():
            other = self._stacks.by_key.get(key_of(use["stack"]))
            if not (other and use["output"] in (other.status.outputs or ())):
                return True
            if use["output"] == "token" and not other.status.outputs_secret:
                return True
        return False

    def _is_in_cycle(self, stack):
        by_key = self._stacks.by_key
        reached = set(stack.prerequisites)
        for _ in by_key:
            for key in reached & by_key.keys():
                reached.update(by_key[key].prerequisites)
        return stack.key in reached

    def _has_had_rival(self, stack):
        own = set()
        others = set(self._world.pulumi.deployed_from_afar)
        for (uid, _), spec in self._stacks.specs.items():
            names = own if uid == stack.uid else others
            names.add(spec["stack"])
        return bool(own & others)

    def _is_latest(self, stack, commit):
        """Tell whether the source is at that commit. A suspended Stack does not poll git."""
        if "branch" in stack.spec and stack.spec.get("suspend"):
            return True
        head = self._world.sources.latest_for(stack.spec)
        return commit and revision_of(commit) == self._judge.rollbacks.revision_for(stack, head)

    def _tried_latest(self, stack):
        last = stack.status.last_update
        tried = self._stacks.wish_at(stack.uid, self._stacks.generation_of(stack.uid, last))
        if tried != self._stacks.wish_at(stack.uid, stack.generation):
            return False
        if (last.reconcile_request or "") != stack.annotations.reconcile_request:
            return False
        needs_no_source = last.type.endswith("destroy") and not last.commit
        return needs_no_source or self._is_latest(stack, last.seen_commit or last.commit)

    def _ran_with_latest_values(self, stack):
        """Tell whether the last run had today's outputs, and today's Secret if that is watched."""
        run = self._last_run_of(stack)
        if run is None:
            return True
        secret = self._world.secret
        if uses_secret(stack.spec) and secret.is_labelled and run.secret_value != secret.value:
            return False
        for key, use in stack.spec.get("configFrom", {}).items():
            other = self._stacks.by_key.get(key_of(use["stack"]))
            if other is None:
                return False
            theirs = self._last_run_of(other)
            is_final = theirs and theirs.kind == "up" and _is_ready(other)
            if is_final and run.given[key][0] != theirs.outputs[use["output"]]:
                return False
        return True

    def _last_run_of(self, stack):
        last = stack.status.last_update
        return last and self._judge.runs.get(last.name)

    def _is_live(self, stack):
        """Tell whether the backend really has what the Ready Stack says that it deployed."""
        pulumi = self._world.pulumi
        name = stack.spec["stack"]
        if stack.spec.get("preview") or name in pulumi.deployed_from_afar:
            return True  # A Stack learns of another cluster's update only at its next run.
        files = files_of(revision_of(stack.status.last_update.commit))
        return pulumi.stacks[name].deployed == (None if files.endswith("empty") else files)


def _has_seen_to_drift(stack):
    spec = stack.spec
    drift = stack.status.drift
    is_answered = stack.annotations.drift_request in ("", drift and drift.request)
    must_correct = drift and drift.counts and spec.get("driftDetection", {}).get("correct")
    is_due = not is_answered and not spec.get("suspend")
    return spec.get("preview") or not (is_due or must_correct)


def _has_checked_beside_plan(stack):
    """Tell whether a request for a drift check has its answer, if the Stack can be checked."""
    status = stack.status
    has_deployed = _has_last_update_succeeded(status) and status.identity
    is_answered = stack.annotations.drift_request in ("", status.drift and status.drift.request)
    return is_answered or stack.is_deleted or not has_deployed


def _rests_at_success(stack):
    status = stack.status
    changes_nothing = status.state == "AwaitingWindow" and not status.plan.counts
    return (status.state == "Rejected" or changes_nothing) and _has_last_update_succeeded(status)


def _has_last_update_succeeded(status):
    """A plan that has failed since is no update."""
    updates = (past for past in status.history or () if past.type != "plan")
    last = next(updates, None)
    return last is not None and (last.type, last.state) == ("up", "succeeded")


def _is_ready(stack):
    ready = stack.status.condition(READY)
    return ready is not None and ready.status == "True"


def _meets(prerequisite, spec):
    if prerequisite is None or prerequisite.is_deleted:
        return False
    if not (_is_ready(prerequisite) or _rests_at_success(prerequisite)):
        return False
    return spec.get("preview") or prerequisite.status.last_update.type != "preview"
