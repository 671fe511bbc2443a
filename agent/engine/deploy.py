"""Fetches an artifact into a temporary workspace, and runs one operation on it."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from agent.engine import operations, stacks
from agent.engine.session import Session
from agent.engine.workspace import Workspace
from agent.errors import InvalidInput
from agent.fetch.artifact import Fetch
from agent.project.backends import relative_state_folder
from agent.project.config import ConfigItem


@contextmanager
def fetched(fetch: Fetch, subfolder: str) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="flumi-deploy-") as scratch:
        root = Path(scratch, "workspace")
        fetch.into(root)
        workspace = Workspace(root, subfolder)
        _refuse_relative_backend(workspace)
        yield workspace


def deploy(
    session: Session, stack: str, kind: operations.Kind, config: Sequence[ConfigItem]
) -> operations.Result:
    workspace = session.workspace
    # A destroy does not create the stack. If it did, a mistyped name would look like a success.
    stacks.select(session, stacks.StackChoice(stack, create=kind != "destroy"))
    stacks.install_if_changed(session)
    stacks.set_config(session, config)
    event_log = workspace.root.with_name("events")
    return operations.run(session, kind, operations.Options(), event_log)


def _refuse_relative_backend(workspace: Workspace) -> None:
    url = workspace.backend_url()
    if relative_state_folder(url) is not None:
        raise InvalidInput(
            f"the project's backend {url} would keep its state in a temporary folder:"
            " set PULUMI_BACKEND_URL"
        )
