"""Asks Pulumi about what only Pulumi Cloud has: organizations and remote configuration."""

import json

from semver import VersionInfo

from agent.engine.session import Session
from agent.errors import PulumiFailed, SettingRefused

# Every other backend has this one organization.
_NO_ORGANIZATION = "organization"
_FIRST_WITH_REMOTE_CONFIG = VersionInfo(3, 174)


def may_be_cloud(session: Session) -> bool:
    """Return False if the backend is known not to be Pulumi Cloud.

    With no URL, Pulumi uses the backend of the last `pulumi login`, or else Pulumi Cloud.
    """
    return session.workspace.backend_url().partition("://")[0] in ("", "http", "https")


def organization_of(session: Session, stack: str) -> str:
    """Return the organization in which Pulumi finds the stack, or "" on other backends."""
    if not may_be_cloud(session):
        return ""
    if "/" not in stack:
        flags = ("--show-name", "--fully-qualify-stack-names", f"--stack={stack}")
        stack = session.pulumi("stack", *flags)
    first, slash, _ = stack.partition("/")
    return first if slash and first != _NO_ORGANIZATION else ""


def require_stack_file(session: Session, stack: str, setting: str) -> None:
    """Refuse the setting if the stack has remote configuration, so that Pulumi ignores its file."""
    workspace = session.workspace
    if workspace.version < _FIRST_WITH_REMOTE_CONFIG or not may_be_cloud(session):
        return
    # Pulumi tells this only by a warning, and only if the stack file exists.
    file = workspace.project.stack_file(stack)
    if is_missing := not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("{}")
    arguments = ["config", "env", "ls", "--json", f"--stack={stack}"]
    try:
        with session.diagnosing():
            listed = session.command.run(arguments, str(workspace.project.folder), workspace.env)
    except PulumiFailed as error:
        if "does not support environments" in str(error):  # The last login was to another backend.
            return
        raise
    finally:
        if is_missing:
            file.unlink()
    if "this stack uses remote config" in listed.stderr:
        raise SettingRefused(
            f"the stack {stack} keeps its configuration in the ESC environment"
            f" {', '.join(json.loads(listed.stdout))}, so Pulumi would ignore {setting}."
            " Move that to Pulumi Cloud, and stop giving it here"
        )
