"""Plays one history: its moves, and then the time after the faults have stopped."""

import math
from dataclasses import replace
from itertools import chain

from kube.objects import epoch_of
from tests.simulation import moves
from tests.simulation.admission import SignaturePolicy
from tests.simulation.api_server import ModelApiServer, key_of
from tests.simulation.backend import ModelPulumi
from tests.simulation.edges import connected_to
from tests.simulation.faults import RECORD_REQUEST, NetworkFaults
from tests.simulation.git_host import ModelGitHost
from tests.simulation.input_checks import resync_time_of
from tests.simulation.invariants import (
    NO_HOT_LOOP,
    POLL_STARTS_NOTHING,
    PREVIEW_CHANGES_NOTHING,
    QUIET,
    SETTLES,
)
from tests.simulation.judge import Judge
from tests.simulation.manager import IDLE_SECONDS, ManagerProcess
from tests.simulation.moments import MOMENTS_IN_A_STATUS, MOMENTS_OF_PREVIEWS, READY, RUN_START
from tests.simulation.node import ModelNode, is_starting_or_stopping
from tests.simulation.people import People
from tests.simulation.previews import PreviewLedger, Proposal
from tests.simulation.scheduler import Scheduler
from tests.simulation.settling import Settling
from tests.simulation.situations import Situation
from tests.simulation.sources import CloudSecret, ProjectSources
from tests.simulation.stacks import StackLedger
from tests.simulation.timetable import ClusterFreezes, boundaries_after
from tests.simulation.violation import Violation, require

