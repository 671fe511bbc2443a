"""Gives the command line the Stacks that the controller's rules have produced."""

import json

from controllers.api.annotations import (
    APPROVED_PLAN,
    DRIFT_REQUEST,
    REJECTED_PLAN,
    REQUEST,
    ROLLBACK,
)
from controllers.api.stack import status_as_json
from controllers.stack.rules.decide import decide
from controllers.stack.run.records import manifest_of
from fileserver.programs import REQUESTED_AT
from flumi.cluster.objects import StoredStack


def as_object(stack):
    """Return the Stack as the API server would."""
    annotations = {
        REQUEST: stack.annotations.reconcile_request,
        APPROVED_PLAN: stack.annotations.approval.value,
        REJECTED_PLAN: stack.annotations.rejection.value,
        ROLLBACK: stack.annotations.rollback.value,
        DRIFT_REQUEST: stack.annotations.drift_request,
        REQUESTED_AT: stack.annotations.poll_request,
    }
    metadata = stack.key._asdict() | {"uid": stack.uid, "generation": stack.generation}
    metadata |= {"resourceVersion": "1", "annotations": {k: v for k, v in annotations.items() if v}}
    spec = json.loads(stack.spec.json)
    status = status_as_json(stack.status)
    stored = {"kind": "Stack", "metadata": metadata, "spec": spec, "status": status}
    return json.loads(json.dumps(stored))


def as_stored_stack(seen):
    return StoredStack(as_object(seen.stack))


def record_of(ending):
    """Return the StackRun for the run that ends in that Observation, as the API server would."""
    manifest = manifest_of(ending.stack, decide(ending).ended)
    return manifest | {"metadata": manifest["metadata"] | {"resourceVersion": "1"}}


class Replay:
    """A client whose reads return those objects, one after another."""

    def __init__(self, objects, records=()):
        self._objects = list(objects)
        self._records = {record["metadata"]["name"]: record for record in records}
        self.patches = []

    async def get(self, resource, key):
        if resource.kind == "StackRun":
            return self._records[key.name]
        assert self._objects, "the command is still waiting"
        return self._objects.pop(0)

    async def list_all(self, *_):
        return list(self._records.values())

    async def merge_patch(self, resource, key, changes):
        self.patches.append(changes["metadata"]["annotations"])
        return await self.get(resource, key)
