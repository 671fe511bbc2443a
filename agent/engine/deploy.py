"""Fetches an artifact and runs one operation on it, in a workspace that lasts only that long."""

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
        _refuse_state_in(workspace)
        yield workspace


def deploy(
    session: Session, stack: str, kind: operations.Kind, config: Sequence[ConfigItem]
) -> operations.Result:
    workspace = session.workspace
    # Destroying a stack that was made for the purpose would hide a mistyped name.
    stacks.select(session, stacks.StackChoice(stack, create=kind != "destroy"))
    stacks.install_if_changed(session)
    stacks.set_config(session, config)
    event_log = workspace.root.with_name("events")
    return operations.run(session, kind, operations.Options(), event_log, diff=kind == "preview")


def _refuse_state_in(workspace: Workspace) -> None:
    url = workspace.backend_url()
    if relative_state_folder(url) is not None:
        raise InvalidInput(
            f"the project's backend {url} would keep its state in a temporary folder:"
            " set PULUMI_BACKEND_URL"
        )
