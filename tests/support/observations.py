"""Builds Observations for the Stack controller's rules, and plays their decisions back."""

import json
from collections import Counter
from dataclasses import replace

from controllers.api.annotations import REQUEST
from controllers.api.plans import Step
from controllers.api.signatures import SignedRequest
from controllers.api.stack import FINALIZER, ProjectInfo
from controllers.api.stack_preview import AUTOMATIC, StackPreview
from controllers.api.workspace_pods import FETCHES, FINGERPRINT, STAMP
from controllers.stack.model import actions
from controllers.stack.model.observation import (
    Capacity,
    Crd,
    Installation,
    LastAction,
    Neighbours,
    Observation,
)
from controllers.stack.model.pod import Pod
from controllers.stack.model.pod_settings import PodSettings
from controllers.stack.model.results import (
    Answer,
    ProjectLoaded,
    RunDetails,
    RunReport,
    RunState,
    StackSelected,
)
from controllers.stack.model.source import Source
from controllers.stack.rules.decide import decide
from controllers.stack.spec.resolve import read_stack
from kube.objects import ObjectKey, timestamp

NOW = 1_800_000_000
SOURCE = Source("http://flumi/one.tar.gz", "sha256:1", "one")
PROJECT = ProjectInfo("app", "yaml")
LOADED = ProjectLoaded(PROJECT, "s3://state", "digest")
SETTINGS = PodSettings(
    "flumi",
    "Never",
    {},
    "certificate",
    ObjectKey("ns", "flumi-manager-identity"),
    frozenset({ObjectKey("ns", "flumi")}),
)
IDENTITY = {
    "project": "app",
    "runtime": "yaml",
    "stack": "dev",
    "backend": "s3://state",
    "backendDigest": "digest",
}


def deployed(seconds_ago=0, **last):
    """Return the status after a successful update of SOURCE, with those fields in lastUpdate."""
    ended = timestamp(NOW - seconds_ago)
    ready = {"type": "Ready", "status": "True", "reason": "ProcessingCompleted"}
    ready |= {"message": "deployed revision one", "observedGeneration": 1}
    return {
        "observedGeneration": 1,
        "conditions": [ready | {"lastTransitionTime": ended}],
        "identity": IDENTITY,
        "history": [{"name": "up-0", "state": "succeeded"}],
        "lastUpdate": {"name": "up-0", "type": "up", "state": "succeeded", "generation": 1}
        | {"lastAttemptedCommit": "one", "lastSuccessfulCommit": "one", "podUid": "pod-1"}
        | {"lastResyncTime": ended, "failures": 0, **last},
    }


def stack(
    name="s", status=None, *, generation=1, request="", deleted=False, annotations=None, **spec
):
    metadata = {"namespace": "ns", "name": name, "uid": name, "resourceVersion": "1"}
    metadata |= {"generation": generation + deleted, "finalizers": [FINALIZER]}
    if deleted:
        metadata["deletionTimestamp"] = timestamp(NOW)
    metadata["creationTimestamp"] = timestamp(NOW)
    if request or annotations:
        metadata["annotations"] = {REQUEST: request} | (annotations or {})
    spec = {"stack": "dev", "programRef": {"name": "app"}, **spec}
    spec = {field: value for field, value in spec.items() if value is not None}
    return read_stack({"metadata": metadata, "spec": spec, "status": status})


def edited(seen, *, deleted=False, **changes):
    """Return the Observation after that change to the spec. None removes a field."""
    old = seen.stack
    new = stack(old.key.name, **{"programRef": None} | json.loads(old.spec.json) | changes)
    kept = {"status": old.status, "annotations": old.annotations}
    deleted_at = seen.now if deleted else old.deleted_at
    new = replace(new, generation=old.generation + 1, deleted_at=deleted_at, **kept)
    return seen._replace(stack=new)


def observe(subject, *others, **changes):
    """Observe a Stack that has no pod, beside those other Stacks."""
    stacks = {each.key: each for each in (subject, *others)}
    neighbours = Neighbours(
        stacks,
        dict.fromkeys(stacks, SOURCE),
        [other.key for other in others if subject.key in other.spec.stacks_needed],
        [(other.key, other.status.identity) for other in others if other.status.identity],
        takers=[other for other in others if str(subject.key) in other.annotations.take_over_from],
        former_owners=[
            other for other in others if str(other.key) in subject.annotations.take_over_from
        ],
        namesakes=others,
    )
    installation = Installation(SETTINGS, idle_seconds=300)
    seen = Observation(
        subject,
        SOURCE,
        None,
        None,
        None,
        neighbours,
        Capacity(5),
        installation,
        Crd.STAYING,
        NOW,
        0.5,
    )
    return seen._replace(**changes)


