"""Previews of Stacks, and a repository's projects for them."""

import json

import yaml

from fileserver.programs import REQUESTED_AT
from tests.support.cluster import unique
from tests.support.projects import file_resource


def files_project(name, folder, **contents):
    """Return the text of a project that writes those files, with one block of lines for each."""
    resources = {key: file_resource(folder / key, content) for key, content in contents.items()}
    return yaml.safe_dump({"name": name, "runtime": "yaml", "resources": resources})


def previews_path(stacks):
    return stacks.path.replace("/stacks", "/stackpreviews")


def previews_of(stacks):
    return stacks.cluster.call("GET", previews_path(stacks))["items"]


def create_preview(stacks, name, **spec):
    """Create a StackPreview, unless it exists."""
    kind = {"apiVersion": "pulumi.com/v1", "kind": "StackPreview"}
    manifest = kind | {"metadata": {"name": name}, "spec": spec}
    status, answer = stacks.cluster.send("POST", previews_path(stacks), manifest)
    assert status in (201, 409), answer


def preview_pods(stacks):
    selector = "labelSelector=pulumi.com/preview-name"
    return stacks.cluster.call("GET", f"{stacks.namespace.core}/pods?{selector}")["items"]


def preview(stacks, name, *arguments, **options):
    """Run `flumi preview`, and return its plan."""
    return json.loads(stacks.flumi("preview", name, "--output=json", *arguments, **options).stdout)


def poll_now(stacks, *names):
    """Do what a webhook does: have git and the forge polled."""
    for name in names:
        changes = {"metadata": {"annotations": {REQUESTED_AT: unique("webhook")}}}
        stacks.cluster.call("PATCH", f"{stacks.path}/{name}", changes)


def deployed(stacks, name, commit):
    """Return the status, once the Stack has deployed that commit."""
    stacks.when(
        name, lambda obj: obj["status"].get("lastUpdate", {}).get("lastSuccessfulCommit") == commit
    )
    return stacks.ready(name)


def state_files(stacks):
    """Return the content of every file in the backend."""
    files = (path for path in (stacks.folder / "state").rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files}
