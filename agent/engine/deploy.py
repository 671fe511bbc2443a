"""Fetches an artifact into a temporary workspace, and runs one operation on it."""

import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from agent.engine import operations, stacks
from agent.engine.inspection import inspect
from agent.engine.session import Session
from agent.engine.workspace import Workspace
from agent.errors import InvalidInput
from agent.fetch.artifact import Fetch
from agent.project.backends import relative_state_folder
from agent.project.config import ConfigItem
from agent.project.needs import omissions_to_report
from agent.project.omissions import MAX_NAMED, Omission, explain_lack


class Fetched(NamedTuple):
    workspace: Workspace
    omitted: Sequence[Omission]


@contextmanager
def fetched(fetch: Fetch, subfolder: str) -> Iterator[Fetched]:
    with tempfile.TemporaryDirectory(prefix="flumi-deploy-") as scratch:
        root = Path(scratch, "workspace")
        omitted = fetch.into(root)
        workspace = Workspace(root, subfolder)
        _refuse_relative_backend(workspace)
        yield Fetched(workspace, omitted)


def refuse_missing_files(source: Fetched, unread: Sequence[str]) -> None:
    omissions = omissions_to_report(source.workspace.project, source.omitted, (), unread)
    if needed := [each for each in omissions if each.is_needed]:
        flags = shlex.join(f"--unread-path={each.pattern}" for each in needed[:MAX_NAMED])
        raise InvalidInput(
            f"{explain_lack(needed)}. If the program does not read them, add {flags}"
        )


def deploy(
    session: Session,
    stack: str,
    kind: operations.Kind,
    config: Sequence[ConfigItem],
    *,
    allow_empty: bool,
) -> operations.OperationResult:
    workspace = session.workspace
    # A destroy does not create the stack. If it did, a mistyped name would look like a success.
    stacks.select(session, stacks.StackChoice(stack, create=kind != "destroy"))
    if kind == "up" and not allow_empty:
        _refuse_empty_program(session)
    stacks.install_if_changed(session)
    stacks.set_config(session, config)
    event_log = workspace.root.with_name("events")
    return operations.run(session, kind, operations.OperationOptions(), event_log)


def _refuse_empty_program(session: Session) -> None:
    if session.workspace.project.is_empty() and inspect(session, "").resource_count != 0:
        raise InvalidInput(
            "the program has no resources, so deploying it would delete every resource of the"
            " stack. If you mean to do that, add --allow-empty"
        )


def _refuse_relative_backend(workspace: Workspace) -> None:
    url = workspace.backend_url()
    if relative_state_folder(url) is not None:
        raise InvalidInput(
            f"the project's backend {url} would keep its state in a temporary folder:"
            " set PULUMI_BACKEND_URL"
        )
