"""Decides which secrets provider encrypts a stack that already exists.

Pulumi takes the provider from the stack file. If the file has no key, Pulumi switches the stack to
the backend's default provider. That is a passphrase, or on Pulumi Cloud the service's own key.
"""

import tempfile
from pathlib import Path

from agent.engine import cloud
from agent.engine.session import Session
from agent.engine.state import recent_state
from agent.errors import SettingRefused
from agent.project.project_file import write_empty_project
from agent.project.stack_file import StackFile

_DEFAULT = ("", "default")


def settle_provider(session: Session, stack: str, wanted: str) -> None:
    """Keep the stack's provider. If the stack has none yet, give it the wanted one.

    A stack keeps a provider that differs from the wanted one, because a change would make its
    existing ciphertexts unreadable. But if that gives secrets to Pulumi Cloud, it is refused.
    """
    file = StackFile(session.workspace.project.stack_file(stack))
    if not file.has_key:
        _restore_key(session, stack, file, wanted)
    kept = _provider_of(file)
    if wanted in (*_DEFAULT, kept):
        return
    shown = session.workspace.redactor.url
    if not kept and cloud.organization_of(session, stack):
        raise SettingRefused(
            f"Pulumi Cloud encrypts the secrets of the existing stack {stack}, so the secrets"
            f" provider {shown(wanted)} would be ignored. Stop naming a provider, or run"
            f" `pulumi stack change-secrets-provider {shown(wanted)} --stack {stack}`"
        )
    kept = kept or "passphrase"
    if wanted != kept:
        session.show(
            f"The stack {stack} already exists, so it keeps its secrets provider {shown(kept)},"
            f" and does not use {shown(wanted)}"
        )


def _provider_of(file: StackFile) -> str:
    """Return the provider that Pulumi takes from the file, or "" for the backend's default."""
    named = file.encryption.get("secretsprovider", "")
    if named not in (*_DEFAULT, "passphrase"):
        return named
    # Pulumi ignores the name "passphrase". Only a salt selects that provider.
    return "passphrase" if "encryptionsalt" in file.encryption else ""


def _restore_key(session: Session, stack: str, file: StackFile, wanted: str) -> None:
    """Copy the encryption settings from the stack's state to the file."""
    recorded = recent_state(session, stack).deployment.get("secrets_providers") or {}
    details = recorded.get("state") or {}
    named = file.encryption.get("secretsprovider", "")
    if not recorded:
        # Older versions of Pulumi record the provider at the first update, and not when they create
        # the stack.
        if wanted not in _DEFAULT:
            cloud.require_stack_file(session, stack, "the given secrets provider")
        settings = _first_settings(session, wanted if named in _DEFAULT else named)
    elif named and named != details.get("url", recorded["type"]):
        settings = {}  # The artifact asks for a different provider, so the old key does not apply.
    elif recorded["type"] == "passphrase":
        settings = {"encryptionsalt": details["salt"]}
    elif recorded["type"] == "cloud":
        settings = {"secretsprovider": details["url"], "encryptedkey": details["encryptedkey"]}
    else:
        settings = {}
    if settings:
        file.encryption = settings
        file.save()


def _first_settings(session: Session, provider: str) -> dict[str, str]:
    """Return the encryption settings that give a provider to a stack that has none yet."""
    if provider in _DEFAULT:
        return {}
    if provider == "passphrase" and cloud.may_be_cloud(session):
        return _new_salt(session)
    return {"secretsprovider": provider}


def _new_salt(session: Session) -> dict[str, str]:
    """Let Pulumi make a salt for the passphrase, by creating a stack in a scratch backend."""
    with tempfile.TemporaryDirectory() as scratch, session.diagnosing():
        write_empty_project(Path(scratch), "scratch", "yaml")
        env = session.workspace.env | {"PULUMI_BACKEND_URL": f"file://{scratch}"}
        session.command.run(["stack", "init", "scratch", "--no-select"], scratch, env)
        return StackFile(Path(scratch, "Pulumi.scratch.yaml")).encryption
