"""A model of Pulumi and its backend. `steps.py` says what a program does."""

from dataclasses import dataclass, field
from itertools import count

from agent import errors
from agent.ownership import Owner
from tests.simulation.revisions import files_of
from tests.simulation.stacks import StackSnapshot
from tests.simulation.steps import steps_of

DIFF_PREFIX = b"values of"
"""Its length is a multiple of three, so that it can be recognized in base64 too."""

_PID = 7
"""Every run has this process id, since ids recur in a pod."""
_RUN_SECONDS = 2
_HANG_SECONDS = 60


@dataclass
class BackendStack:
    deployed: str | None = None
    """The files whose resources exist, if any do."""
    resources: frozenset = frozenset()
    """The URNs of the steps that are done for those files."""
    outside_value: int = 0
    is_from_cli: bool = False
    lock: "PulumiRun | None" = None
    owner: Owner | None = None
    """The mark in the newest update of the history. A run that is killed leaves none."""
    has_drifted: bool = False
    pending_creates: int = 0
    """How many creates the state lists as unfinished. Pulumi never forgets one by itself."""

    @property
    def contents(self):
        return self.deployed, sorted(self.resources), self.outside_value


@dataclass(eq=False, kw_only=True)
class PulumiRun:
    name: str
    kind: str
    announcer: StackSnapshot
    """The Stack as it was when its status first named the run, or when a preview's run started."""
    wish: tuple
    target: str
    revision: str
    host: str
    pod_created_at: float
    owner: Owner
    state_before: tuple
    outside_value: int
    refreshes: bool
    has_policies: bool
    secret_value: int
    plain_config: str | None
    given: dict
    """The value of each output that it got from another Stack, and whether that was secret."""
    steps: list = field(default_factory=list)
    refusal: errors.OutsidePlan | None = None
    """The run ends with this after its steps, because its plan does not have the next one."""
    plan_id: str = ""
    has_changed_state: bool = False
    is_alive: bool = True
    is_orphan: bool = False
    """Its pod was deleted by force, so no manager can know that the run goes on."""
    has_succeeded: bool = False
    error: errors.AgentError | None = None
    next_step: object = None
    waiters: list = field(default_factory=list)
    """These functions are called when the run ends, or when its agent is lost."""

    @property
    def stack_uid(self):
        return self.announcer.uid

    @property
    def generation(self):
        return self.announcer.generation

    @property
    def holder(self):
        return f"{self.host} (pid {_PID})"

    @property
    def writes(self):
        return not self.kind.startswith("preview")

    @property
    def has_result(self):
        return self.has_succeeded or self.error is not None

    @property
    def outputs(self):
        """They depend on the inputs, so a change passes along a chain. `token` is secret."""
        number = int(self.revision.partition("-")[0])
        given = sorted(self.given.values())
        return {
            "id": f"id {number // 2} {given}",
            "token": f"token {self.secret_value} {self.generation} {given}",
            "unused": self.name,
        }

    @property
    def diff(self):
        return DIFF_PREFIX + f" {self.name}: {self.steps}".encode()

    def release_waiters(self):
        while self.waiters:
            self.waiters.pop()()


