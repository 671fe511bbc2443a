"""The invariants about the pods of previews, which run code that nobody has reviewed."""

import orjson

from controllers.api.stack import STACKS
from tests.simulation.api_server import is_being_deleted, owner_of, uid_of
from tests.simulation.invariants import (
    PREVIEW_HAS_OWN_CREDENTIALS,
    PREVIEW_ONLY_PLANS,
    PREVIEW_POD_IS_APART,
    PREVIEW_PODS_BOUNDED,
    PREVIEWS_ARE_ALLOWED,
)
from tests.simulation.node import has_ended
from tests.simulation.previews import PREVIEW_ACCOUNT, is_preview_pod
from tests.simulation.situations import Situation
from tests.simulation.sources import SECRET
from tests.simulation.violation import require

_PASS_SECONDS = 1
_GIT_RETRY_SECONDS = 11
"""An attempt that cannot reach the git host creates its pod this much later at most."""


class PreviewPodChecks:
    def __init__(self, world):
        self._world = world
        self._settings = {}
        """Each value of spec.pullRequests with the time of its edit, by the Stack's key."""
        self._stack_keys = {}
        """The Stack of each preview's pod, by the pod's uid."""
        self._loaded_at = {}
        """When each pod has first loaded a preview's source, by its uid."""
        self._has_planned = set()
        self._last_uids = {}
        """The uid of the last pod with each name. An attempt gives all its pods one name."""

    def stack_changed(self, stack):
        edit = (self._world.clock.now, stack.spec.get("pullRequests"))
        self._settings.setdefault(stack.key, []).append(edit)

    def pod_created(self, pod):
        stack_key = self._world.previews.stack_keys[owner_of(pod)]
        self._stack_keys[uid_of(pod)] = stack_key
        name = pod["metadata"]["name"]
        is_successor = self._last_uids.get(name) in self._has_planned
        self._world.note(Situation.PREVIEW_POD_REPLACED, when=is_successor)
        self._last_uids[name] = uid_of(pod)
        allowed = [each for each in self._settings_in_sight(stack_key) if each]
        require(allowed, PREVIEWS_ARE_ALLOWED, "%s is created", uid_of(pod))
        has_account = pod["spec"].get("serviceAccountName") == PREVIEW_ACCOUNT
        has_real_secret = orjson.dumps(SECRET.name) in orjson.dumps(pod["spec"])
        if not any(each.get("sameCredentials") for each in allowed):
            is_right = has_account and not has_real_secret
            require(is_right, PREVIEW_HAS_OWN_CREDENTIALS, "%s has the Stack's", uid_of(pod))

    def project_loads(self, pod, request):
        uid = uid_of(pod)
        has_preview_source = request.git.merge_into or request.artifact.content
        if not is_preview_pod(pod):
            require(not has_preview_source, PREVIEW_POD_IS_APART, "%s loads a preview", uid)
            return
        require(not request.stack.create, PREVIEW_ONLY_PLANS, "%s may create a stack", uid)
        if uid not in self._loaded_at:
            self._loaded_at[uid] = self._world.clock.now
            self._check_bounds(uid)

    def pod_used_by_stack(self, pod_uid, name):
        """Check the pod of a Stack's own run or hold."""
        require(pod_uid not in self._stack_keys, PREVIEW_POD_IS_APART, "%s uses %s", name, pod_uid)

    def run_asked_for(self, pod, request):
        uid = uid_of(pod)
        kind = request.WhichOneof("operation")
        is_plan = kind == "preview" and request.plan_salt and not request.plan_id
        require(is_plan, PREVIEW_ONLY_PLANS, "%s gets the %s %s", uid, kind, request.id)
        require(not request.dead_lock_holder, PREVIEW_ONLY_PLANS, "%s may remove a lock", uid)
        require(uid not in self._has_planned, PREVIEW_ONLY_PLANS, "%s gets a second plan", uid)
        self._has_planned.add(uid)

    def _check_bounds(self, uid):
        """Count the pods that have got work.

        An attempt that is given up while it creates its pod leaves one that never gets any.
        """
        pods = self._world.node.pods.values()
        working = [pod for pod in pods if uid_of(pod) in self._loaded_at and not has_ended(pod)]
        counted = [pod for pod in working if owner_of(pod)]
        is_within = len(counted) <= self._world.history.max_previews
        require(is_within, PREVIEW_PODS_BOUNDED, "%s is one too many", uid)
        self._world.note(Situation.PREVIEWS_SIDE_BY_SIDE, when=len(counted) > 1)
        for other in (uid_of(pod) for pod in counted if not is_being_deleted(pod)):
            is_rival = other != uid and self._stack_keys[other] == self._stack_keys[uid]
            # A fault may keep the pod of an attempt that is over from being deleted.
            is_allowed = not is_rival or self._world.has_had_fault_since(self._loaded_at[other])
            require(is_allowed, PREVIEW_PODS_BOUNDED, "%s works beside %s", uid, other)

    def _settings_in_sight(self, stack_key):
        """Yield each value of spec.pullRequests that the manager could have used for a new pod."""
        world = self._world
        now = world.clock.now
        oldest = now - _PASS_SECONDS
        if now < world.git_host.down_until + _GIT_RETRY_SECONDS:
            oldest -= _GIT_RETRY_SECONDS
        if world.faults.lag_until[STACKS.plural] >= oldest:
            oldest = min(oldest, world.faults.lag_began[STACKS.plural] - _PASS_SECONDS)
        for edited_at, settings in reversed(self._settings[stack_key]):
            yield settings
            if edited_at <= oldest:
                return
