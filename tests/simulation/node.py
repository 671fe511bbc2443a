"""A model of the node, of the agents in its pods, and of Pulumi with its backend."""

from dataclasses import dataclass, field, replace

from agent.ownership import Owner
from agent.project.omissions import Omission
from agent.redaction import MASK
from controllers.api.reasons import Reason
from controllers.api.stack import ProjectInfo
from controllers.api.workspace_pods import FETCHES, FINGERPRINT, STAMP
from controllers.stack.model.pod import Pod
from controllers.stack.model.results import (
    AgentBusy,
    Answer,
    Failure,
    PathsHashed,
    ProjectLoaded,
    RunDetails,
    RunReport,
    RunState,
    StackSelected,
    ValuesChecked,
)
from controllers.stack.model.source import Source
from controllers.stack.pod.images import PULUMI_IMAGE
from controllers.stack.run.requests import select_request, start_request
from kube.errors import Conflict
from kube.objects import ObjectKey
from tests.simulation.api_server import files_of
from tests.simulation.invariants import DESTRUCTIVE, HAS_RUNTIME, STAND_IN
from tests.simulation.violation import require

PROJECT = ProjectInfo("app", "yaml")
HANG_SECONDS = 60

_IN_TYPESCRIPT = ("4-", "7-")
"""Revisions that start like this need another image than flumi's own."""
_REPLACING = ("2-", "3-", "5-", "8-")
_CONNECTION_LOST = Failure(Reason.UPDATE_FAILED, "the connection was lost")


@dataclass
class PulumiStack:
    deployed: str | None = None
    """The revision whose resources exist, if any do."""
    lock: "Run | None" = None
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
        return (
            ("replace" if revision.startswith(_REPLACING) else "update")
            if self.deployed
            else "create"
        )


@dataclass(eq=False)
class Run:
    name: str
    kind: str
    stack_uid: str
    generation: int
    wish: tuple
    target: str
    revision: str
    holder: str
    report: RunReport
    owner: Owner
    step: str | None
    state_before: str | None
    refreshes: bool
    secret_version: int
    given: dict
    """The value of each output that it got from another Stack, and whether that was secret."""
    plan_id: str = ""
    is_alive: bool = True
    is_orphan: bool = False
    """Its pod was deleted by force, so no manager can know that the run goes on."""
    process: object = None
    waiting: list = field(default_factory=list)

    @property
    def writes(self):
        return not self.kind.startswith("preview")

    @property
    def outputs(self):
        """They depend on the inputs, so a change passes along a chain. `token` is secret."""
        number, given = int(self.revision.partition("-")[0]), sorted(self.given.values())
        token = f"token {self.secret_version} {self.generation} {given}"
        return {"id": f"id {number // 2} {given}", "token": token, "unused": self.name}

    @property
    def change(self):
        """What a person agrees to. A destroy is the same change whatever source it has."""
        revision = None if self.kind.endswith("destroy") else self.revision
        return self.wish, revision, self.state_before, self.step


