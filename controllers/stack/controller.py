"""Keeps each Stack's infrastructure equal to its source: observe, decide, write the status, act."""

import asyncio
import secrets
import time
from contextlib import AsyncExitStack
from functools import partial

from prometheus_client import REGISTRY

from controllers.api.pull_request_report import WriteComment
from controllers.api.stack import STACKS
from controllers.api.stack_preview import STACK_PREVIEWS, StackPreview
from controllers.api.workspace_pods import LABELS
from controllers.stack.act import ActionRunner
from controllers.stack.config_watches import ConfigWatches
from controllers.stack.freeze_watch import FreezeWatch
from controllers.stack.installation import InstallationChecks, WorkspaceSettings
from controllers.stack.memory import Memory
from controllers.stack.metrics import StackGauges
from controllers.stack.model.observation import Crd, Observation
from controllers.stack.model.origin import PROGRAM_KIND
from controllers.stack.model.pod import Pod
from controllers.stack.observe import Observer
from controllers.stack.previews.controller import PreviewController
from controllers.stack.previews.services import Services
from controllers.stack.pull_requests.controller import PullRequestController
from controllers.stack.pull_requests.poll import PollServices
from controllers.stack.pull_requests.previews import PullRequestPreviews
from controllers.stack.rules.decide import decide
from controllers.stack.rules.deletion.release import may_be_destroyed
from controllers.stack.rules.reporting import report_outdated_crd
from controllers.stack.rules.status.signatures import has_new_name
from controllers.stack.run.records import Records
from controllers.stack.run.retention import Retention
from controllers.stack.sources.git_hosts import GitHosts
from controllers.stack.sources.polls import Polls
from controllers.stack.sources.resolver import resolve
from controllers.stack.sources.watches import SourceWatches
from controllers.stack.spec.pod_template import configs_in
from controllers.stack.spec.resolve import read_stack
from controllers.stack.status_writer import StatusWriter
from controllers.stack.workspace.connections import Connections
from controllers.stack.workspace.protection import RunProtector
from controllers.stack.workspace.slots import Slots
from controllers.stack.workspace.workspaces import Workspaces
from fileserver.programs import Program
from kube.client import Client
from kube.errors import KubeError, NotFound, UnknownField
from kube.events import Recorder
from kube.informer import Informer
from kube.objects import PODS, ObjectKey
from kube.workqueue import WorkQueue

NAME = "stack-controller"

_POD_SELECTOR = ",".join(f"{name}={value}" for name, value in LABELS.items())
_RANDOM = secrets.SystemRandom()


