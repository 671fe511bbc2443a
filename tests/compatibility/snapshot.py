"""The files that hold what one format version wrote, and how to load them on another machine."""

import hashlib
import json
import posixpath
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

HERE = Path(__file__).parent
REPOSITORY = "infra.git"

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


def placeholders(stacks, manager, git_host):
    """The values that differ between machines. One that contains another comes first."""
    # This repeats the agent's formulas on purpose, because stored identities depend on them.
    backend = posixpath.normpath(stacks.backend)
    return {
        "<backend-digest>": _digest_of([backend, []]),
        "<location-digest>": _digest_of([backend, {}]),
        "<folder>": str(stacks.folder),
        "<file-server>": manager.url,
        "<git-host>": git_host.url,
        "<namespace>": stacks.namespace.name,
    }


def _digest_of(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def replaced(value, replacements):
    """A copy of a JSON value, with each replacement made in all of its text."""
    text = json.dumps(value)
    for old, new in replacements.items():
        text = text.replace(old, new)
    return json.loads(text)


class Snapshot:
    def __init__(self, folder):
        self.folder = folder

    def __str__(self):
        return self.folder.name

    def read(self, name):
        return yaml.load((self.folder / f"{name}.yaml").read_text(), yaml.CSafeLoader)

    def removed_from_interface(self, collector, *arguments):
        """The items that this version had and that the collector no longer finds."""
        return sorted(set(self.read("interface")[collector.__name__]) - collector(*arguments))

    def restore(self, stacks, manager, git_host):
        """Writes the files and creates the objects. Returns the objects by kind and name."""
        if (self.folder / "repository.yaml").exists():
            git_host.repository(REPOSITORY).git("fast-import", input=self.read("repository"))
        values = placeholders(stacks, manager, git_host)
        objects = replaced(self.read("objects"), values)
        objects = replaced(objects, self._times_an_hour_ago(objects))
        uids = {}
        for obj in objects:
            uids[obj["metadata"]["uid"]] = _create(stacks, replaced(obj, uids))
        # The backend's history names its owners by their uids too.
        for name, text in replaced(self.read("files"), values | uids).items():
            (stacks.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (stacks.folder / name).write_text(text)
        objects = replaced(objects, uids)
        for obj in objects:
            if "status" in obj:
                _put(stacks, obj, {"status": obj["status"]}, "/status")
        return {(obj["kind"], obj["metadata"]["name"]): obj for obj in objects}

    def _times_an_hour_ago(self, objects):
        """Moves the capture to an hour ago, so that a retry is due whatever today's date is."""
        captured = datetime.fromisoformat(self.read("release")["capturedAt"])
        shift = datetime.now(UTC) - timedelta(hours=1) - captured
        # In this order, no new time is mistaken for an old one and moved twice.
        times = sorted(set(_TIMESTAMP.findall(json.dumps(objects))), reverse=shift > timedelta())
        return {time: f"{datetime.fromisoformat(time) + shift:%FT%TZ}" for time in times}


SNAPSHOTS = [Snapshot(folder) for folder in sorted(HERE.glob("format-*"))]


def collection(stacks, kind):
    namespace = stacks.namespace
    paths = {"Program": namespace.programs, "Stack": stacks.path}
    paths["StackRun"] = namespace.programs.replace("programs", "stackruns")
    return paths.get(kind) or f"{namespace.core}/{kind.lower()}s"


def _create(stacks, obj):
    """Only the API server can set a generation or a deletion, so this edits and deletes to suit."""
    metadata, path = obj["metadata"], collection(stacks, obj["kind"])
    ours = ("name", "labels", "annotations", "finalizers", "ownerReferences")
    body = {key: value for key, value in obj.items() if key not in ("metadata", "status")}
    manifest = body | {"metadata": {key: metadata[key] for key in ours if key in metadata}}
    deleted = "deletionTimestamp" in metadata
    edits = metadata.get("generation", 1) - 1 - deleted  # A deletion adds a generation too.
    versions = [_earlier_version(body, number) for number in range(edits)] + [body]
    created = stacks.cluster.call("POST", f"{path}?fieldValidation=Strict", manifest | versions[0])
    for version in versions[1:]:
        _put(stacks, obj, version)
    if deleted:
        stacks.cluster.call("DELETE", f"{path}/{metadata['name']}")
    return created["metadata"]["uid"]


def _earlier_version(body, number):
    part, field = ("spec", "stack") if body["kind"] == "Stack" else ("program", "description")
    return body | {part: body[part] | {field: f"earlier-{number}"}}


def _put(stacks, obj, fields, subresource=""):
    """The write is strict, so it fails if today's CRD lacks a stored field."""
    path = f"{collection(stacks, obj['kind'])}/{obj['metadata']['name']}"
    body = stacks.cluster.call("GET", path) | fields
    stacks.cluster.call("PUT", f"{path}{subresource}?fieldValidation=Strict", body)