class Agent:
    def __init__(self, world, pod, has_environment, image):
        self.world = world
        self.uid = pod.uid
        self.is_reachable = False
        self.revision = self.selected = self.current = None
        self.runs = {}
        # A kubelet freezes the environment, and here it updates a volume only for a new stamp.
        self.secret_in_environment = self.secret_in_volume = world.api.secret_version
        self.outputs_in_volume = dict(world.api.outputs_secrets)
        self.secret_in_use = self.inspected = self.given = None
        self.has_environment = has_environment
        self.has_node = image.startswith(PULUMI_IMAGE)

    def check_values(self):
        if not self.is_reachable:
            return Answer.NO_REPLY
        is_stale = self.has_environment and self.secret_in_environment != self.secret_in_volume
        return ValuesChecked(("secrets/cloud/token",) if is_stale else ())

    def is_busy(self):
        return self.current is not None and self.current.is_alive

    def load(self, request):
        if not self.is_reachable:
            return _CONNECTION_LOST
        if self.is_busy():
            return AgentBusy("the workspace is busy")
        self.selected = None
        if self.world.node.next_load_fails:
            self.world.load_failed()
            return Failure(Reason.UPDATE_FAILED, "the download failed")
        self.revision = request.source.revision if isinstance(request.source, Source) else STAND_IN
        loaded = ProjectLoaded(
            PROJECT, "s3://state", "digest", False, self.revision.endswith("empty")
        )
        if self.revision.endswith("incomplete"):
            loaded = replace(loaded, omissions=(Omission("lib", "is a submodule", True),))
        if request.spec.paths is not None:
            loaded = replace(loaded, paths=PathsHashed(files_of(self.revision)))
        if self.revision.startswith(_IN_TYPESCRIPT):
            return replace(loaded, toolchain="nodejs", lacks_programs=not self.has_node)
        return replace(loaded, toolchain="yaml")

    def select(self, action):
        if not isinstance(loaded := self.load(action.request), ProjectLoaded):
            return loaded
        require(not loaded.lacks_programs, HAS_RUNTIME, "%s installs %s", self.uid, self.revision)
        name, backend = action.request.spec.stack, self.world.node.backend
        if name not in backend and not action.create:
            return Failure(Reason.STACK_NOT_FOUND, f"no stack named {name}")
        self.selected, state = name, backend.setdefault(name, PulumiStack())
        self.inspected = name
        self.secret_in_use = (
            self.secret_in_environment if self.has_environment else self.secret_in_volume
        )
        self.given = dict(self._outputs_in(action)) if action.request.spec.config_from else {}
        return StackSelected(
            1 if state.deployed else 0,
            state.owner,
            pending_operations=("urn, interrupted while creating",) * state.pending_creates,
            pending_creates=state.pending_creates,
        )

    def _outputs_in(self, action):
        for item in select_request(action).config:
            if (use := action.request.spec.config_from.get(item.key)) and item.value_from.path:
                mounted = self.outputs_in_volume.get(use.stack, {})
                yield item.key, (mounted.get(use.output, b"").decode(), item.secret)
            elif use:
                yield item.key, (item.value.string_value, item.secret)

    def start(self, stack, action):
        if not self.is_reachable:
            return Answer.NO_REPLY
        if self.is_busy() or not self.selected:
            return Failure(Reason.UPDATE_FAILED, "the agent refused the run")
        request, state = start_request(action), self.world.node.backend[self.selected]
        name, kind = request.id, request.WhichOneof("operation")
        refreshes = getattr(getattr(request, kind), "refresh", False)
        step = state.step_for(kind, self.revision, refreshes)
        holder = f"{self.uid} (pid 7)"  # Process ids recur in a pod.
        report = RunReport(name, RunState.RUNNING, holder)
        run = Run(
            name,
            kind,
            stack.uid,
            stack.generation,
            self.world.api.wish_at(stack.uid, stack.generation),
            self.selected,
            self.revision,
            holder,
            report,
            action.owner,
            step,
            state.deployed,
            refreshes,
            self.secret_in_use,
            self.given,
        )
        if request.plan_salt:
            run.plan_id = f"{request.plan_salt[:8]}/{state.deployed}/{step}"
        self.inspected = None
        self.world.judge.run_started(run, stack.key)
        self.current = self.runs[name] = run
        if request.plan_id not in ("", run.plan_id):
            self._end(run, RunState.FAILED, Failure(Reason.UPDATE_FAILED, "the plan has changed"))
            return run.report
        if kind != "preview" and state.lock:
            if state.lock.holder not in action.dead_lock_holders.splitlines():
                self._end(run, RunState.FAILED, Failure(Reason.UPDATE_CONFLICT, "it is locked"))
                return run.report
            self.world.judge.lock_removed(state.lock, run)
        if run.writes:
            self.world.judge.change_begun(run, stack.key)
        if kind != "preview":
            state.lock = run
        run.process = self.world.clock.start(self._pulumi(run, state))
        return report

    def report_of(self, name):
        if not self.is_reachable:
            return Answer.NO_REPLY
        return self.runs[name].report if name in self.runs else Answer.NO_SUCH_RUN

    def wait_for(self, name):
        if self.is_reachable and name in self.runs and (run := self.runs[name]).is_alive:
            yield run.waiting
            return Answer.NO_REPLY if run.report.state is RunState.RUNNING else run.report
        return self.report_of(name)

    def interrupt(self):
        if self.is_busy():
            self.current.process.close()
            self._end(self.current, RunState.CANCELLED)

    def kill_pulumi(self):
        if self.is_busy():
            self._kill_process()
            failure = Failure(Reason.UPDATE_FAILED, "killed by signal 9")
            self._end(self.current, RunState.FAILED, failure, was_killed=True)

    def die(self):
        """Return the holder of the lock that this leaves behind."""
        self.is_reachable = False
        if not self.is_busy():
            return ""
        self._kill_process()
        self.current.is_alive = False
        self.world.clock.resume(self.current.waiting)
        return self.current.holder

    def _kill_process(self):
        run = self.current
        run.process.close()
        if run.kind == "up" and run.step in ("create", "replace"):
            self.world.node.backend[run.target].pending_creates += 1

    def _pulumi(self, run, state):
        if run.kind == "up" and not run.revision.endswith("empty"):
            state.deployed = f"a part of {run.revision}"
        yield HANG_SECONDS if run.revision.endswith("hangs") else 2
        will_fail = self.world.node.next_run_fails or run.revision.endswith("fails")
        self.world.node.next_run_fails = False
        if will_fail:
            self._end(run, RunState.FAILED, Failure(Reason.UPDATE_FAILED, "the provider refused"))
            return
        if run.writes:
            state.has_drifted &= not run.refreshes
            is_gone = run.kind == "destroy" or run.revision.endswith("empty")
            if is_gone and state.deployed:
                self.world.judge.resources_deleted(run)
            state.deployed = None if is_gone else run.revision
        self._end(run, RunState.SUCCEEDED)

    def _end(self, run, how, failure=None, was_killed=False):
        self.world.clock.say(
            "Pulumi ends %s: %s", run.name, failure.message if failure else how.name
        )
        state = self.world.node.backend[run.target]
        if state.lock is run and not was_killed:
            state.lock, state.owner = None, run.owner if run.writes else state.owner
        run.is_alive = False
        counts, destructive = {run.step: 1} if run.step else {}, run.step in DESTRUCTIVE
        run.report = replace(
            RunReport(run.name, how, run.holder, failure, was_killed, project=PROJECT),
            plan_id=run.plan_id,
            details=RunDetails(counts=counts, destructive_steps=destructive),
        )
        if run.kind == "up" and how is RunState.SUCCEEDED:
            encoded = {name: value.encode() for name, value in run.outputs.items()}
            shown = run.outputs | {"token": MASK}
            run.report = replace(run.report, status_outputs=shown, json_outputs=encoded)
        self.world.clock.resume(run.waiting)