_STEPS_TO_SETTLE = 12_500
_LONGEST_SETTLING_SECONDS = 3600
"""This holds if there are previews. After a day they are deleted, which would hide their faults."""
_STEPS_WITHOUT_PAUSE = 1000
_TAKEOVER_SECONDS = 1
_LISTING_SECONDS = 1
"""A pass that has to wait for a new manager's first lists is repeated within this time."""
_LONGEST_WAIT_FOR_A_RUN_SECONDS = 10
_LONGEST_WAIT_IN_A_STORY_SECONDS = 80
"""This leaves time for a poll of git."""
_LONGEST_WAIT_FOR_PREVIEWS_SECONDS = 20
_PREVIEW_SECONDS = 6
"""A preview that need not wait has its result within this time."""
_BLOCKED_RECHECK_SECONDS = 3
_OPENINGS_AWAITED = 2
_EARLY_POLL_SECONDS = 2
_POLL_SECONDS = 4
"""A requested poll, and all that it starts, begins within this time."""
_LONGEST_SILENCE_SECONDS = 2 * IDLE_SECONDS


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
        self.previews = PreviewLedger(self)
        self.people = People(self)
        self.policy = SignaturePolicy()
        self.freezes = ClusterFreezes(self)
        self.situations = set()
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
                self._poll_in_vain()
                self._preview_in_vain()
                self._stay_quiet()
                self._pass_openings()
                self.judge.records.check_bounds()
                self.judge.preview_records.check_bounds()
                self.judge.records.check_swept(self._faults_ended_at())
                self.judge.rejections.check_all_are_told()
                self.judge.diffs.check_none_is_left()
            finally:
                self.manager.kill()

    def note(self, situation, when=True):
        if when:
            self.situations.add(situation)

    def has_had_fault_since(self, time):
        return time < max(self._faults_ended_at(), self.git_host.down_until)

    def has_lagged_since(self, resource, time):
        return time <= self.faults.lag_until[resource.plural] + _LISTING_SECONDS

    def let_pass(self, seconds):
        end = self.clock.now + seconds
        self.clock.wake_after(seconds)
        while self.clock.now < end:
            self._step()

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
        if move.moment in MOMENTS_OF_PREVIEWS:
            self._run_until_previews(move)
        elif move.moment_of and move.moment:
            self._run_until_story_goes_on(move)
        elif move.moment in MOMENTS_IN_A_STATUS:
            self._run_until_status(MOMENTS_IN_A_STATUS[move.moment])
        elif move.moment:
            self._run_until(move.moment)
        for _ in range(move.after_steps):
            self._step()
        self.judge.previews.check_none_lingers()
        if move.verb != "wait":
            self.clock.say(">>> %s", move)
            moves.make(self, move)
            self.clock.idle_at_step = self.clock.steps

    def _run_until_story_goes_on(self, move):
        """Take steps until the move's Stack has answered all that came before, and is there."""
        if move.moment not in MOMENTS_IN_A_STATUS:
            self._run_until(move.moment, _LONGEST_WAIT_IN_A_STORY_SECONDS)
            return
        give_up_at = self.clock.now + _LONGEST_WAIT_IN_A_STORY_SECONDS
        settling = Settling(self)
        while self.clock.has_work_before(give_up_at):
            stack = self.stacks.by_key.get(key_of(move.moment_of))
            has_come = stack and MOMENTS_IN_A_STATUS[move.moment](stack.status)
            if has_come and (move.moment != READY or settling.is_settled(stack)):
                return
            self._step()

    def _run_until_previews(self, move):
        has_come = MOMENTS_OF_PREVIEWS[move.moment]
        give_up_at = self.clock.now + _LONGEST_WAIT_FOR_PREVIEWS_SECONDS
        while self.clock.has_work_before(give_up_at):
            stack = self.stacks.by_key.get(key_of(move.moment_of))
            if stack is None or has_come(self, stack):
                return
            self._step()

    def _run_until(self, moment, longest_wait=_LONGEST_WAIT_FOR_A_RUN_SECONDS):
        """Take steps until a run is going on, or has just ended. Give up if none comes soon."""
        runs = self.judge.runs.values()
        give_up_at = self.clock.now + longest_wait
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
        give_up_at = clock.now + _LONGEST_SETTLING_SECONDS if self.previews.all() else math.inf
        while clock.ready or self._is_disturbed() or unsettled():
            if not self._step() or clock.steps > last_step or clock.now > give_up_at:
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
            or any(run.is_alive for run in self.judge.previews.runs.values())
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

    def _faults_ended_at(self):
        faults = self.faults
        return max(self._manager_has_listed_at, faults.retries_end_at, *faults.lag_until.values())

    def _pass_openings(self):
        """Let the Stacks settle again after the next times at which a window opens or closes."""
        for _ in range(_OPENINGS_AWAITED):
            wait = self._next_boundary() - self.clock.now
            if wait > _LONGEST_SILENCE_SECONDS:
                return
            self.let_pass(wait + 1)
            self._settle()
            self._stay_quiet()

    def _next_boundary(self):
        """Return when a window next begins or ends. The controller may be a moment behind."""
        windows = chain.from_iterable(map(self.judge.windows.windows_now, self.stacks.all()))
        return min(boundaries_after(list(windows), self.clock.now - 1), default=math.inf)

    def _poll_in_vain(self):
        """Ask each settled Stack to poll, unless something else is due before the answer."""
        if not self.history.uses_git or self._quiet_until() < self.clock.now + _POLL_SECONDS:
            return
        started = (len(self.judge.runs), self.judge.pods_created)
        for stack in list(self.stacks.all()):
            self.people.request_poll(stack)
        self.let_pass(_POLL_SECONDS)
        is_idle = started == (len(self.judge.runs), self.judge.pods_created)
        require(is_idle, POLL_STARTS_NOTHING, "one has started")
        answers = [stack.status.last_handled_reconcile_at for stack in self.stacks.all()]
        self.note(Situation.POLL_FINDS_NOTHING, when=any(answers))
        self._settle()

    def _preview_in_vain(self):
        """Preview a settled Stack, unless something else is due before the result."""
        allowing = [stack for stack in self.stacks.all() if "pullRequests" in stack.spec]
        if not allowing or self._quiet_until() < self.clock.now + _PREVIEW_SECONDS:
            return
        before = self._stacks_and_backend()
        runs_before = len(self.judge.previews.runs)
        self.previews.create(allowing[0], Proposal("99-works", has_pull_request=False))
        self.let_pass(_PREVIEW_SECONDS)
        require(self._stacks_and_backend() == before, PREVIEW_CHANGES_NOTHING, "one has changed")
        has_planned = len(self.judge.previews.runs) > runs_before
        self.note(Situation.PREVIEW_OF_SETTLED_STACK, when=has_planned)
        self._settle()

    def _stacks_and_backend(self):
        backend = {name: replace(state) for name, state in self.pulumi.stacks.items()}
        return [stack.obj for stack in self.stacks.all()], backend

    def _stay_quiet(self):
        """Wake every Stack once more, and let time pass until a retry, a resync or a window."""
        self.clock.say("every Stack has settled")
        end = self._quiet_until()
        for stack in list(self.stacks.all()):
            self.stacks.touch(stack)
        writes = self.judge.status_writes
        while self.clock.has_work_before(end):
            self._step()
            require(self.judge.status_writes == writes, QUIET, "a status was written")

    def _quiet_until(self):
        now = self.clock.now
        end = min(now + _LONGEST_SILENCE_SECONDS, self._next_boundary())
        for stack in self.stacks.all():
            last = stack.status.last_update
            if last and last.next_attempt_time and not _is_deferred(stack, now):
                end = min(end, epoch_of(last.next_attempt_time))
            if now < resync_time_of(stack):
                end = min(end, resync_time_of(stack))
        return end - 1  # A pass takes a few steps, so stop a little before the retry.


def _is_deferred(stack, now):
    """Tell whether a rejection or a window holds back a retry that is due already."""
    is_due = epoch_of(stack.status.last_update.next_attempt_time) <= now
    return is_due and stack.status.state in ("Rejected", "AwaitingWindow")


def _is_blocked(stack):
    """Tell whether a destroy is blocked. It learns of other Stacks only when it looks again."""
    has_doubt = stack.status.destroy_blocked_by or stack.status.cascade == "Unknown"
    return has_doubt and not stack.annotations.destroy_anyway
