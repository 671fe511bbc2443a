"""What must hold in every history. Each check runs in the step that could break it.

The checks use what really happened in the models, and none of the rules' own logic.
"""

from controllers.api.reasons import REASONS, Reason
from controllers.stack.rules.action_results import RunState
from kube.conditions import READY, RECONCILING, STALLED
from tests.simulation.api_server import PROGRAM


class Violation(Exception):
    def __init__(self, invariant, details):
        super().__init__(f"{invariant}: {details}")
        self.invariant = invariant


def require(holds, invariant, details, *values):
    if not holds:
        raise Violation(invariant, details % values)


NO_OVERLAP = "no two runs of one Pulumi stack overlap"
ONE_OWNER = "no two Stacks own one Pulumi stack"
IDENTITY_FIRST = "no run starts before its identity is stored"
ASKED_FOR = "nothing is destroyed unless it was asked for"
FINALIZER_LAST = "no finalizer goes before its destroy has succeeded"
RECORDED_ONCE = "each run's result is recorded once"
CONDITIONS_AGREE = "the conditions agree with each other"
PODS_BOUNDED = "at most --max-workspaces pods have not ended"
SETTLES = "every Stack settles at its latest inputs or stalls with a reason"
NO_HOT_LOOP = "the manager pauses between tries"
QUIET = "nothing is written once the Stacks have settled"


