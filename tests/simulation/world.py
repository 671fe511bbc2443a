"""Plays one history: its moves, and then the time after the faults have stopped."""

from contextlib import contextmanager
from unittest.mock import patch

from controllers.stack.rules.deletion.doubts import RECHECK_SECONDS
from controllers.stack.rules.workspace import preparation
from kube.errors import Forbidden, Unavailable
from kube.objects import epoch_of
from tests.simulation.api_server import PROGRAM, ApiServer, key_of
from tests.simulation.invariants import NO_HOT_LOOP, QUIET, SETTLES, Judge
from tests.simulation.manager import IDLE_SECONDS, Manager
from tests.simulation.node import Node
from tests.simulation.people import People
from tests.simulation.scheduler import Scheduler
from tests.simulation.violation import Violation, require

_STEPS_TO_SETTLE = 5000
_STEPS_WITHOUT_PAUSE = 400
_TAKEOVER_SECONDS = 1
_HOLD_SECONDS = 12


class World:
    def __init__(self, history, trace=None):
        self.history = history
        self.max_workspaces = history.max_workspaces
        self.clock = Scheduler(trace)
        self.api, self.node = ApiServer(self), Node(self)
        self.judge, self.people = Judge(self), People(self)
        self.lag_until = dict.fromkeys(self.api.objects, 0)
        self._refusals = {}
        self.deleted_with_crd = set()
        self._replies_until_loss = {}
        self.loses_reply_after_failed_load = False
        self.shares_sources, self.manager = True, None
        self.api.write_secret(has_label=history.watches_configs)
        self.manager = Manager(self, self.max_workspaces)

    def play(self):
        try:
            for move in self.history.moves:
                if move.after_steps:
                    self.clock.random.seed(move.order_seed)
                    for _ in range(move.after_steps):
                        self._step()
                if move.verb != "wait":
                    self.clock.say(">>> %s", move)
                    self._make(move)
                    self.clock.idle_at_step = self.clock.steps
            self.clock.random.seed(self.history.seed)
            self._settle()
            self._stay_quiet()
        finally:
            if self.manager:
                self.manager.kill()

    def notify(self, *change):
        if self.manager:
            self.manager.notify(*change)

    def send(self, request):
        """Raise if the API server refuses that kind of request at the moment."""
        error, until = self._refusals.get(request, (None, 0))
        if self.clock.now < until:
            raise error

    def load_failed(self):
        self.node.next_load_fails = False
        if self.loses_reply_after_failed_load:
            self.loses_reply_after_failed_load = False
            self._replies_until_loss["status write"] = 1

    def loses_reply(self, to):
        if (left := self._replies_until_loss.get(to)) is None:
            return False
        self._replies_until_loss[to] = left - 1
        if left == 1:
            self.clock.say("the reply to that %s is lost", to)
        return left == 1

    def _make(self, move):
        api, node = self.api, self.node
        stack = api.stacks.get(key_of(move.subject))
        pod = stack and api.pods.get(stack.pod_key)
        match move.verb:
            case "publish":
                api.publish(move.detail)
            case "create":
                api.create_stack(move.subject, move.detail)
            case "edit" if stack:
                api.edit_stack(stack, move.detail)
            case "suspend" if stack:  # This resumes a Stack that is suspended already.
                api.edit_stack(stack, {"suspend": not api.spec_of(stack).get("suspend")})
            case "request a run of" if stack:
                self.people.order(
                    stack, reconcile_request=stack.annotations.reconcile_request + "!"
                )
            case "delete" if stack:
                api.delete_stack(stack)
            case "orphan" if stack:
                api.delete_stack(stack, orphan=True)
            case "kill the manager and orphan":
                self._make(move._replace(verb="kill the manager"))
                if pod and not stack.status.current_update:
                    node.force_delete(pod)
                self._make(move._replace(verb="orphan"))
            case "rotate the Secret and publish":
                api.rotate_secret()
                api.publish(move.detail)
            case "rotate the Secret":
                api.rotate_secret()
            case "label or unlabel the Secret":
                api.write_secret(has_label=not api.labelled_secrets)
            case "publish a change to other files":
                api.publish_other_files(move.detail)
            case "rename" if stack:
                former = (str(stack.key),) if move.detail == "with the annotation" else ()
                api.create_stack(f"{move.subject}-new", api.spec_of(stack), take_over_from=former)
                api.delete_stack(stack)
            case "hand over to" if stack:
                others = tuple(str(key) for key in api.stacks if key != stack.key)
                self.people.order(stack, take_over_from=others)
            case "destroy anyway" if stack:
                self.people.order(stack, destroy_anyway=True)
            case "restore" if stack and not (stack.deleted_at or stack.status.current_update):
                api.restore_stack(stack, move.detail == "with its status")
            case "deploy from another cluster over" if stack:
                node.deploy_from_another_cluster(api.spec_of(stack)["stack"], stack.key)
            case "approve the next plan of" if stack:
                self.people.approve_next_plan(stack)
            case "tamper with and check" if stack:
                if state := node.backend.get(api.spec_of(stack)["stack"]):
                    state.has_drifted = True
                self.people.order(stack, drift_request=stack.annotations.drift_request + "!")
            case "cancel the run of" if stack and stack.status.current_update:
                self.people.cancel(stack)
            case "hold the workspace of" | "delete the source and hold the workspace of" if stack:
                if move.verb.startswith("delete") and api.programs:
                    api.remove("programs", PROGRAM)
                hold_id, until = api.new_uid("hold"), self.clock.now + _HOLD_SECONDS
                self.people.order(stack, hold_id=hold_id, hold_until=until)
            case "delete the source" if api.programs:
                api.remove("programs", PROGRAM)
            case "delete the CRD":
                api.crd_is_deleted = True
                for stack in [stack for stack in api.stacks.values() if not stack.deleted_at]:
                    self.deleted_with_crd.add(stack.uid)
                    api.delete_stack(stack)
            case "fail the next run":
                node.next_run_fails = True
            case "fail the next load":
                node.next_load_fails = True
            case "fail the next load and lose its report":
                node.next_load_fails = self.loses_reply_after_failed_load = True
            case "fail the next pod":
                node.next_pod_fails = True
            case "time out every" | "forbid every":
                error = Forbidden if move.verb == "forbid every" else Unavailable
                self._refusals[move.subject] = error, self.clock.now + move.detail
            case "lag":
                self.lag_until[move.subject] = self.clock.now + move.detail
            case "lose a reply":
                to = move.subject.removeprefix("to ").removesuffix(" number")
                self._replies_until_loss[to] = move.detail
            case "kill the manager" | "restart with or without shared sources" if self.manager:
                self.shares_sources ^= move.verb != "kill the manager"
                self.manager.kill()
                self.manager = None
                self.clock.start(self._take_over())
            case "kill the pod of" if pod:
                node.kill(pod)
            case "kill Pulumi in" if pod:
                node.agents[pod.uid].kill_pulumi()
            case "evict the pod of" if pod:
                node.delete(pod)
            case "force-delete the pod of" if pod:
                node.force_delete(pod)

    def _take_over(self):
        yield _TAKEOVER_SECONDS
        self.clock.say("a new manager leads")
        self.manager = Manager(self, self.max_workspaces)

    def _step(self):
        clock = self.clock
        is_pausing = clock.steps - clock.idle_at_step < _STEPS_WITHOUT_PAUSE
        require(is_pausing, NO_HOT_LOOP, "it has not paused for %d steps", _STEPS_WITHOUT_PAUSE)
        return clock.step()

    def _settle(self):
        clock, last_step = self.clock, self.clock.steps + _STEPS_TO_SETTLE
        while clock.runnable or self._is_disturbed() or self.judge.unsettled():
            if not self._step() or clock.steps > last_step:
                raise self.judge.unsettled() or Violation(SETTLES, "the faults' effects never end")

    def _is_disturbed(self):
        """Tell whether a fault still has effects to come that the Stacks' status cannot show."""
        return (
            not self.manager
            or self.manager.is_behind()
            or any(run.is_alive for run in self.judge.runs.values())
            or any(
                pod.deleting or not (pod.address or pod.ending) for pod in self.api.pods.values()
            )
            or self._awaits_recheck()
            or self.people.reading
            or any(
                self.clock.now < s.annotations.hold_until or s.status.hold
                for s in self.api.stacks.values()
            )
        )

    def _awaits_recheck(self):
        """A blocked destroy learns of changes to the other Stacks only when it looks again."""
        is_recent = self.clock.now < self.api.stacks_changed_at + RECHECK_SECONDS + 1
        return is_recent and any(map(_is_blocked, self.api.stacks.values()))

    def _stay_quiet(self):
        """Wake every Stack once more, and let time pass until a stalled one is due for a retry."""
        clock, lasts = self.clock, [s.status.last_update for s in self.api.stacks.values()]
        retries = [
            epoch_of(last.next_attempt_time) for last in lasts if last and last.next_attempt_time
        ]
        # A pass takes a few steps, so stop a little before the retry.
        end, writes = min([*retries, clock.now + 2 * IDLE_SECONDS]) - 1, self.judge.status_writes
        clock.say("every Stack has settled")
        self.manager.wake_all()
        while clock.now < end and (clock.runnable or (clock.next_wake_up() or end) < end):
            self._step()
            require(self.judge.status_writes == writes, QUIET, "a status was written")


@contextmanager
def remembering_pure_results():
    """These pure functions would otherwise take most of the time."""

    def remembering(function, key_of):
        results = {}

        def remembered(*arguments):
            key = key_of(*arguments)
            if key not in results:
                if len(results) > 20_000:
                    results.clear()
                results[key] = function(*arguments)
            return results[key]

        return remembered

    def pod_spec_key(stack, spec, source, _):
        of_stack = (
            stack.uid,
            stack.annotations.reconcile_request,
            stack.spec.json,
            stack.origin,
            stack.status.toolchain,
        )
        return *of_stack, spec.stack, spec.backend, source, tuple(spec.secrets_ref or ())

    with (
        patch.object(preparation, "build_pod", remembering(preparation.build_pod, pod_spec_key)),
    ):
        yield


def _is_blocked(stack):
    has_doubt = stack.status.destroy_blocked_by or stack.status.cascade == "Unknown"
    return has_doubt and not stack.annotations.destroy_anyway
