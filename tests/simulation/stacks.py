"""The Stacks in the model API server: how users change them, and how the checks read them."""

import json
from typing import NamedTuple

from controllers.api.annotations import REFRESH_REQUEST, Annotations
from controllers.api.stack import STACKS, StackStatus, read_status
from controllers.api.workspace_pods import pod_key_for
from kube.objects import Json, ObjectKey, Resource
from tests.simulation.admission import SIGNED_ANNOTATIONS
from tests.simulation.api_server import is_being_deleted, key_of, uid_of, with_metadata

CRDS = Resource(
    "apiextensions.k8s.io", "v1", "customresourcedefinitions", "CustomResourceDefinition"
)

_CRD = ObjectKey("", str(STACKS))
_NEW_STATUS = {"observedGeneration": -1}
_NO_PART_OF_A_WISH = {"suspend": None, "windows": None, "pullRequests": None}
_RESTORED = (*SIGNED_ANNOTATIONS, REFRESH_REQUEST)
"""The annotations that a backup brings back."""


class StackSnapshot(NamedTuple):
    """A Stack as the API server has it. This uses only the API's types."""

    obj: Json
    key: ObjectKey
    uid: str
    generation: int
    is_deleted: bool
    annotations: Annotations
    spec: Json
    status: StackStatus

    def annotation(self, name):
        return self.obj["metadata"].get("annotations", {}).get(name, "")

    @property
    def labels(self):
        return self.obj["metadata"].get("labels", {})

    @property
    def version(self):
        return int(self.obj["metadata"]["resourceVersion"])

    @property
    def pod_key(self):
        return pod_key_for(self.key, self.uid)

    @property
    def producers(self):
        """The Stacks whose outputs this one uses."""
        return [key_of(use["stack"]) for use in self.spec.get("configFrom", {}).values()]

    @property
    def prerequisites(self):
        named = [key_of(each["name"]) for each in self.spec.get("prerequisites", ())]
        return named + self.producers


class StackLedger:
    def __init__(self, world):
        self._world = world
        self._api = world.api
        self.by_key = {}
        self.last_by_uid = {}
        """The last state of every Stack that there has been."""
        self.specs = {}
        """The spec of every Stack, by uid and generation."""
        self._generations = {}
        self.changed_at = 0
        self.edited_at = 0
        """The time of the last change to a Stack, other than to its status."""
        self.crd_is_deleted = False
        self.deleted_with_crd = set()
        self._deleted_since = {}
        self._lost = set()
        self._api.create(CRDS, {"metadata": {"name": _CRD.name, "finalizers": ["cleanup"]}})
        self._api.listeners(STACKS).append(self._note_change)

    def all(self):
        return self.by_key.values()

    def wish_at(self, uid, generation):
        """Return what the Stack asked for at that generation, as far as that changes its runs."""
        spec = self.specs.get((uid, generation), {}) | _NO_PART_OF_A_WISH
        is_deleted = generation >= self._deleted_since.get(uid, generation + 1)
        return uid, is_deleted, json.dumps(spec, sort_keys=True)

    def generation_of(self, uid, update):
        """Return the generation that an update ran at, or 0 if that was before a restore."""
        return self._generations.get((uid, update.generation), 0)

    def create(self, name, spec, status=_NEW_STATUS, annotations=None):
        if key_of(name) in self.by_key or self.crd_is_deleted:
            return
        defaults = {"stack": name, "programRef": {"name": "app"}}
        obj = {
            "metadata": key_of(name)._asdict(),
            "spec": _without_nulls(defaults | spec),
            "status": status,
        }
        self._api.create(STACKS, with_metadata(obj, annotations=annotations))

    def edit(self, stack, changes):
        self._api.update(STACKS, stack.obj | {"spec": _without_nulls(stack.spec | changes)})

    def annotate(self, stack, name, value):
        annotations = stack.obj["metadata"].get("annotations", {}) | {name: value}
        self._api.update(STACKS, with_metadata(stack.obj, annotations=_without_nulls(annotations)))

    def set_labels(self, stack, labels):
        self._api.update(STACKS, with_metadata(stack.obj, labels=labels))

    def touch(self, stack):
        """Change a label that means nothing, so that the manager looks at the Stack again."""
        self.set_labels(stack, stack.labels | {"touched": str(self._api.version)})

    def delete(self, stack, orphan=False):
        self._api.delete(STACKS, stack.key, orphan=orphan)

    def delete_crd(self):
        self.crd_is_deleted = True
        self._api.delete(CRDS, _CRD)
        for stack in list(self.all()):
            if not stack.is_deleted:
                self.deleted_with_crd.add(stack.uid)
                self.delete(stack)

    def restore(self, stack, with_status):
        """Lose the object, and bring it back from a backup with a new uid."""
        self._lost.add(stack.uid)
        self._api.remove(STACKS, stack.key)
        status = stack.obj["status"] if with_status else _NEW_STATUS
        kept = {name: value for name in _RESTORED if (value := stack.annotation(name))}
        self.create(stack.key.name, {"programRef": None} | stack.spec, status, kept or None)

    def _note_change(self, change):
        judge = self._world.judge
        key = ObjectKey.of(change.new or change.old)
        before = self.by_key.get(key)
        self.changed_at = self._world.clock.now
        if change.new is None:
            del self.by_key[key]
            if before.uid not in self._lost:
                judge.stack_removed(before)
            return
        has_same_status = before and before.obj["status"] is change.new["status"]
        status = before.status if has_same_status else read_status(change.new)
        stack = _snapshot_of(change.new, status)
        self.by_key[key] = stack
        self.last_by_uid[stack.uid] = stack
        if before and not has_same_status:
            if status.spec_version != before.status.spec_version:
                version = status.spec_version.generation
                self._generations[stack.uid, version] = status.observed_generation
            judge.status_written(before, stack)
            return
        self.edited_at = self._world.clock.now
        self.specs[stack.uid, stack.generation] = stack.spec
        if stack.is_deleted and not before.is_deleted:
            self._deleted_since[stack.uid] = stack.generation
            judge.stack_deleted(stack, "orphan" in stack.obj["metadata"]["finalizers"])
        judge.stack_changed(before, stack)


def _snapshot_of(obj, status):
    return StackSnapshot(
        obj=obj,
        key=ObjectKey.of(obj),
        uid=uid_of(obj),
        generation=obj["metadata"]["generation"],
        is_deleted=is_being_deleted(obj),
        annotations=Annotations.from_metadata(obj["metadata"]),
        spec=obj["spec"],
        status=status,
    )


def _without_nulls(spec):
    return {field: value for field, value in spec.items() if value is not None}
