"""One manager process: the real Stack controller, on a virtual event loop of its own."""

import asyncio
import base64

from controllers.stack.controller import StackController
from controllers.stack.installation import WorkspaceSettings
from controllers.stack.model.results import Answer
from controllers.stack.model.workspace_defaults import WorkspaceDefaults
from fileserver.programs import PROGRAMS, Program
from kube.informer import Informer
from kube.objects import SECRETS
from tests.simulation.agent_stub import ModelStub
from tests.simulation.client import ModelClient
from tests.simulation.event_loop import VirtualLoop
from tests.simulation.record_checks import DESTROY_RECORD_SECONDS, RECORDS_KEPT
from tests.simulation.violation import Violation

IDLE_SECONDS = 300

_WORKERS = 2
_WATCH_SECONDS = 30
_CONNECT_SECONDS = 3
_DEFAULTS = WorkspaceDefaults()


class ManagerProcess:
    def __init__(self, world):
        self._world = world
        self.loop = VirtualLoop(world.clock)
        self._client = ModelClient(world, self.loop)
        self._connecting = 0
        self._settings = _settings_for(world)
        _store_identity(world.api, self._settings.identity_secret)
        self._task = self.loop.create_task(self._run())

    def kill(self):
        self.loop.close_with(self._task)

    def is_behind(self):
        """Tell whether the manager has yet to learn of a change, or of an agent's silence."""
        return self._connecting > 0 or any(watch.unsent for watch in self._client.watches)

    def has_timer_for(self, key):
        return any(key in call.arguments for call in self._world.clock.pending_timers())

    def record(self, event):
        """Stand in for `kube.events.Recorder.record`."""
        if self.loop.is_closed():
            return
        try:
            self._world.judge.event_sent(event)
        except Violation as violation:  # The controller would catch it, and log a crash.
            self._world.clock.soon(_raise, violation)

    async def agent_at(self, address):
        """Stand in for `Connections.agent_at`."""
        return ModelStub(self._world, self.loop, self._world.node.agents[address.pod_uid])

    async def reach(self, address):
        """Stand in for `Connections.reach`."""
        self._connecting += 1
        try:
            await asyncio.sleep(0.001)
            if self._world.node.agents[address.pod_uid].is_reachable:
                return Answer.DONE
            await asyncio.sleep(_CONNECT_SECONDS)
            return Answer.NO_REPLY
        finally:
            self._connecting -= 1

    async def _run(self):
        programs = Informer(self._client, PROGRAMS, Program.from_object)
        controller = StackController(
            self._client, programs, self, self._settings, _WATCH_SECONDS, write_comment=None
        )
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(programs.run())
                await programs.synced.wait()
                await controller.run(_WORKERS)
        except Exception as error:  # noqa: BLE001 - the history ends with it
            self.loop.report_crash("the manager has ended", error)


def _raise(violation):
    raise violation


def _settings_for(world):
    return WorkspaceSettings(
        image="flumi",
        pull_policy="Never",
        fetch_limits={},
        idle_seconds=IDLE_SECONDS,
        limit=world.history.max_workspaces,
        preview_limit=world.history.max_previews,
        home_namespace="flumi",
        named_account=None,
        address_override=None,
        defaults=_DEFAULTS,
        policy_packs=(),
        assigned_user_ids=False,
        allows_shared_sources=world.shares_sources,
        watches_configs=world.history.is_connected,
        runs_kept=RECORDS_KEPT["changes"],
        destroy_record_seconds=DESTROY_RECORD_SECONDS,
        git_trust={},
        git_role="ClusterRole/flumi-git-secrets",
    )


def _store_identity(api, key):
    """Give the manager a key, since one that it made itself would differ in each replay."""
    if key not in api.objects(SECRETS):
        pem = base64.b64encode(b"PEM").decode()
        api.create(SECRETS, {"metadata": key._asdict(), "data": {"tls.crt": pem, "tls.key": pem}})
