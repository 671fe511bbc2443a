"""A model of the node. It starts and stops the pods in the API server, and reports their status."""

from agent import errors, lock_report
from controllers.api.workspace_pods import BOOTSTRAP, MAIN, STAMP
from kube.objects import PODS, ObjectKey, timestamp
from tests.simulation.api_server import is_being_deleted, uid_of
from tests.simulation.faults import STATUS_WRITE
from tests.simulation.pod_agent import ModelAgent

_START_SECONDS = 1
_STOP_SECONDS = 0.5
_BOOTSTRAPPED = {"name": BOOTSTRAP, "state": {"terminated": {"message": "certificate"}}}
_INIT_FAILED = {"name": BOOTSTRAP, "state": {"terminated": {"exitCode": 1, "reason": "Error"}}}


def has_ended(pod):
    return pod.get("status", {}).get("phase") in ("Failed", "Succeeded")


def is_starting_or_stopping(pod):
    return "status" not in pod or is_being_deleted(pod)


class ModelNode:
    def __init__(self, world):
        self._world = world
        self._api = world.api
        self._clock = world.clock
        self.pods = world.api.objects(PODS)
        self.agents = {}
        """The agent of every pod that there has been, by the pod's uid."""
        self.next_pod_fails = False
        self.next_load_fails = False
        self.loses_report_of_load = False
        """The reply to the status write that follows the failed load is lost."""
        self._api.listeners(PODS).append(self._note_change)

    def agent_in(self, pod):
        return self.agents[uid_of(pod)]

    def raise_if_load_fails(self):
        if not self.next_load_fails:
            return
        self.next_load_fails = False
        if self.loses_report_of_load:
            self.loses_report_of_load = False
            self._world.faults.lose_reply(STATUS_WRITE, 1)
        raise errors.DownloadFailed(f"{errors.CANNOT_DOWNLOAD} the artifact")

    def kill(self, pod):
        """End every process at once, as the kernel does when the pod is out of memory."""
        self._report_death(pod, 137, "OOMKilled")

    def evict(self, pod):
        self._api.delete(PODS, ObjectKey.of(pod))

    def force_delete(self, pod):
        """Remove the object at once, while Pulumi runs on."""
        agent = self.agent_in(pod)
        agent.is_reachable = False
        if run := agent.live_run:
            run.is_orphan = True
            run.release_waiters()
        self._api.remove(PODS, ObjectKey.of(pod))

    def _note_change(self, change):
        _, old, new = change
        if old is None:
            self._clock.say("%s is created as %s", uid_of(new), new["metadata"]["name"])
            self.agents[uid_of(new)] = ModelAgent(self._world, new)
            self._clock.later(_START_SECONDS, self._start, new)
            self._world.judge.pod_created(new)
        elif new is None:
            self._clock.say("%s is gone", uid_of(old))
        elif is_being_deleted(new) and not is_being_deleted(old):
            self._clock.say("%s is being deleted", uid_of(new))
            self._clock.soon(self._begin_stop, new)
        elif _stamp_of(new) != _stamp_of(old):
            self.agent_in(new).update_volumes()

    def _start(self, pod):
        pod = self._latest(pod)
        if pod is None or is_being_deleted(pod) or has_ended(pod):
            return
        if self.next_pod_fails:
            self.next_pod_fails = False
            status = {"phase": "Failed", "initContainerStatuses": [_INIT_FAILED]}
            self._api.update(PODS, pod | {"status": status})
            return
        self.agent_in(pod).is_reachable = True
        self._report(pod, "Running", {"running": {"startedAt": timestamp(self._clock.now)}})

    def _begin_stop(self, pod):
        self.agent_in(pod).is_reachable = False
        self._clock.later(_STOP_SECONDS, self._stop_pulumi, pod)

    def _stop_pulumi(self, pod):
        self.agent_in(pod).interrupt_pulumi()
        self._clock.soon(self._stop_agent, pod)

    def _stop_agent(self, pod):
        if latest := self._latest(pod):
            self._report_death(latest, 0, "Completed")
        self._clock.soon(self._remove, pod)

    def _remove(self, pod):
        if self._latest(pod):
            self._api.remove(PODS, ObjectKey.of(pod))

    def _report_death(self, pod, exit_code, reason):
        if has_ended(pod):
            return
        holder = self.agent_in(pod).die()
        message = holder and lock_report._PREFIX + holder
        state = {"terminated": {"exitCode": exit_code, "reason": reason, "message": message}}
        self._report(pod, "Failed" if exit_code else "Succeeded", state)

    def _report(self, pod, phase, state):
        status = {
            "phase": phase,
            "podIP": "192.0.2.1",
            "initContainerStatuses": [_BOOTSTRAPPED],
            "containerStatuses": [{"name": MAIN, "state": state}],
        }
        self._api.update(PODS, pod | {"status": status})

    def _latest(self, pod):
        """Return the pod as it is now, or None if it is gone."""
        latest = self.pods.get(ObjectKey.of(pod))
        return latest if latest and uid_of(latest) == uid_of(pod) else None


def _stamp_of(pod):
    return pod["metadata"]["annotations"].get(STAMP)