class StackController:
    def __init__(
        self,
        client: Client,
        programs: Informer[Program],
        recorder: Recorder,
        settings: WorkspaceSettings,
        watch_seconds: float,
        write_comment: WriteComment,
    ) -> None:
        self._programs = programs
        self._tasks = asyncio.TaskGroup()
        self._queue = WorkQueue(NAME, self._reconcile)
        self._has_seen_stack = False
        wake = self._queue.add
        namespace = programs.namespace
        stacks = Informer(
            client, STACKS, read_stack, namespace=namespace, watch_seconds=watch_seconds
        )
        pods = Informer(
            client,
            PODS,
            Pod.from_object,
            namespace=namespace,
            labels=_POD_SELECTOR,
            watch_seconds=watch_seconds,
        )
        self._stacks = stacks
        self._pods = pods
        self._slots = Slots(settings.limit, pods.records.values(), wake)
        self._memory = Memory(self._slots)
        note_input = self._note_input
        self._sources = SourceWatches(
            client, programs, self._tasks, note_input, watch_seconds, settings.allows_shared_sources
        )
        self._installation = InstallationChecks(client, settings, pods)
        self._connections = Connections(self._installation.identity, settings.address_override)
        hosts = GitHosts(
            client, settings.git_trust, settings.explain_git_role, settings.identity_secret
        )
        self._polls = Polls(hosts, stacks.records, self._tasks, note_input)
        resolve_source = partial(resolve, self._sources.resolve, self._polls.resolve)
        self._observer = Observer(
            stacks, pods, resolve_source, self._sources.project_of, self._memory, wake
        )
        in_every_pod = configs_in([variable.value_from for variable in settings.defaults.env])
        self._configs = ConfigWatches(stacks.records, tuple(in_every_pod), note_input)
        if settings.watches_configs:
            self._configs.add_informers(client, namespace, watch_seconds)
        self._protector = RunProtector(client, stacks, pods)
        self._freezes = FreezeWatch(client, stacks.records, wake, watch_seconds)
        retention = Retention(settings.runs_kept, settings.destroy_record_seconds)
        self._records = Records(client, retention)
        self._writer = StatusWriter(client, stacks, recorder, self._records)
        workspaces = Workspaces(client, pods, self._slots)
        self._runner = ActionRunner(
            client,
            stacks,
            workspaces,
            self._connections,
            hosts,
            self._installation,
            self._writer,
            self._memory,
            wake,
        )

        previews = Informer(
            client,
            STACK_PREVIEWS,
            StackPreview.from_object,
            namespace=namespace,
            watch_seconds=watch_seconds,
            is_optional=True,
        )
        self._previews = previews
        services = Services(
            client=client,
            installation=self._installation,
            connections=self._connections,
            git_hosts=hosts,
            records=self._records,
            pods=pods,
            programs=programs.records,
            resolve_source=self._sources.resolve,
        )
        self._preview_controller = PreviewController(
            services, previews, stacks, workspaces, self._slots, settings.preview_limit
        )
        poll_services = PollServices(
            git_hosts=hosts,
            installation=self._installation,
            previews=PullRequestPreviews(client, previews, self._records, self._writer),
            write_comment=write_comment,
            send_event=self._writer.send_event,
        )
        self._pull_requests = PullRequestController(stacks, previews, poll_services)

    def _note_input(self, key: ObjectKey) -> None:
        """Pass the change on to the Observer, which is built after the parts that call this."""
        self._observer.note_input(key)

    async def _reconcile(self, key: ObjectKey) -> None:
        """Make one pass over the Stack. If this raises, the work queue repeats it later."""
        try:
            if seen := await self._observe(key):
                await self._decide_and_act(seen)
            else:
                self._runner.cancel(key)
                self._memory.forget(key)
        except NotFound:
            await self._stacks.refresh(key)
            if key in self._stacks.records:  # The Stack exists, so something else is missing.
                raise

    async def _decide_and_act(self, seen: Observation) -> None:
        stack = seen.stack
        decision = decide(seen)
        self._memory.reserve(stack, decision)
        try:
            stack = await self._writer.write(stack, decision)
            await self._runner.act(stack, decision.action)
        except UnknownField as refusal:
            self._installation.require_new_check()
            decision = report_outdated_crd(seen._replace(stack=stack), str(refusal))
            await self._writer.write(stack, decision)
        if decision.recheck is not None:
            self._queue.add_after(stack.key, max(0, decision.recheck))

    async def _observe(self, key: ObjectKey) -> Observation | None:
        """Return what the rules need to know, or None if the Stack is gone or released."""
        crd = Crd.UNKNOWN
        records_have_owner = []
        before = self._stacks.records.get(key)
        if before and before.deleted_at and may_be_destroyed(before):
            crd = await self._installation.crd_state(before.deleted_at, time.time())
            records_have_owner = await self._records.have_owner(before)
        stack = self._stacks.records.get(key)  # It may have changed during those requests.
        names_are_checked = False
        if stack and has_new_name(stack):
            names_are_checked = await self._installation.checks_names(stack)
            stack = self._stacks.records.get(key)
        if stack is None or stack.is_released:
            return None
        if stack.status_problem:  # Writing over it could lose the record of what was deployed.
            raise KubeError(f"cannot read this Stack: {stack.status_problem}")
        installation = self._installation.observe()._replace(
            configs=self._configs.observe(), freezes=self._freezes.observe()
        )
        seen = self._observer.observe(
            stack, installation, crd, records_have_owner, now=time.time(), random=_RANDOM.random()
        )
        return seen._replace(
            names_are_checked=names_are_checked,
            awaits_poll=self._polls.is_awaited_by(stack),
            has_same_files=self._polls.answered_comparisons(stack),
        )

    async def run(self, workers: int) -> None:
        """Watch the Stacks and reconcile them, until this is cancelled."""
        gauges = StackGauges(
            self._stacks.records.values(), self._slots, self._preview_controller.queue.usage
        )
        async with AsyncExitStack() as cleanup:
            REGISTRY.register(gauges)
            cleanup.callback(REGISTRY.unregister, gauges)
            cleanup.push_async_callback(self._connections.close)
            cleanup.callback(self._runner.close)
            for listening in (
                self._stacks.listening(self._sources.note_stack),
                self._stacks.listening(self._polls.note_stack),
                self._stacks.listening(self._configs.note_stack),
                self._stacks.listening(self._observer.note_stack),
                self._stacks.listening(self._start_watches),
                self._programs.listening(partial(self._sources.note_change, PROGRAM_KIND)),
                self._pods.listening(self._observer.note_pod),
                self._pods.listening(self._connections.note_pod),
                self._stacks.listening(self._protector.note_stack),
                self._pods.listening(self._protector.note_pod),
            ):
                cleanup.enter_context(listening)
            await cleanup.enter_async_context(self._tasks)
            self._tasks.create_task(self._stacks.run(), name="stack-informer")
            self._configs.start(self._tasks)
            await self._stacks.synced.wait()
            self._tasks.create_task(self._protector.run(), name="run-protector")
            sweeping = self._records.sweep_forever(self._stacks.namespace, self._stacks.records)
            self._tasks.create_task(sweeping, name="record-sweeper")
            # A pod that does not answer keeps a worker waiting, so there is one more for each pod.
            await self._queue.run(workers + self._slots.limit)

    def _start_watches(self, *_: object) -> None:
        """Start the watches of pods, Freezes and StackPreviews, unless they are running.

        The first Stack does this, so that a cluster with only Programs needs no right to those.
        """
        if not self._has_seen_stack:
            self._has_seen_stack = True
            self._tasks.create_task(self._pods.run(), name="pod-informer")
            self._tasks.create_task(self._freezes.run(), name="freeze-informer")
            self._tasks.create_task(self._run_previews(), name="previews")

    async def _run_previews(self) -> None:
        """Run the controllers of previews, unless the manager lacks their CRD or its rights."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._previews.run(), name="preview-informer")
            for informer in (self._stacks, self._pods, self._previews):
                await informer.synced.wait()
            tasks.create_task(self._preview_controller.run(), name="preview-controller")
            tasks.create_task(self._pull_requests.run(), name="pull-requests")