class ModelPulumi:
    def __init__(self, world):
        self._world = world
        self._clock = world.clock
        self.stacks = {}
        self.deployed_from_afar = set()
        self.next_run_fails = False
        self.outside_value = 0
        """Every program reads this, as it might read a StackReference. No watch shows it."""
        self._executions = count(1)

    def steps_for(self, run, is_preview):
        state = self.stacks[run.target]
        return steps_of(run, state, run.outside_value, next(self._executions), is_preview)

    def refuse(self, run, error):
        """End the run with the error after a preview, which changes nothing."""
        run.next_step = self._clock.later(_RUN_SECONDS, self._end, run, error)

    def start(self, run, dead_holders):
        state = self.stacks[run.target]
        takes_lock = run.kind != "preview"
        if takes_lock and state.lock:
            if state.lock.holder not in dead_holders:
                self._end(run, _conflict_with(state.lock))
                return
            self._world.judge.lock_removed(state.lock, run)
        if run.writes:
            self._world.judge.change_begun(run)
        if takes_lock:
            state.lock = run
        run.next_step = self._clock.soon(self._begin, run)

    def interrupt(self, run):
        run.next_step.cancel()
        self._end(run, errors.Interrupted("the run was cancelled"))

    def kill(self, run):
        """Kill the process. Its agent lives on, and reports that."""
        self.lose(run)
        self._end(run, errors.Killed("killed by signal 9"))

    def lose(self, run):
        """Kill the process together with its agent, so that the run has no result."""
        run.next_step.cancel()
        run.is_alive = False
        if run.kind == "up" and any(step.op in ("create", "replace") for step in run.steps):
            self.stacks[run.target].pending_creates += 1

    def deploy_from_another_cluster(self, name, key):
        """Deploy, unless a run is between asking the backend and taking its lock.

        Nothing guards that moment.
        """
        state = self.stacks.setdefault(name, BackendStack())
        if not self._is_in_use(name):
            state.deployed = "theirs"
            state.owner = Owner(str(key), "far", "elsewhere")
            self.deployed_from_afar.add(name)

    def deploy_with_cli(self, name):
        """Deploy without a mark, to a stack that no Stack has begun to update."""
        state = self.stacks.setdefault(name, BackendStack())
        if not (self._is_in_use(name) or name in self._world.judge.ever_claimed or state.owner):
            state.deployed = "the CLI's"
            state.is_from_cli = True

    def _is_in_use(self, name):
        agents = self._world.node.agents.values()
        return self.stacks[name].lock or any(agent.inspected == name for agent in agents)

    def _begin(self, run):
        state = self.stacks[run.target]
        if run.kind == "up" and run.steps and not run.revision.endswith("empty"):
            if state.deployed != files_of(run.revision):
                state.resources = frozenset()
            run.has_changed_state = True
            state.deployed = f"a part of {files_of(run.revision)}"
        # If each resync hung, several Stacks would never be at rest together.
        is_idle_resync = run.announcer.spec.get("continueResyncOnCommitMatch") and not run.steps
        hangs = run.revision.endswith("hangs") and not is_idle_resync
        seconds = _HANG_SECONDS if hangs else _RUN_SECONDS
        run.next_step = self._clock.later(seconds, self._finish, run)

    def _finish(self, run):
        will_fail = self.next_run_fails or run.revision.endswith("fails")
        self.next_run_fails = False
        if will_fail:
            self._end(run, errors.PulumiFailed("the provider refused"))
            return
        if run.writes:
            self._apply(run)
        self._end(run, run.refusal)

    def _apply(self, run):
        state = self.stacks[run.target]
        if run.refreshes:
            state.has_drifted = False
        if not run.steps:
            return
        run.has_changed_state = True
        if run.kind == "destroy" or run.revision.endswith("empty"):
            self._world.judge.resources_deleted(run)
            state.deployed = None
            return
        state.deployed = files_of(run.revision)
        state.resources |= {step.urn for step in run.steps}
        state.outside_value = run.outside_value

    def _end(self, run, error):
        self._clock.say("Pulumi ends %s: %s", run.name, error or "it has succeeded")
        state = self.stacks[run.target]
        if state.lock is run and not isinstance(error, errors.Killed):
            state.lock = None
            if run.writes:
                state.owner = run.owner
        run.is_alive = False
        run.error = error
        run.has_succeeded = error is None
        run.release_waiters()


def _conflict_with(run):
    lock = errors.HeldLock(user="pulumi", host=run.host, pid=_PID, time="2027-01-15T08:00:00Z")
    return errors.UpdateConflict("the stack is locked", locks=[lock], holders=[run.holder])
