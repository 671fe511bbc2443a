"""Builds small Pulumi YAML projects. A project is a dict of file contents by file name."""

import errno
import json
import os
from contextlib import contextmanager
from pathlib import Path

from tests.support.waiting import eventually


def project(**program):
    return {"Pulumi.yaml": json.dumps({"name": "demo", "runtime": "yaml", **program})}


def file_resource(path, content, **options):
    properties = {"path": str(path), "content": content}
    return {"type": "localfile:index:File", "properties": properties, "options": options}


def locks(env):
    state = Path(env["PULUMI_BACKEND_URL"].removeprefix("file://"))
    return list(state.glob(".pulumi/locks/**/*.json"))


class Gate:
    """A FIFO that the provider reads during an update, so a test decides when that continues."""

    def __init__(self, path):
        self.path = path
        os.mkfifo(path)

    def close_again(self):
        self.path.unlink()
        os.mkfifo(self.path)

    @contextmanager
    def reached(self):
        """Wait until the update is blocked at the gate. It continues when the block ends."""

        def open_once_read():
            try:
                return os.open(self.path, os.O_WRONLY | os.O_NONBLOCK)
            except OSError as error:
                if error.errno != errno.ENXIO:
                    raise

        writer = eventually(open_once_read, seconds=60)
        try:
            yield
        finally:
            self.path.unlink()
            self.path.touch()  # With a plain file in its place, later runs do not block.
            os.close(writer)


def waiting_project(folder, make_gate=Gate):
    """Return a project and its gate. It creates `first`, waits there, then creates `second`."""
    gate = make_gate(folder / "gate")
    # The id depends on the first resource, so the gate is read only after that resource exists.
    reading = {"type": "localfile:index:File", "get": {"id": f"{folder}/${{first.content}}"}}
    resources = {
        "first": file_resource(folder / "first", "gate"),
        "gate": reading,
        "second": file_resource(folder / "second", "after ${gate.content}"),
    }
    return project(resources=resources), gate
