"""Plays one history: its moves, and then the time after the faults have stopped."""

from kube.objects import epoch_of
from tests.simulation import moves
from tests.simulation.api_server import ModelApiServer
from tests.simulation.backend import ModelPulumi
from tests.simulation.edges import connected_to
from tests.simulation.faults import RECORD_REQUEST, NetworkFaults
from tests.simulation.git_host import ModelGitHost
from tests.simulation.history import PLAN_WAITS, READY, ROUND, RUN_START, STALL
from tests.simulation.invariants import NO_HOT_LOOP, QUIET, SETTLES
from tests.simulation.judge import Judge
from tests.simulation.manager import IDLE_SECONDS, ManagerProcess
from tests.simulation.node import ModelNode, is_starting_or_stopping
from tests.simulation.people import People
from tests.simulation.scheduler import Scheduler
from tests.simulation.settling import Settling
from tests.simulation.sources import CloudSecret, ProjectSources
from tests.simulation.stacks import StackLedger
from tests.simulation.violation import Violation, require

_STEPS_TO_SETTLE = 12_500
_STEPS_WITHOUT_PAUSE = 1000
_TAKEOVER_SECONDS = 1
_LISTING_SECONDS = 1
"""A pass that has to wait for a new manager's first lists is repeated within this time."""
_LONGEST_WAIT_FOR_A_RUN_SECONDS = 10
_BLOCKED_RECHECK_SECONDS = 3
_EARLY_POLL_SECONDS = 2
_LONGEST_SILENCE_SECONDS = 2 * IDLE_SECONDS
_MOMENTS_IN_A_STATUS = {
    PLAN_WAITS: lambda status: status.state == "AwaitingApproval",
    READY: lambda status: status.state == "Ready",
    ROUND: lambda status: status.rounds,
    STALL: lambda status: status.state == "Stalled",
}


class World:
    def __init__(self, history, trace=None):
        self.history = history
        self.clock = Scheduler(trace)
        self.faults = NetworkFaults(self.clock)
        self.api = ModelApiServer(self.clock)
        self.stacks = StackLedger(self)
        self.secret = CloudSecret(self.api, is_labelled=history.is_connected)
        self.git_host = ModelGitHost(self)
        self.sources = ProjectSources(self)
        self.pulumi = ModelPulumi(self)
        self.node = ModelNode(self)
        self.people = People(self)
        self.judge = Judge(self)
        self.shares_sources = True
        self.manager = None
        self._manager_has_listed_at = 0
        if not history.keeps_records:
            self.faults.forbid_for_good(RECORD_REQUEST)

    def play(self):
        with connected_to(self):
            self._start_manager()
            try:
                for move in self.history.moves:
                    self._play_move(move)
                self.clock.random.seed(self.history.seed)
                self._settle()
                self._stay_quiet()
                self.judge.records.check_bounds()
                self.judge.diffs.check_none_is_left()
            finally:
                self.manager.kill()

    def restart_manager(self, shares_sources):
        """Kill the manager, if one is running. Another takes over a moment later."""
        if not self.manager.loop.is_closed():
            self.manager.kill()
            self.shares_sources = shares_sources
            self.faults.count += 1
            self.clock.later(_TAKEOVER_SECONDS, self._start_manager)

    def _start_manager(self):
        self.clock.say("a new manager leads")
        self.judge.polls.allow_poll()
        self.manager = ManagerProcess(self)
        self._manager_has_listed_at = self.clock.now + _LISTING_SECONDS

    def _play_move(self, move):
        if move.moment or move.after_steps:
            self.clock.random.seed(move.order_seed)
        if move.moment in _MOMENTS_IN_A_STATUS:
            self._run_until_status(_MOMENTS_IN_A_STATUS[move.moment])
        elif move.moment:
            self._run_until(move.moment)
        for _ in range(move.after_steps):
            self._step()
        if move.verb != "wait":
            self.clock.say(">>> %s", move)
            moves.make(self, move)
            self.clock.idle_at_step = self.clock.steps

    def _run_until(self, moment):
        """Take steps until a run is going on, or has just ended. Give up if none comes soon."""
        runs = self.judge.runs.values()
        give_up_at = self.clock.now + _LONGEST_WAIT_FOR_A_RUN_SECONDS
        run = None
        while True:
            run = run or next((each for each in runs if each.is_alive), None)
            has_come = run and (moment == RUN_START or not run.is_alive)
            if has_come or not self.clock.has_work_before(give_up_at):
                return
            self._step()

    def _run_until_status(self, has_come):
        """Take steps until the status of a Stack shows the moment. Give up if none does soon."""
        give_up_at = self.clock.now + _LONGEST_WAIT_FOR_A_RUN_SECONDS
        while self.clock.has_work_before(give_up_at):
            if any(has_come(stack.status) for stack in self.stacks.all()):
                return
            self._step()

    def _step(self):
        clock = self.clock
        if clock.steps - clock.idle_at_step >= _STEPS_WITHOUT_PAUSE:
            raise Violation(NO_HOT_LOOP, f"it has not paused for {_STEPS_WITHOUT_PAUSE} steps")
        return clock.step()

    def _settle(self):
        clock = self.clock
        last_step = clock.steps + _STEPS_TO_SETTLE
        unsettled = Settling(self).violation
        while clock.ready or self._is_disturbed() or unsettled():
            if not self._step() or clock.steps > last_step:
                raise unsettled() or Violation(SETTLES, "the faults' effects never end")

    def _is_disturbed(self):
        """Tell whether a fault still has effects to come that the Stacks' status cannot show."""
        calm_at = self._calm_at()
        if self.clock.now < calm_at:
            if not self.clock.has_work_before(calm_at):
                self.clock.wake_after(calm_at - self.clock.now)
            return True
        return (
            self.manager.loop.is_closed()
            or self.manager.is_behind()
            or self.people.reading
            or any(run.is_alive for run in self.judge.runs.values())
            or any(map(is_starting_or_stopping, self.node.pods.values()))
            or any(stack.status.hold for stack in self.stacks.all())
        )

    def _calm_at(self):
        """Return the time by which the manager has noticed all that no watch tells it."""
        times = [self._manager_has_listed_at, self.faults.retries_end_at, self.git_host.polled_by]
        if self.history.uses_git:  # A Stack may look settled before the poll that its edit causes.
            times.append(self.stacks.edited_at + _EARLY_POLL_SECONDS)
        for stack in self.stacks.all():
            times.append(stack.annotations.hold_until)
            if _is_blocked(stack):
                times.append(self.stacks.changed_at + _BLOCKED_RECHECK_SECONDS)
        return max(times)

    def _stay_quiet(self):
        """Wake every Stack once more, and let time pass until a stalled one is due for a retry."""
        clock = self.clock
        clock.say("every Stack has settled")
        end = clock.now + _LONGEST_SILENCE_SECONDS
        for stack in list(self.stacks.all()):
            self.stacks.touch(stack)
            last = stack.status.last_update
            if last and last.next_attempt_time:
                end = min(end, epoch_of(last.next_attempt_time))
        end -= 1  # A pass takes a few steps, so stop a little before the retry.
        writes = self.judge.status_writes
        while clock.has_work_before(end):
            self._step()
            require(self.judge.status_writes == writes, QUIET, "a status was written")


def _is_blocked(stack):
    """Tell whether a destroy is blocked. It learns of other Stacks only when it looks again."""
    has_doubt = stack.status.destroy_blocked_by or stack.status.cascade == "Unknown"
    return has_doubt and not stack.annotations.destroy_anyway