class Judge:
    def __init__(self, world):
        self.world, self.api = world, world.api
        self.runs = {}
        self.recorded = set()
        self.status_writes = 0

    def run_started(self, run, key):
        self.world.clock.say("Pulumi starts %s of %s on %s", run.name, run.revision, run.target)
        stack = self.api.stacks.get(key)
        current, identity = stack and stack.status.current_update, stack and stack.status.identity
        is_stored = current and current.name == run.name and identity
        require(is_stored, IDENTITY_FIRST, "%s started", run.name)
        require(identity.stack == run.target, IDENTITY_FIRST, "%s has another stack", run.name)
        is_owner = run.kind == "preview" or not identity.preview_only
        require(is_owner, IDENTITY_FIRST, "%s has only a preview's identity", run.name)
        for other in self.runs.values():
            if other.is_alive and not other.is_orphan:  # Only its lock can hold off for an orphan.
                both_write = other.target == run.target and "preview" not in (run.kind, other.kind)
                overlap = both_write or other.stack_uid == run.stack_uid
                require(not overlap, NO_OVERLAP, "%s started during %s", run.name, other.name)
        spec = self.api.specs[run.stack_uid, run.generation]
        require(not spec.get("suspend"), ASKED_FOR, "%s started while suspended", run.name)
        if run.kind == "destroy":
            is_asked = (
                stack.deleted_at and _wants_destroy(spec) and not self._was_uninstalled(stack)
            )
            require(is_asked, ASKED_FOR, "%s started", run.name)
        self.runs[run.name] = run

    def lock_removed(self, holder, run):
        require(not holder.is_alive, NO_OVERLAP, "%s took the lock of %s", run.name, holder.name)

    def resources_deleted(self, run):
        is_allowed = self.api.specs[run.stack_uid, run.generation].get("allowEmpty")
        require(run.kind == "destroy" or is_allowed, ASKED_FOR, "%s emptied the stack", run.name)

    def stack_removed(self, stack):
        self.world.clock.say("%s is gone", stack.key.name)
        own = [run for run in self.runs.values() if run.stack_uid == stack.uid]
        for run in own:
            require(run.name in self.recorded, RECORDED_ONCE, "%s was never recorded", run.name)
        changing = [run for run in own if run.kind != "preview"]
        if changing and _wants_destroy(self.api.spec_of(stack)) and not self.api.crd_is_deleted:
            last = changing[-1]
            is_destroyed = last.kind == "destroy" and last.report.state is RunState.SUCCEEDED
            require(is_destroyed, FINALIZER_LAST, "%s went after %s", stack.key.name, last.name)

    def pod_created(self, pod):
        is_within = (
            sum(not each.ending for each in self.api.pods.values()) <= self.world.max_workspaces
        )
        require(is_within, PODS_BOUNDED, "%s is one too many", pod.uid)

    def status_written(self, before, stack):
        self.status_writes += 1
        _check_conditions(stack)
        status = stack.status
        if status.history is not before.status.history:
            self._check_record(before.status, status)
        if status.identity is not before.status.identity and not status.identity.preview_only:
            for other in self.api.stacks.values():
                theirs = other.status.identity
                if other.uid != stack.uid and theirs and not theirs.preview_only:
                    is_shared = theirs.stack == status.identity.stack
                    require(not is_shared, ONE_OWNER, "both own %s", theirs.stack)

    def _check_record(self, before, status):
        past, earlier = status.history[0], status.history[1:]
        require(earlier == (before.history or ())[:9], RECORDED_ONCE, "the history was rewritten")
        require(past.name not in self.recorded, RECORDED_ONCE, "%s is recorded again", past.name)
        self.recorded.add(past.name)
        run = self.runs.get(past.name)
        if past.state == "succeeded":
            is_true = run and run.report.state is RunState.SUCCEEDED
            require(is_true, RECORDED_ONCE, "%s is wrongly recorded as a success", past.name)
        elif run:
            is_over = run.is_orphan or not run.is_alive
            require(is_over, RECORDED_ONCE, "%s is recorded as failed, but runs on", past.name)

    def _was_uninstalled(self, stack):
        return stack.uid in self.world.deleted_with_crd

    def unsettled(self):
        """Return the Violation that it would be if nothing more happened, or None."""
        if unrecorded := self.runs.keys() - self.recorded:
            return Violation(RECORDED_ONCE, f"{min(unrecorded)} is never recorded")
        for stack in self.api.stacks.values():
            if not self._is_settled(stack):
                message = stack.status.conditions and stack.status.conditions[-1].message
                return Violation(SETTLES, f"{stack.key.name} stays at {message!r}")
        return None

    def _is_settled(self, stack):
        status, spec = stack.status, self.api.spec_of(stack)
        observed = (status.observed_generation, status.observed_reconcile_request or "")
        if observed != (stack.generation, stack.request) or status.current_update:
            return False
        program, last = self.api.programs.get(PROGRAM), status.last_update
        others = [self.api.stacks.get(key) for key in stack.prerequisites]
        match status.conditions[-1].reason:
            case Reason.PROCESSING_COMPLETED:
                return not stack.deleted_at and self._tried_latest(stack) and self._is_live(stack)
            case Reason.SUSPENDED:
                return spec.get("suspend")
            case Reason.SPEC_INVALID:
                return spec.get("misspelt")
            case Reason.SOURCE_UNAVAILABLE:
                return program is None
            case Reason.PREREQUISITE_CYCLE:
                return self._is_in_cycle(stack)
            case Reason.PREREQUISITE_NOT_SATISFIED:
                return not all(self._meets(other, spec) for other in others)
            case Reason.STACK_PROCESSING:  # A destroy waits for that of a Stack that needs it.
                dependents = (s for s in self.api.stacks.values() if stack.key in s.prerequisites)
                return stack.deleted_at and any(other.deleted_at for other in dependents)
            case Reason.IDENTITY_CONFLICT if not self._has_had_rival(stack):
                return False
            case Reason.PERMISSION_DENIED:  # Every refusal ends.
                return False
            case Reason.IDENTITY_CHANGED | Reason.EMPTY_PROGRAM:
                return self._tried_latest(stack)
        will_retry = last and last.next_attempt_time and self.world.manager.has_timer_for(stack.key)
        return status.conditions[-1].type == STALLED and will_retry and self._tried_latest(stack)

    def _is_in_cycle(self, stack):
        reached, stacks = set(stack.prerequisites), self.api.stacks
        for _ in stacks:
            reached |= {
                key for near in reached & stacks.keys() for key in stacks[near].prerequisites
            }
        return stack.key in reached

    def _has_had_rival(self, stack):
        name, specs = self.api.spec_of(stack)["stack"], self.api.specs.items()
        return any(uid != stack.uid and spec["stack"] == name for (uid, _), spec in specs)

    def _tried_latest(self, stack):
        last, program = stack.status.last_update, self.api.programs.get(PROGRAM)
        if (last.generation, last.reconcile_request or "") != (stack.generation, stack.request):
            return False
        needs_no_source = last.type == "destroy" and not last.last_attempted_commit
        return needs_no_source or (program and program.revision == last.last_attempted_commit)

    def _is_live(self, stack):
        """Tell whether the backend really has what the Ready Stack says that it deployed."""
        spec, revision = self.api.spec_of(stack), stack.status.last_update.last_attempted_commit
        wanted = None if revision.endswith("empty") else revision
        return spec.get("preview") or self.world.node.backend[spec["stack"]].deployed == wanted

    def _meets(self, prerequisite, spec):
        ready = prerequisite and prerequisite.status.condition(READY)
        if not ready or ready.status != "True" or prerequisite.deleted_at:
            return False
        return spec.get("preview") or not self.api.spec_of(prerequisite).get("preview")


def _wants_destroy(spec):
    return spec.get("destroyOnFinalize") and not spec.get("preview")


_CAUSES = {"NotReadyInProgress": [RECONCILING], "NotReadyStalled": [STALLED]}


def _check_conditions(stack):
    status = stack.status
    ready, *causes = status.conditions
    is_ready = ready.status == "True"
    agree = (
        ready.type == READY
        and is_ready == (ready.reason == "ProcessingCompleted")
        and [cause.type for cause in causes] == _CAUSES.get(ready.reason, [])
        and ready.observed_generation == status.observed_generation == stack.generation
        and not (is_ready and (status.current_update or status.last_update.state != "succeeded"))
    )
    for cause in causes:
        agree &= (cause.status, cause.message) == ("True", ready.message)
        agree &= REASONS[cause.reason].condition == cause.type
    require(agree, CONDITIONS_AGREE, "%s", status.conditions)
