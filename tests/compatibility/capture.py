"""Records what this checkout stores and offers: python -m tests.compatibility.capture VERSION

Run it once, on the commit that releases a new format version.
"""

import base64
import getpass
import gzip
import signal
import socket
import sys
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import yaml

from flumi.sandbox.sandbox import Sandbox
from tests.compatibility import interface
from tests.compatibility.snapshot import HERE, REPOSITORY, collection, placeholders, replaced
from tests.support.cluster import Cluster
from tests.support.commands import ROOT, run
from tests.support.git import GitHost
from tests.support.isolation import isolate
from tests.support.manager import Manager
from tests.support.projects import Gate, file_resource, project
from tests.support.stacks import WITH_STACKS, Stacks


def program_for(name, resources=None):
    """Only the Stack names the folder, so the program's digest is portable."""
    return {
        "config": {"folder": {"type": "string"}},
        "resources": {"file": file_resource(f"${{folder}}/{name}", "one"), **(resources or {})},
        "outputs": {"size": "${file.size}", "password": {"fn::secret": "not-a-real-password"}},
    }


def settings(stacks):
    passphrase = {"PULUMI_CONFIG_PASSPHRASE": {"type": "Literal", "literal": {"value": "example"}}}
    return {"config": {"folder": str(stacks.folder)}, "envRefs": passphrase}


def create(stacks, name, resources=None, **spec):
    """Creates a Program and a Stack."""
    stacks.namespace.create(name, program=program_for(name, resources))
    stacks.create(name, name, **settings(stacks), **spec)


def reach_the_resting_states(stacks):
    create(stacks, "settled", writeOutputsToSecret={"name": "settled-outputs"})
    create(stacks, "stalled")
    create(stacks, "suspended")
    create(stacks, "deleting", workspaceReclaimPolicy="Delete")
    for name in ("settled", "stalled", "suspended", "deleting"):
        stacks.ready(name)

    stacks.rewrite("settled", "two")
    stacks.ready("settled", "settled")
    stacks.request("settled")
    stacks.edit("stalled", stack="renamed")
    stacks.edit("suspended", suspend=True)
    stacks.namespace.create("invalid", program={"resorces": {}})
    stacks.create("invalid", "invalid")

    stacks.ready("settled")
    stacks.reason("stalled", "IdentityChanged")
    stacks.reason("suspended", "Suspended")
    stacks.reason("invalid", "SourceUnavailable")


def reach_a_waiting_plan_and_drift(stacks):
    create(stacks, "waiting", approval="Always")
    create(stacks, "drifted")
    stacks.annotate("waiting", approved_plan=stacks.plan("waiting")["id"])
    stacks.ready("waiting")
    stacks.rewrite("waiting", "two")
    stacks.plan("waiting")

    stacks.ready("drifted")
    (stacks.folder / "drifted").write_text("changed by hand")
    stacks.annotate("drifted", drift_request="first")
    stacks.reason("drifted", "DriftDetected")


def reach_a_git_stack_and_a_reader(stacks, repository):
    """The git Stack skips its second commit. The reader takes a plain and a secret output."""
    text = project(name="git", **program_for("git"))["Pulumi.yaml"]
    repository.commit({"infra/Pulumi.yaml": text})
    source = {"projectRepo": repository.url, "repoDir": "infra", "branch": "main", "paths": []}
    stacks.create(None, "git", **settings(stacks), **source)
    outputs = {name: {"stack": "settled", "output": name} for name in ("size", "password")}
    create(stacks, "reader", configFrom=outputs, prerequisites=[{"name": "git"}])
    stacks.ready("reader")

    repository.commit({"README.md": "This file is outside the project."})
    stacks.wait_seconds = 200  # The next poll is a minute away.
    stacks.when("git", lambda obj: obj["status"]["lastUpdate"].get("seenCommit"))
    stacks.ready("git")


def reach_the_passing_states(stacks, cleanup):
    """Each of these lasts only seconds, except the run, which waits until the cleanup."""
    gate = Gate(stacks.folder / "one")
    reading = {"type": "localfile:index:File", "get": {"id": "${folder}/${file.content}"}}
    create(stacks, "mid-run", {"gate": reading})
    cleanup.enter_context(gate.reached())
    stacks.when("mid-run", lambda obj: obj["status"].get("currentUpdate", {}).get("lockHolder"))

    # The second resource fails, since a folder is in its way. Empty folders are not captured.
    (stacks.folder / "blocked").mkdir()
    create(stacks, "failed", {"blocked": file_resource("${folder}/blocked", "${file.content}")})
    stacks.reason("failed", "RetryingAfterFailure")
    stacks.delete("deleting")
    stacks.reason("deleting", "StackProcessing")


