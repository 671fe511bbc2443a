"""A model of the agent in one pod. Its RPCs take and return the real protobuf messages."""

import base64

import orjson

from agent import errors
from agent.ownership import owner_in
from agent.proto.workspace_pb2 import CheckValuesResult, InspectStackResult, LoadResult, Run
from agent.service.statuses import failure_of
from kube.objects import SECRETS
from tests.simulation.api_server import key_of, uid_of
from tests.simulation.backend import BackendStack, PulumiRun
from tests.simulation.invariants import HAS_RUNTIME
from tests.simulation.planner import ModelPlanner
from tests.simulation.previews import is_preview_pod
from tests.simulation.programs import revision_rendered_as
from tests.simulation.revisions import (
    STAND_IN,
    files_of,
    merged_into,
    needs_node,
    revision_of,
    tree_of,
)
from tests.simulation.sources import SECRET
from tests.simulation.steps import DESTRUCTIVE
from tests.simulation.violation import require

_PROJECT = {"name": "app", "runtime": "yaml"}
_PLAIN_CONFIG_KEY = "n"


class ModelAgent:
    def __init__(self, world, pod):
        container = pod["spec"]["containers"][0]
        self._world = world
        self._pulumi = world.pulumi
        self._planner = ModelPlanner(world)
        self._pod = pod
        self._uid = uid_of(pod)
        self._created_at = world.clock.now
        self._host = pod["spec"].get("hostname", pod["metadata"]["name"])
        self._has_node = container["image"].startswith("pulumi/")
        self.is_reachable = False
        self.revision = None
        self.inspected = None
        """The Pulumi stack whose owner it has looked up for a run that has not started yet."""
        self.runs = {}
        self._selected = None
        self._last_run = None
        self._secret_in_use = None
        self._plain_config = None
        self._given = {}
        # A kubelet freezes the environment, and here it updates a volume only for a new stamp.
        self._secret_in_environment = world.secret.value if container.get("envFrom") else None
        self.update_volumes()

    @property
    def live_run(self):
        run = self._last_run
        return run if run and run.is_alive else None

    def update_volumes(self):
        self._secret_in_volume = self._world.secret.value
        self._mounted_secrets = dict(self._world.api.objects(SECRETS))

    def interrupt_pulumi(self):
        if self.live_run:
            self._pulumi.interrupt(self.live_run)

    def kill_pulumi(self):
        if self.live_run:
            self._pulumi.kill(self.live_run)

    def die(self):
        """End every process, and return the holder of the lock that this leaves behind."""
        self.is_reachable = False
        run = self.live_run
        if run is None:
            return ""
        self._pulumi.lose(run)
        run.release_waiters()
        return run.holder

    def check_values(self, request):
        is_stale = self._secret_in_environment not in (None, self._secret_in_volume)
        return CheckValuesResult(changed=["secrets/cloud/token"] if is_stale else [])

    def load(self, request):
        self._world.judge.project_loads(self._pod, request)
        self._raise_if_busy()
        self._selected = None
        self._world.node.raise_if_load_fails()
        self.revision = _revision_in(request)
        loaded = self._describe_project(request)
        if request.HasField("stack"):
            has_runtime = not loaded.missing_programs
            require(has_runtime, HAS_RUNTIME, "%s installs %s", self._uid, self.revision)
            self._select(request)
        return loaded

    def inspect_stack(self, request):
        self._raise_if_none_selected()
        state = self._pulumi.stacks[self._selected]
        self.inspected = self._selected
        return InspectStackResult(
            owner_mark=state.owner.mark if state.owner else "",
            resource_count=1 if state.deployed else 0,
            pending_operations=["urn, interrupted while creating"] * state.pending_creates,
            pending_creates=state.pending_creates,
        )

    def start_run(self, request):
        if request.id not in self.runs:
            self._raise_if_busy()
            self._raise_if_none_selected()
            run = self._begin_run(request)
            self.inspected = None
            self.runs[run.name] = run
            self._last_run = run
            self._operate(run, request)
        return self.get_run(request)

    def get_run(self, request):
        if request.id not in self.runs:
            raise errors.RunNotFound(f"there is no run {request.id}")
        return _message_about(self.runs[request.id])

    def cancel_run(self, request):
        if self.live_run and self.live_run.name == request.id:
            if request.force:
                self.kill_pulumi()
            else:
                self.interrupt_pulumi()
        return self.get_run(request)

    def _begin_run(self, request):
        judge = self._world.judge
        if is_preview_pod(self._pod) and not judge.was_announced(request.id):
            judge.preview_pods.run_asked_for(self._pod, request)
            owner = owner_in(request.preview.message)
            run = self._new_run(request, self._world.stacks.last_by_uid[owner.uid])
            judge.previews.run_started(run)
            return run
        judge.preview_pods.pod_used_by_stack(self._uid, request.id)
        run = self._new_run(request, judge.stack_that_announced(request.id))
        judge.run_started(run)
        judge.plans.run_asked_for(run, request.plan_id)
        return run

    def _operate(self, run, request):
        try:
            self._planner.prepare(run, request)
        except errors.AgentError as error:
            self._pulumi.refuse(run, error)
        else:
            self._pulumi.start(run, request.dead_lock_holder.splitlines())

    def _raise_if_busy(self):
        if self.live_run:
            raise errors.Busy(f"the workspace is busy with {self.live_run.name}")

    def _raise_if_none_selected(self):
        if not self._selected:
            raise errors.NoStackSelected("no stack is selected")

    def _describe_project(self, request):
        loaded = LoadResult(
            project_info=_PROJECT,
            backend_url="s3://state",
            backend_digest="digest",
            program_is_empty=self.revision.endswith("empty"),
            toolchain="nodejs" if needs_node(self.revision) else "yaml",
        )
        if self.revision.endswith("incomplete"):
            loaded.omissions.add(path="lib", cause="is a submodule", is_needed=True)
        if request.HasField("paths"):
            loaded.paths_digest = files_of(self.revision)
            loaded.own_paths.append(".")
        if request.HasField("git"):
            loaded.git_tree = tree_of(self.revision)
        if needs_node(self.revision) and not self._has_node:
            loaded.missing_programs.append("node")
        return loaded

    def _select(self, request):
        name = request.stack.stack_name.rpartition("/")[2]
        if name not in self._pulumi.stacks and not request.stack.create:
            raise errors.StackNotFound(f"no stack named {name}")
        self._pulumi.stacks.setdefault(name, BackendStack())
        plain = (item.value for item in request.config if item.key == _PLAIN_CONFIG_KEY)
        self._plain_config = next((str(value) for value in plain), None)
        self._given = dict(self._outputs_in(request.config))
        self._secret_in_use = self._secret_in_environment or self._secret_in_volume
        self._selected = name

    def _outputs_in(self, config):
        """Yield the key, the value and the secrecy of each entry that another Stack supplies."""
        for item in config:
            path = item.value_from.path
            if item.key == _PLAIN_CONFIG_KEY or path.startswith(f"secrets/{SECRET.name}/"):
                continue
            value = self._read_mounted(path) if path else item.value.string_value
            yield item.key, (value, item.secret)

    def _read_mounted(self, path):
        _, name, key = path.split("/")
        data = self._mounted_secrets.get(key_of(name), {}).get("data", {})
        if key not in data:
            raise errors.ValueFileMissing(f"cannot read {path!r}", path)
        return base64.b64decode(data[key]).decode()

    def _new_run(self, request, stack):
        kind = request.WhichOneof("operation")
        options = getattr(request, kind)
        return PulumiRun(
            name=request.id,
            kind=kind,
            announcer=stack,
            wish=self._world.stacks.wish_at(stack.uid, stack.generation),
            target=self._selected,
            revision=self.revision,
            host=self._host,
            pod_created_at=self._created_at,
            owner=owner_in(options.message),
            state_before=self._pulumi.stacks[self._selected].contents,
            outside_value=self._pulumi.outside_value,
            refreshes=getattr(options, "refresh", False),
            has_policies=bool(getattr(options, "policy_pack", None)),
            secret_value=self._secret_in_use,
            plain_config=self._plain_config,
            given=self._given,
        )