def pod_for(seen, **changes):
    """Return the running pod that the rules would create for that Observation.

    If it is the pod of a deleted Stack's last update, it was created before the deletion.
    """
    last = seen.stack.status.last_update
    if seen.stack.deleted_at and last and last.pod_uid == changes.get("uid", "pod-1"):
        seen = seen._replace(stack=replace(seen.stack, deleted_at=None), source=SOURCE)
        changes = {"created_at": NOW - 1} | changes
    annotations = decide(seen._replace(pod=None)).action.manifest["metadata"]["annotations"]
    hashes = annotations[FINGERPRINT], annotations[FETCHES], annotations[STAMP]
    pod = Pod(seen.stack.pod_key, 1, "pod-1", seen.stack.key, NOW, False, *hashes)
    return replace(pod, **{"address": "10.0.0.1", "certificate": "certificate"} | changes)


def after(seen, result=None):
    """Return the Observation that follows once the decision is carried out with that result."""
    decision = decide(seen)
    seen = seen._replace(random=seen.random / 2)  # Each run gets a name of its own.
    written = replace(seen.stack, status=decision.status or seen.stack.status)
    if isinstance(decision.action, actions.KeepWaiting):
        return seen._replace(stack=written, last_action=seen.last_action._replace(result=result))
    return seen._replace(
        stack=written, last_action=decision.action and LastAction(decision.action, result)
    )


def cold(seen):
    """Return the Observation without the pods of earlier attempts, so that the next one is new."""
    status = seen.stack.status
    last, check = (x and replace(x, pod_uid=None) for x in (status.last_update, status.last_check))
    status = replace(status, last_update=last, last_check=check)
    return seen._replace(stack=replace(seen.stack, status=status), pod=None, last_action=None)


def loading(seen):
    """Give the Stack a pod, and return the Observation in which it decides to load the project."""
    return after(seen._replace(pod=pod_for(seen)), Answer.DONE)


def loaded(seen, **changes):
    return after(loading(seen), replace(LOADED, **changes))


def selected(seen, resource_count=0, owner=None, organization="", **changes):
    return after(loaded(seen, **changes), StackSelected(resource_count, owner, organization))


def started(seen, state, **fields):
    """Return the Observation in which the agent has reported that state of the Stack's run."""
    ready = selected(seen)
    name = decide(ready).action.run_name
    return after(ready, RunReport(name, state, "host (pid 7)", project=PROJECT, **fields))


def shown(decision):
    """Return the type, reason and message of the condition that gives the cause."""
    *_, condition = (each for each in decision.status.conditions if each.type != "Drifted")
    return condition.type, condition.reason, condition.message


def annotated(seen, **asked):
    """Return the Observation after someone has set those annotations."""
    for name, field in (("approved_plan", "approval"), ("rejected_plan", "rejection")):
        if name in asked:
            asked[field] = SignedRequest.parse(asked.pop(name))
    return seen._replace(
        stack=replace(seen.stack, annotations=seen.stack.annotations._replace(**asked))
    )


def details_of(*ops):
    steps = tuple(Step(op=op, urn=f"urn:pulumi:dev::app::a:b:C::r{n}") for n, op in enumerate(ops))
    return RunDetails(steps, Counter(ops), sum(op in ("delete", "replace") for op in ops))


def succeeded(seen, *ops, **fields):
    """Return the Observation once the run that is due has succeeded with those steps."""
    return after(started(seen, RunState.SUCCEEDED, details=details_of(*ops), **fields))


def stack_preview(status=None, *, generation=1, automatic=False, **spec):
    """Return a preview of the Stack `s`."""
    metadata = {"namespace": "ns", "name": "p", "uid": "p", "resourceVersion": "1"}
    metadata |= {"generation": generation, "creationTimestamp": timestamp(NOW)}
    metadata["labels"] = {AUTOMATIC: "true"} if automatic else {}
    spec = {"stack": "s", "revision": "a" * 40} | spec
    return StackPreview.from_object({"metadata": metadata, "spec": spec, "status": status})
