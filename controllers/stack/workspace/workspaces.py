"""The life of workspace pods."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from controllers.stack.outcomes import Failed, Stalled, in_progress
from controllers.stack.record import Stack
from controllers.stack.workspace import credentials
from controllers.stack.workspace.connections import Connections
from controllers.stack.workspace.pod_spec import FETCHES, FINGERPRINT, LABELS, PodSettings, pod_key
from controllers.stack.workspace.pods import Pod
from controllers.stack.workspace.slots import Slots
from kube.certificates import Identity
from kube.client import Client
from kube.errors import Conflict, KubeError, NotFound, NotLeader, Unavailable
from kube.informer import Informer
from kube.objects import PODS, Json, ObjectKey, epoch_of

START_SECONDS = 600
_DEATHS_KEPT = 1000


@dataclass(frozen=True)
class WorkspaceSettings:
    image: str
    pull_policy: str
    fetch_limits: dict[str, str]
    idle_seconds: float
    limit: int
    home_namespace: str
    named_account: ObjectKey | None
    address_override: str | None


class Workspaces:
    def __init__(
        self,
        client: Client,
        settings: WorkspaceSettings,
        wake: Callable[[ObjectKey], None],
        namespace: str,
        watch_seconds: float,
    ) -> None:
        self.informer = Informer(
            client,
            PODS,
            Pod.from_object,
            namespace=namespace,
            labels=",".join(map("=".join, LABELS.items())),
            watch_seconds=watch_seconds,
        )
        self.connections = Connections(self._identity, settings.address_override)
        self._client = client
        self._settings = settings
        self._wake = wake
        self._slots = Slots(settings.limit, self.informer.records.values)
        self._own: tuple[Identity, PodSettings] | None = None
        self._seen_to_die: dict[str, Pod] = {}

    def note_pod(self, _: ObjectKey, old: Pod | None, new: Pod | None) -> None:
        if new and new.agent_is_dead:  # The object may be gone before a pass looks at it.
            self._seen_to_die[new.uid] = new
            if len(self._seen_to_die) > _DEATHS_KEPT:
                del self._seen_to_die[next(iter(self._seen_to_die))]
        if old and (not new or new.uid != old.uid):
            self.connections.drop(old.uid)
        for pod in filter(None, (old, new)):
            self._wake(pod.stack)
        if not new:
            self._wake_the_line()

    def seen_to_die(self, uid: str) -> Pod | None:
        return self._seen_to_die.get(uid)

    def pod_of(self, stack: Stack) -> Pod | None:
        return self.informer.records.get(pod_key(stack))

    async def pod_settings(self) -> PodSettings:
        return (await self._credentials())[1]

    async def acquire(self, stack: Stack, manifest: Json, last: Json) -> Pod:
        """A running pod made from that manifest. Until there is one, it raises."""
        self._slots.idle.pop(stack.key, None)
        pod = self.pod_of(stack) or await self._create(stack, manifest)
        name = f"pod {pod.key.name}"
        if pod.deleting or self._is_spent(pod, manifest, last):
            await self.delete(pod)
            raise in_progress(f"waiting for the old {name} to end")
        if pod.ending:
            raise Failed("WorkspaceFailed", f"{name} could not start: {pod.ending}")
        if pod.address and await self.connections.reach(pod):
            return pod
        left = pod.created_at + START_SECONDS - time.time()
        why = pod.obstacle or (
            "its agent cannot be reached" if pod.address else "it is not running"
        )
        if left <= 0:
            await self.delete(pod)
            raise Failed("WorkspaceFailed", f"{name} was not ready in {START_SECONDS} s: {why}")
        if pod.obstacle:
            raise Stalled("WorkspaceFailed", f"{name} cannot start: {why}", recheck=left)
        if pod.address:
            raise in_progress(f"connecting to {name}; a network policy may be in the way", 0)
        raise in_progress(f"starting {name}", left)

    def _is_spent(self, pod: Pod, manifest: Json, last: Json) -> bool:
        wanted = manifest["metadata"]["annotations"]
        if pod.fingerprint != wanted[FINGERPRINT]:
            return True
        if pod.uid == last.get("podUid"):
            return bool(pod.ending) or last.get("state") == "failed" or self._slots.are_short()
        # It has not started yet, and what it was to fetch may no longer be served.
        return not pod.address and pod.fetches != wanted[FETCHES]

    async def _create(self, stack: Stack, manifest: Json) -> Pod:
        newcomer = stack.key not in self._slots.waiting
        if not self._slots.take(stack.key):
            if newcomer:
                self._wake_the_line()
            raise in_progress(f"waiting for one of the {self._slots.limit} workspaces to be free")
        # Locks name their holder's host, so each pod has a name that no other has had.
        spec = manifest["spec"] | {"hostname": f"workspace-{secrets.token_hex(8)}"}
        try:
            pod = Pod.from_object(await self._client.create(PODS, manifest | {"spec": spec}))
            self.informer.observe(pod)
            return pod
        except (Conflict, NotLeader, Unavailable):
            raise
        except KubeError as error:
            if "is being terminated" in str(error):
                raise Stalled("NamespaceTerminating", _NAMESPACE_ADVICE) from None
            raise Failed("WorkspaceFailed", f"cannot create the pod: {error}") from None
        finally:
            self._slots.taken.remove(stack.key)
            self._wake_the_line()

    def leave_the_line(self, key: ObjectKey) -> None:
        self._slots.idle.pop(key, None)
        if key in self._slots.waiting:
            del self._slots.waiting[key]
            self._wake_the_line()

    async def rest(self, stack: Stack, last: Json) -> float | None:
        """For a Stack that needs no pod now. Returns the seconds until its pod is due to go."""
        pod, policy = self.pod_of(stack), stack.raw_spec().get("workspaceReclaimPolicy")
        self.leave_the_line(stack.key)
        if pod is None or pod.deleting:
            return None
        self._slots.idle[stack.key] = policy == "Retain"
        idle_since = max(pod.created_at, epoch_of(last.get("lastResyncTime")))
        left = idle_since + self._settings.idle_seconds - time.time()
        done_with = policy == "Delete" and last.get("state") == "succeeded"
        if done_with or self._slots.must_yield(stack.key) or (left <= 0 and policy != "Retain"):
            await self.delete(pod)
            return None
        return None if policy == "Retain" else left

    async def delete(self, pod: Pod) -> None:
        self._slots.idle.pop(pod.stack, None)
        if pod.deleting:
            return
        self._slots.leaving.add(pod.stack)
        try:
            with suppress(NotFound, Conflict):
                going = Pod.from_object(await self._client.delete(PODS, pod.key, pod.uid))
                if going.deleting and pod.key in self.informer.records:
                    self.informer.observe(going)
        finally:
            self._slots.leaving.remove(pod.stack)
        self._wake_the_line()

    def _wake_the_line(self) -> None:
        idle = self._slots.idle if self._slots.are_short() else ()
        for key in (*self._slots.next_in_line(), *idle):
            self._wake(key)

    async def _identity(self) -> Identity:
        return (await self._credentials())[0]

    async def _credentials(self) -> tuple[Identity, PodSettings]:
        if self._own is None:
            settings = self._settings
            secret = ObjectKey(settings.home_namespace, credentials.IDENTITY_SECRET)
            identity = await credentials.shared_identity(self._client, secret)
            accounts = (await credentials.own_account(self._client), settings.named_account)
            self._own = (
                identity,
                PodSettings(
                    image=settings.image,
                    pull_policy=settings.pull_policy,
                    fetch_limits=settings.fetch_limits,
                    certificate=identity.certificate.decode(),
                    identity_secret=secret,
                    own_accounts=frozenset(filter(None, accounts)),
                ),
            )
        return self._own


_NAMESPACE_ADVICE = (
    "the namespace is being deleted, so no pod can run in it. To let it go, destroy the stack with"
    " the Pulumi CLI (status.identity names it) and set destroyOnFinalize to false. Next time,"
    " delete Stacks before their namespace"
)