class Node:
    def __init__(self, world):
        self.world = world
        self.agents = {}
        self.backend = {}
        self.deployed_from_afar = set()
        self.next_run_fails = self.next_pod_fails = self.next_load_fails = False

    def create(self, stack, manifest):
        api, metadata = self.world.api, manifest["metadata"]
        key, annotations = (
            ObjectKey(metadata["namespace"], metadata["name"]),
            metadata["annotations"],
        )
        if key in api.pods:
            raise Conflict
        uid, now = api.new_uid("pod"), self.world.clock.now
        hashes = annotations[FINGERPRINT], annotations[FETCHES], annotations[STAMP]
        pod = api.put("pods", Pod(key, 0, uid, stack.key, now, False, *hashes))
        image = manifest["spec"]["containers"][0]["image"]
        self.agents[uid] = Agent(self.world, pod, "envSecrets" in api.spec_of(stack), image)
        self.world.clock.start(self._start(pod))
        self.world.judge.pod_created(pod)
        if stack.uid not in {each.uid for each in api.stacks.values()}:
            self.delete(pod)  # The garbage collector does this.
        return pod

    def delete(self, pod):
        """Delete the pod gracefully. Return the pod as it is now, or None if it is gone."""
        pod = self._latest(pod)
        if pod and not pod.deleting:
            pod = self.world.api.put("pods", pod, deleting=True)
            self.world.clock.start(self._stop(pod))
        return pod

    def stamp(self, agent, stamp):
        agent.secret_in_volume = self.world.api.secret_version
        agent.outputs_in_volume = dict(self.world.api.outputs_secrets)
        for pod in [pod for pod in self.world.api.pods.values() if pod.uid == agent.uid]:
            self.world.api.put("pods", pod, stamp=stamp)

    def deploy_from_another_cluster(self, name, key):
        """Nothing guards the moment between asking the backend and taking its lock."""
        state = self.backend.setdefault(name, PulumiStack())
        if not state.lock and all(agent.inspected != name for agent in self.agents.values()):
            state.deployed, state.owner = "theirs", Owner(str(key), "far", "elsewhere")
            self.deployed_from_afar.add(name)

    def kill(self, pod):
        """End every process at once, as the kernel does when the pod is out of memory."""
        if not pod.ending:
            self._report_death(pod, "container pulumi ended with status 137 (OOMKilled)")

    def force_delete(self, pod):
        """The object goes at once, while Pulumi runs on."""
        agent = self.agents[pod.uid]
        agent.is_reachable = False
        if agent.is_busy():
            agent.current.is_orphan = True
            self.world.clock.resume(agent.current.waiting)
        self.world.api.remove("pods", pod.key)

    def _start(self, pod):
        yield 1
        if (pod := self._latest(pod)) and not pod.deleting and not pod.ending:
            if self.next_pod_fails:
                self.next_pod_fails = False
                self.world.api.put("pods", pod, ending="container fetch ended with status 1")
                return
            self.agents[pod.uid].is_reachable = True
            self.world.api.put("pods", pod, address="10.0.0.1", certificate="certificate")

    def _stop(self, pod):
        agent = self.agents[pod.uid]
        agent.is_reachable = False
        yield 0.5
        agent.interrupt()
        yield
        if (latest := self._latest(pod)) and not latest.ending:
            self._report_death(latest, "container pulumi ended with status 0 (Completed)")
        yield
        if self._latest(pod):
            self.world.api.remove("pods", pod.key)

    def _report_death(self, pod, ending):
        holder = self.agents[pod.uid].die()
        changes = {"address": "", "ending": ending, "agent_is_dead": True, "lock_holder": holder}
        self.world.api.put("pods", pod, **changes)

    def _latest(self, pod):
        latest = self.world.api.pods.get(pod.key)
        return latest if latest and latest.uid == pod.uid else None