def stored_objects(stacks):
    objects = []
    for kind in ("Program", "Stack", "Secret", "StackRun"):
        listed = stacks.cluster.call("GET", collection(stacks, kind))
        for obj in listed["items"]:
            del obj["metadata"]["managedFields"], obj["metadata"]["resourceVersion"]
            if obj["metadata"]["name"] != "flumi-manager-identity":  # It holds a private key.
                objects.append({"apiVersion": listed["apiVersion"], "kind": kind} | obj)
    running = [o["metadata"]["name"] for o in objects if "currentUpdate" in o.get("status", ())]
    assert running == ["mid-run"], "a Stack moved on before the manager was stopped; run this again"
    return objects


def with_portable_log(obj, replacements):
    """A record's log is compressed, so the replacements in the rest of the object miss it."""
    if packed := obj.get("record", {}).get("log"):
        text = replaced(gzip.decompress(base64.b64decode(packed)).decode(), replacements)
        obj["record"]["log"] = base64.b64encode(gzip.compress(text.encode(), mtime=0)).decode()
    return obj


def stored_files(folder):
    """The backend and the deployed files, without the copies that Pulumi never reads again."""
    copies = ("/backups/", ".bak", ".checkpoint.")
    paths = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    kept = sorted(name for name in paths if not any(mark in name for mark in copies))
    return {name: paths[name].read_text() for name in kept}


def capture(cleanup):
    # The folder is made first, so that it is removed only after Pulumi has stopped writing to it.
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
    host = GitHost(Path(cleanup.enter_context(tempfile.TemporaryDirectory())), cleanup)
    repository = host.repository(REPOSITORY)
    tools = isolate()
    sandbox = cleanup.enter_context(Sandbox(tools, manager=False))
    stacks = Stacks(Cluster(sandbox).namespace(), folder)
    manager = Manager(sandbox, cleanup, f"--namespace={stacks.namespace.name}", WITH_STACKS).ready()

    reach_the_resting_states(stacks)
    reach_a_waiting_plan_and_drift(stacks)
    reach_a_git_stack_and_a_reader(stacks, repository)
    program = stacks.namespace.get("settled")
    public = {collect.__name__: collect() for collect in interface.WITHOUT_PROCESSES}
    public |= {collect.__name__: collect(manager, program) for collect in interface.WITH_A_MANAGER}
    reach_the_passing_states(stacks, cleanup)
    manager.signal(signal.SIGKILL)

    user, machine = getpass.getuser(), socket.gethostname()
    portable = {value: name for name, value in placeholders(stacks, manager, host).items()}
    portable |= {str(tools): "/tools", str(sandbox.folder): "/sandbox"}
    portable |= {f"{machine} (pid ": "host (pid "}  # A status and a lock both name the holder.
    portable |= {rf"\"username\":\"{user}\"": r"\"username\":\"user\""}
    portable |= {rf"\"hostname\":\"{machine}\"": r"\"hostname\":\"host\""}
    identity = stacks.get("settled")["status"]["identity"]
    assert {identity["backendDigest"], identity["locationDigest"]} <= portable.keys()
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").stdout.strip()
    return {
        "release": {"commit": commit, "capturedAt": f"{datetime.now(UTC):%FT%TZ}"},
        "interface": {part: sorted(lines) for part, lines in public.items()},
        "objects": [
            with_portable_log(obj, portable) for obj in replaced(stored_objects(stacks), portable)
        ],
        "repository": repository.git("fast-export", "--all") + "\n",
        "files": replaced(stored_files(folder), portable),
    }


class ReadableDumper(yaml.SafeDumper):
    def represent_scalar(self, tag, value, style=None):
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def main(version):
    target = HERE / f"format-{version}"
    if target.exists():
        sys.exit(f"{target} exists, and the record of a released version must not change")
    with ExitStack() as cleanup:
        parts = capture(cleanup)
    target.mkdir()
    for name, content in parts.items():
        text = yaml.dump(content, Dumper=ReadableDumper, sort_keys=False, width=1000)
        header = "# Written by tests/compatibility/capture.py. Do not edit.\n"
        (target / f"{name}.yaml").write_text(header + text)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1].isdigit():
        sys.exit(__doc__)
    main(int(sys.argv[1]))
