"""A model of one leader. Its caches, Observer, Memory, Slots and rules are the real ones.

The loop, the work queue and the actions are modelled, with a pause wherever the real ones wait.
"""

from collections import deque
from contextlib import ExitStack
from functools import cache, partial

from controllers.api.reasons import Reason
from controllers.api.stack import FINALIZER, OwnedSecret
from controllers.stack.config_watches import ConfigWatches
from controllers.stack.memory import Memory
from controllers.stack.model import actions
from controllers.stack.model.observation import Crd, Installation, Task
from controllers.stack.model.pod_settings import PodSettings
from controllers.stack.model.results import Answer, Denied, Failure, OutputsWritten
from controllers.stack.model.source import Source, unavailable
from controllers.stack.observe import Observer
from controllers.stack.rules import decide
from controllers.stack.run.outputs import secret_digests
from controllers.stack.sources.sharing import Sharing
from controllers.stack.workspace.slots import Slots
from kube.errors import Conflict, Forbidden, KubeError, NotFound, Unavailable
from kube.objects import ObjectKey
from kube.store import Store
from tests.simulation.api_server import PROGRAM

IDLE_SECONDS = 300

_SETTINGS = PodSettings("flumi", "Never", {}, "certificate", ObjectKey("m", "m"), frozenset())


@cache
def _source_at(revision):
    return Source(f"http://flumi/{revision}", f"sha256:{revision}", revision)


