"""A model of Pulumi and its backend. Each Pulumi stack has one resource."""

from dataclasses import dataclass, field

from agent import errors
from agent.ownership import Owner
from tests.simulation.revisions import replaces_resource

DESTRUCTIVE = ("replace", "delete")

_PID = 7
"""Every run has this process id, since ids recur in a pod."""
_RUN_SECONDS = 2
_HANG_SECONDS = 60


@dataclass
class BackendStack:
    deployed: str | None = None
    """The revision whose resources exist, if any do."""
    lock: "PulumiRun | None" = None
    owner: Owner | None = None
    """The mark in the newest update of the history. A run that is killed leaves none."""
    has_drifted: bool = False
    pending_creates: int = 0
    """How many creates the state lists as unfinished. Pulumi never forgets one by itself."""

    def step_for(self, operation, revision, refreshes):
        """Return what the operation would do to the one resource, or None."""
        if operation == "preview_refresh":
            return "update" if self.deployed and self.has_drifted else None
        if operation.endswith("destroy") or revision.endswith("empty"):
            return "delete" if self.deployed else None
        if self.deployed == revision:
            return "update" if refreshes and self.has_drifted else None
        if not self.deployed:
            return "create"
        return "replace" if replaces_resource(revision) else "update"


@dataclass(eq=False, kw_only=True)
class PulumiRun:
    name: str
    kind: str
    stack_uid: str
    generation: int
    wish: tuple
    target: str
    revision: str
    host: str
    owner: Owner
    step: str | None
    state_before: str | None
    refreshes: bool
    secret_value: int
    given: dict
    """The value of each output that it got from another Stack, and whether that was secret."""
    plan_id: str = ""
    is_alive: bool = True
    is_orphan: bool = False
    """Its pod was deleted by force, so no manager can know that the run goes on."""
    has_succeeded: bool = False
    error: errors.AgentError | None = None
    next_step: object = None
    waiters: list = field(default_factory=list)
    """These functions are called when the run ends, or when its agent is lost."""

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
    def change(self):
        """What a person agrees to. A destroy is the same change whatever source it has."""
        revision = None if self.kind.endswith("destroy") else self.revision
        return self.wish, revision, self.state_before, self.step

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

    def start(self, run, plan_id, dead_holders):
        state = self.stacks[run.target]
        takes_lock = run.kind != "preview"
        if plan_id not in ("", run.plan_id):
            self._end(run, errors.PlanChanged("the plan has changed"))
            return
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
        if run.kind == "up" and run.step in ("create", "replace"):
            self.stacks[run.target].pending_creates += 1

    def deploy_from_another_cluster(self, name, key):
        """Deploy, unless a run is between asking the backend and taking its lock.

        Nothing guards that moment.
        """
        state = self.stacks.setdefault(name, BackendStack())
        agents = self._world.node.agents.values()
        if not state.lock and all(agent.inspected != name for agent in agents):
            state.deployed = "theirs"
            state.owner = Owner(str(key), "far", "elsewhere")
            self.deployed_from_afar.add(name)

    def _begin(self, run):
        if run.kind == "up" and not run.revision.endswith("empty"):
            self.stacks[run.target].deployed = f"a part of {run.revision}"
        seconds = _HANG_SECONDS if run.revision.endswith("hangs") else _RUN_SECONDS
        run.next_step = self._clock.later(seconds, self._finish, run)

    def _finish(self, run):
        state = self.stacks[run.target]
        will_fail = self.next_run_fails or run.revision.endswith("fails")
        self.next_run_fails = False
        if will_fail:
            self._end(run, errors.PulumiFailed("the provider refused"))
            return
        if run.writes:
            if run.refreshes:
                state.has_drifted = False
            is_gone = run.kind == "destroy" or run.revision.endswith("empty")
            if is_gone and state.deployed:
                self._world.judge.resources_deleted(run)
            state.deployed = None if is_gone else run.revision
        self._end(run, None)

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