def _revision_in(request):
    match request.WhichOneof("source"):
        case "artifact" if request.artifact.content:
            return revision_rendered_as(request.artifact.content)
        case "git" if request.git.merge_into:
            return merged_into(revision_of(request.git.merge_into), revision_of(request.git.commit))
        case "artifact":
            return request.artifact.url.rpartition("/")[2]
        case "git":
            return revision_of(request.git.commit)
    return STAND_IN


def _message_about(run):
    message = Run(id=run.name, state=Run.RUNNING, lock_holder=run.holder)
    if not run.has_result:
        return message
    for step in run.steps:
        message.report.step_counts[step.op] += 1
        message.report.destructive_steps += step.op in DESTRUCTIVE
    if run.steps:
        message.report.diff = run.diff
    if run.error:
        message.state = Run.CANCELLED if isinstance(run.error, errors.Interrupted) else Run.FAILED
        message.failure.CopyFrom(failure_of(run.error))
        return message
    message.state = Run.SUCCEEDED
    message.result.project_info.name = _PROJECT["name"]
    message.result.project_info.runtime = _PROJECT["runtime"]
    message.result.plan_id = run.plan_id
    if run.writes:
        message.report.resources = b"resources"
    if run.kind == "up":
        for name, value in run.outputs.items():
            message.result.outputs[name].value = orjson.dumps(value)
            message.result.outputs[name].secret = name == "token"
    return message