class Manager:
    def __init__(self, world, max_workspaces):
        self.world, self.api, self.clock = world, world.api, world.clock
        self.caches = {kind: Store() for kind in self.api.objects}
        self.stacks, self.pods, self.programs, secrets = self.caches.values()
        self.slots = Slots(max_workspaces, self.pods.records.values(), self.wake)
        self.memory = Memory(self.slots)
        self.observer = Observer(
            self.stacks, self.pods, self._resolve, lambda _: None, self.memory, self.wake
        )
        configs = ConfigWatches(self.stacks.records, (), self.wake)
        self.installation = Installation(None, IDLE_SECONDS, configs=configs.observe())
        self._sharing = Sharing(world.shares_sources, watches_all=True)
        self._unseen = {kind: deque() for kind in self.caches}
        self._watches, self._passes, self._timers, self._background = {}, {}, {}, {}
        self._wanted, self._failures = set(), {}
        self._is_dead = False
        self._listeners = ExitStack()
        for kind, store in self.caches.items():
            store.records.update(self.api.objects[kind])
            store.position = self.api.version
        self._listeners.enter_context(self.stacks.listening(self.observer.note_stack))
        self._listeners.enter_context(self.pods.listening(self.observer.note_pod))
        self._listeners.enter_context(self.programs.listening(self.wake_all))
        self._listeners.enter_context(self.stacks.listening(configs.note_stack))
        self._listeners.enter_context(secrets.listening(partial(configs.note_change, "Secret")))

    def kill(self):
        self._is_dead = True
        for processes in (self._watches, self._passes, self._timers, self._background):
            for process in list(processes.values()):
                process.close()
        self._listeners.close()

    def notify(self, kind, *change):
        self._unseen[kind].append(change)
        if kind not in self._watches:
            self._watches[kind] = self.clock.start(self._watch(kind))

    def is_behind(self):
        return bool(self._watches or self._passes or self._failures or self._background)

    def has_timer_for(self, key):
        return key in self._timers

    def wake(self, key):
        self._wanted.add(key)
        if key not in self._passes and not self._is_dead:
            self._passes[key] = self.clock.start(self._work_on(key))

    def wake_all(self, *_):
        for key in self.stacks.records:
            self.wake(key)

    def _watch(self, kind):
        while self._unseen[kind]:
            while (lag := self.world.lag_until[kind] - self.clock.now) > 0:
                yield lag
            self.caches[kind].apply_change(*self._unseen[kind].popleft())
            if self._unseen[kind]:
                yield
        del self._watches[kind]

    def _resolve(self, stack):
        if refusal := self._sharing.refusal(stack.key, stack.source.key):
            return refusal
        program = self.programs.records.get(PROGRAM)
        return _source_at(program.revision) if program else unavailable("Program app not found")

    def _work_on(self, key):
        while True:
            self._wanted.remove(key)
            if timer := self._timers.pop(key, None):
                timer.close()
            try:
                yield from self._reconcile(key)
                self._failures.pop(key, None)
            except NotFound:
                self._refresh("stacks", key)
                self._failures.pop(key, None)
            except KubeError as error:
                self.clock.say("the pass over %s ends in %s", key.name, type(error).__name__)
                failures = self._failures[key] = self._failures.get(key, 0) + 1
                self._wake_after(key, min(30, 0.1 * 2**failures))
            if key not in self._wanted:
                del self._passes[key]
                return
            yield

    def _wake_after(self, key, seconds):
        def timer():
            del self._timers[key]
            self.wake(key)
            yield from ()

        self._timers[key] = self.clock.start(timer(), max(0, seconds))

    def _reconcile(self, key):
        stack, clock = self.stacks.records.get(key), self.clock
        if stack is None or stack.is_released:
            self._cancel(key)
            self.memory.forget(key)
            return
        crd = Crd.BEING_DELETED if self.api.crd_is_deleted else Crd.STAYING
        chance = clock.random.random()
        seen = self.observer.observe(
            stack, self.installation, crd, self.api.records_of(stack), clock.now, chance
        )
        decision = decide.decide(seen)
        self.memory.reserve(stack, decision)
        status = decision.status
        if status is not None and status is not stack.status and status != stack.status:
            yield
            self.world.send("status write")
            stack = self.api.patch_stack(stack, status=status)
            clock.say("%s reports %s: %s", key.name, *decision.progress)
            self._reply("status write")
            self.stacks.observe(stack)
        yield from self._act(stack, decision.action)
        if decision.recheck is not None:
            self._wake_after(key, decision.recheck)

    def _act(self, stack, action):
        if isinstance(action, actions.KeepWaiting):
            return
        if self._cancel(stack.key) or action is None:
            self.memory.set_task(stack, None)
        if action is None:
            return
        self.clock.say("%s: %s", stack.key.name, type(action).__name__)
        if isinstance(action, actions.SlowAction):
            self.memory.set_task(stack, Task(action))
            self._background[stack.key] = self.clock.start(self._in_background(stack, action))
        else:
            try:
                result = yield from self._perform(stack, action)
            except Forbidden:
                result = Denied("an RBAC rule is missing")
            self.memory.set_task(stack, Task(action, result or Answer.DONE))
            self.wake(stack.key)

    def _cancel(self, key):
        if process := self._background.pop(key, None):
            process.close()
        return process is not None

    def _in_background(self, stack, action):
        agent = self.world.node.agents[action.agent.pod_uid]
        match action:
            case actions.CheckValues():
                yield
                result = yield from self._check_values(agent, action.request.name)
            case actions.LoadProject():
                yield action.delay or None
                result = agent.load(action.request)
            case actions.SelectStack():
                result = agent.select(action)
                yield
            case actions.WaitForRun() | actions.CancelRun():
                if isinstance(action, actions.CancelRun) and agent.is_reachable:
                    (agent.kill_pulumi if action.force else agent.interrupt)()
                result = self._agent_reply((yield from agent.wait_for(action.run_name)))
        del self._background[stack.key]
        self.memory.set_task(stack, result and Task(action, result))
        self.wake(stack.key)

    def _check_values(self, agent, stamp):
        try:
            self.world.send("patch")
        except KubeError as error:
            yield 0 if isinstance(error, Forbidden) else 5
            return Denied("an RBAC rule is missing") if isinstance(error, Forbidden) else None
        self.world.node.stamp(agent, stamp)
        yield 0.1
        return self._agent_reply(agent.check_values())

    def _perform(self, stack, action):
        agents = self.world.node.agents
        if not isinstance(action, actions.CreatePod | actions.DeletePod):  # These pause later.
            yield
        match action:
            case actions.Connect(agent):
                if not agents[agent.pod_uid].is_reachable:
                    yield 3
                    return Answer.NO_REPLY
            case actions.StartRun(agent):
                return self._agent_reply(agents[agent.pod_uid].start(stack, action))
            case actions.GetRun(agent, name):
                return self._agent_reply(agents[agent.pod_uid].report_of(name))
            case actions.AddFinalizer():
                self._patch(stack, finalizers=(FINALIZER,))
            case actions.CheckInstallation():
                self.installation = self.installation._replace(pod_settings=_SETTINGS)
            case actions.CreatePod(manifest):
                return (yield from self._create_pod(stack, manifest))
            case actions.DeletePod(_, pod):
                yield from self._delete_pod(pod)
            case actions.Release(event):
                if pod := self.pods.records.get(stack.pod_key):
                    yield from self._delete_pod(pod)
                if event:
                    self.world.judge.told_of_skip.add(stack.uid)
                self._patch(stack, finalizers=())
            case actions.ReadPod():
                self._refresh("pods", stack.pod_key)
            case actions.RequestPrerequisiteRun(prerequisite, request):
                self.world.send("patch")
                self.api.patch_stack(
                    prerequisite,
                    annotations=prerequisite.annotations._replace(reconcile_request=request),
                )
                self._reply("other request")
            case actions.WriteOutputs(report, _, name):
                self.api.outputs_secrets[stack.key.name] = report.json_outputs if name else {}
                self._reply("other request")
                digests = secret_digests(stack, report, b"key") or None
                return OutputsWritten(OwnedSecret(name, "uid", digests) if name else None)
            case _:
                raise NotImplementedError(f"the simulation has no model of {action}")
        return None

    def _patch(self, stack, **changes):
        self.world.send("patch")
        written = self.api.patch_stack(stack, **changes)
        self._reply("other request")
        self.stacks.observe(written)

    def _create_pod(self, stack, manifest):
        if not self.slots.has_turn(stack.key):
            raise Conflict
        with self.slots.creating(stack.key, stack.pod_key):
            yield
            try:
                self.world.send("pod creation")
                pod = self.world.node.create(stack, manifest)
                self._reply("other request")
            except Unavailable:
                self._refresh("pods", stack.pod_key)
                raise
            except Forbidden:
                return Failure(Reason.WORKSPACE_FAILED, "cannot create the pod")
            self.pods.observe(pod)
        return None

    def _delete_pod(self, pod):
        if pod.deleting:
            return
        with self.slots.deleting(pod.stack):
            yield
            self.world.send("pod deletion")
            going = self.world.node.delete(pod)
            self._reply("other request")
            if going and pod.key in self.pods.records:
                self.pods.observe(going)

    def _refresh(self, kind, key):
        if record := self.api.objects[kind].get(key):
            self.caches[kind].observe(record)
        else:
            self.caches[kind].put(key, None)

    def _reply(self, to):
        if self.world.loses_reply(to):
            raise Unavailable

    def _agent_reply(self, result):
        return Answer.NO_REPLY if self.world.loses_reply("call to an agent") else result
