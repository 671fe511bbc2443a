"""A model of the API server and the garbage collector. It holds versioned JSON objects.

A stored object is never changed in place, so readers share it without copying.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from kube.errors import Conflict, NotFound
from kube.objects import PODS, Json, ObjectKey, timestamp

NAMESPACE = "ns"


class ObjectChange(NamedTuple):
    version: int
    old: Json | None
    new: Json | None


def key_of(name):
    return ObjectKey(NAMESPACE, name)


def with_metadata(obj, **fields):
    """Return a copy of the object with those fields. A field that is None is removed."""
    metadata = obj["metadata"] | fields
    for name, value in fields.items():
        if value is None:
            del metadata[name]
    return obj | {"metadata": metadata}


def uid_of(obj):
    return obj["metadata"]["uid"]


def owner_of(obj):
    """Return the uid of the object's owner, or None."""
    owners = obj["metadata"].get("ownerReferences")
    return owners[0]["uid"] if owners else None


def is_being_deleted(obj):
    return "deletionTimestamp" in obj["metadata"]


def has_labels(obj, selector):
    """Tell whether the object meets all the terms of a selector such as "a=b,c,!d"."""
    if not selector:
        return True
    labels = obj["metadata"].get("labels", {})
    for term in selector.split(","):
        name, _, value = term.removeprefix("!").partition("=")
        is_there = labels.get(name) == value if value else name in labels
        if is_there == term.startswith("!"):
            return False
    return True


class ModelApiServer:
    def __init__(self, clock):
        self._clock = clock
        self.version = 0
        self._objects = defaultdict(dict)
        self._changes = defaultdict(list)
        self._listeners = defaultdict(list)
        self._places = {}
        """The resource and the key of each object, by its uid."""
        self._names_used = Counter()

    def objects(self, resource):
        """Return a live view of the objects of that kind, by key."""
        return self._objects[resource.plural]

    def changes(self, resource):
        return self._changes[resource.plural]

    def listeners(self, resource):
        """Return the list of functions that are called with each change to that kind."""
        return self._listeners[resource.plural]

    def new_id(self, name):
        self._names_used[name] += 1
        return f"{name}{self._names_used[name]}"

    def get(self, resource, key):
        obj = self.objects(resource).get(key)
        if obj is None:
            raise NotFound(f"{resource.plural} {key} not found")
        return obj

    def create(self, resource, obj):
        key = ObjectKey.of(obj)
        if key in self.objects(resource):
            raise Conflict(f"{resource.plural} {key} already exists")
        uid = self.new_id("pod" if resource is PODS else key.name)
        self._places[uid] = (resource, key)
        now = timestamp(self._clock.now)
        obj = with_metadata(obj, uid=uid, generation=1, creationTimestamp=now)
        created = self._store(resource, obj)
        owner = owner_of(created)
        if owner and owner not in self._places:
            self.delete(resource, key)
        return created

    def update(self, resource, obj):
        """Replace the object. One that is being deleted goes with its last finalizer."""
        key = ObjectKey.of(obj)
        old = self.get(resource, key)
        if obj == old:
            return old
        if is_being_deleted(obj) and resource is not PODS and not obj["metadata"]["finalizers"]:
            self.remove(resource, key)
            return obj
        if obj.get("spec") != old.get("spec"):
            obj = with_metadata(obj, generation=old["metadata"]["generation"] + 1)
        return self._store(resource, obj)

    def delete(self, resource, key, uid=None, orphan=False):
        """Delete the object as a user does. Finalizers and a pod's grace period delay its end."""
        obj = self.get(resource, key)
        if uid not in (None, uid_of(obj)):
            raise Conflict(f"{resource.plural} {key} has another uid")
        if is_being_deleted(obj):
            return obj
        if resource is PODS:
            grace_ends = self._clock.now + obj["spec"].get("terminationGracePeriodSeconds", 30)
            return self._store(PODS, with_metadata(obj, deletionTimestamp=timestamp(grace_ends)))
        finalizers = obj["metadata"].get("finalizers")
        if not finalizers:
            self.remove(resource, key)
            return obj
        going = with_metadata(
            obj,
            deletionTimestamp=timestamp(self._clock.now),
            generation=obj["metadata"]["generation"] + 1,
        )
        if orphan:  # The garbage collector frees the dependents, and then removes its finalizer.
            self._store(resource, with_metadata(going, finalizers=[*finalizers, "orphan"]))
            for kind, dependent in self._dependents_of(obj):
                self._store(kind, with_metadata(dependent, ownerReferences=None))
        return self._store(resource, going)

    def remove(self, resource, key):
        """Remove the object at once, and delete the objects that it owns."""
        obj = self.objects(resource).pop(key)
        del self._places[uid_of(obj)]
        self.version += 1
        self._announce(resource, obj, None)
        for kind, dependent in self._dependents_of(obj):
            self.delete(kind, ObjectKey.of(dependent))

    def _dependents_of(self, owner):
        uid = uid_of(owner)
        everything = [(kind, self.objects(kind)[key]) for kind, key in self._places.values()]
        return [(kind, obj) for kind, obj in everything if owner_of(obj) == uid]

    def _store(self, resource, obj):
        self.version += 1
        obj = with_metadata(obj, resourceVersion=str(self.version))
        key = ObjectKey.of(obj)
        objects = self.objects(resource)
        old = objects.get(key)
        objects[key] = obj
        self._announce(resource, old, obj)
        return obj

    def _announce(self, resource, old, new):
        change = ObjectChange(self.version, old, new)
        self.changes(resource).append(change)
        for listener in self.listeners(resource):
            listener(change)
