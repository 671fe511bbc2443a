"""Prepares a stack for an update: selection, encryption settings, configuration, dependencies."""

import json
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from agent.engine.session import Session, check_name
from agent.errors import InstallFailed, InvalidInput, PulumiFailed, StackNotFound
from agent.project.config import ConfigItem, Placement, secret_texts
from agent.project.file_backend import remove_empty_attributes
from agent.project.stack_file import StackFile

_ENCRYPTIONS_AT_ONCE = 4
_STACK_NAME = re.compile(r"(?!-|\.\./)[\w.-]{1,100}(?:/[\w.-]{1,100}){0,2}", re.ASCII)
_SCRATCH_KEY = "flumi:value"


class StackChoice(NamedTuple):
    name: str
    create: bool = False
    secrets_provider: str = ""


def select(session: Session, choice: StackChoice) -> None:
    name, create, secrets_provider = choice
    check_stack_name(name)
    workspace, automation = session.workspace, session.automation()
    remove_empty_attributes(workspace.backend_url(), workspace.project.name, name)
    own_provider = StackFile(workspace.project.stack_file(name)).encryption.get("secretsprovider")
    try:
        with session.diagnosing():
            automation.select_stack(name)
    except StackNotFound:
        if not create:
            raise
        # Unless it is told, `stack init` replaces the file's provider with a passphrase.
        automation.secrets_provider = secrets_provider or own_provider
        with session.diagnosing():
            automation.create_stack(name)
    else:
        _restore_encryption(session, name, secrets_provider)
        kept = StackFile(workspace.project.stack_file(name)).encryption.get("secretsprovider")
        if secrets_provider not in ("", "default", kept or "passphrase"):
            session.show(f"The stack {name} exists, and keeps its own secrets provider")
    workspace.stack = name
    workspace.stack_files[workspace.project.home, name] = workspace.project.stack_file(name)


def check_stack_name(name: str) -> None:
    if not _STACK_NAME.fullmatch(name):
        raise InvalidInput(
            f"the stack's name {name[:100]!r} must be [[ORG/]PROJECT/]NAME, each of 1 to 100"
            ' letters, digits, "_", "." or "-", and must not start with a dash'
        )


def _restore_encryption(session: Session, name: str, secrets_provider: str) -> None:
    """Given a stack file that names no provider, Pulumi would switch the stack to its default."""
    file = StackFile(session.workspace.project.stack_file(name))
    if file.has_key:
        return
    state = json.loads(session.pulumi("stack", "export", f"--stack={name}"))
    recorded = (state.get("deployment") or {}).get("secrets_providers") or {}
    details = recorded.get("state") or {}
    named = file.encryption.get("secretsprovider")
    if named and named != details.get("url", recorded.get("type")):
        return  # The artifact has moved to another provider.
    if recorded.get("type") == "passphrase":
        file.encryption = {"encryptionsalt": details["salt"]}
    elif recorded.get("type") == "cloud":
        file.encryption = {
            "secretsprovider": details["url"],
            "encryptedkey": details["encryptedkey"],
        }
    elif not recorded and secrets_provider not in ("", "default"):
        # Older versions record the provider with the first update, not at creation.
        file.encryption = {"secretsprovider": secrets_provider}
    else:
        return
    file.save()


def describe(session: Session) -> dict[str, Any]:
    """The selected stack's entry in `pulumi stack ls --json`."""
    name = session.workspace.selected_stack()
    # Not the SDK's list_stacks, which cannot parse every version's times.
    entries: list[dict[str, Any]] = json.loads(session.pulumi("stack", "ls", "--json"))
    namesakes = [e for e in entries if e["name"].rpartition("/")[2] == name.rpartition("/")[2]]
    if not namesakes:
        raise StackNotFound(f"the stack {name!r} no longer exists")
    return max(namesakes, key=lambda entry: (entry["name"] == name, entry["current"]))


def install(session: Session) -> None:
    workspace = session.workspace
    workspace.installed = None
    try:
        with session.diagnosing():
            session.automation().install(on_output=session.show)
    except PulumiFailed as error:
        raise InstallFailed(f"install failed: {error}") from None
    workspace.installed = workspace.dependencies


def install_if_changed(session: Session) -> bool:
    workspace = session.workspace
    changed = workspace.dependencies not in (None, workspace.installed)
    if changed:
        install(session)
    return changed


def add_environments(session: Session, environments: Sequence[str]) -> None:
    stack = session.workspace.selected_stack()
    for environment in environments:
        check_name("an environment's name", environment)
    if environments:
        with session.diagnosing():
            session.automation().add_environments(stack, *environments)


def set_config(session: Session, items: Sequence[ConfigItem]) -> None:
    """Sets all of the items or none."""
    if not items:
        return
    project = session.workspace.project.name
    file = StackFile(session.workspace.project.stack_file(session.workspace.selected_stack()))
    placements = [Placement.of(item, project) for item in items]
    session.workspace.redactor.learn_config(text for item in items for text in secret_texts(item))
    plaintexts = [text for placement in placements for text in placement.plaintexts()]
    ciphertexts = _encrypt(session, file, list(dict.fromkeys(plaintexts)))
    config = file.config(project)
    for placement in placements:
        placement.apply(config, ciphertexts)
    file.save()


def _encrypt(session: Session, file: StackFile, texts: list[str]) -> dict[str, str]:
    """Has Pulumi encrypt each text into a scratch file, reading it from standard input."""
    stack = session.workspace.selected_stack()

    def encrypt(text: str) -> StackFile:
        with tempfile.TemporaryDirectory() as folder:
            scratch = StackFile(Path(folder, "Pulumi.scratch.yaml"))
            scratch.encryption = file.encryption
            scratch.save()
            options = ("--secret", f"--stack={stack}", f"--config-file={scratch.path}")
            # Pulumi takes one newline off the end.
            session.pulumi("config", "set", _SCRATCH_KEY, *options, stdin=_encoded(text) + b"\n")
            return StackFile(scratch.path)

    def remember(text: str, result: StackFile) -> None:
        known[text] = result.settings["config"][_SCRATCH_KEY]["secure"]

    # Each costs a start of Pulumi, so those of the last call are kept while the key stays.
    key, known = session.workspace.ciphertexts
    known = {text: known[text] for text in texts if text in known} if key == file.encryption else {}
    missing = [text for text in texts if text not in known]
    if missing:
        first = encrypt(missing[0])
        file.encryption = first.encryption  # It may have made the key that the others must share.
        remember(missing[0], first)
        with ThreadPoolExecutor(_ENCRYPTIONS_AT_ONCE) as threads:
            for text, result in zip(missing[1:], threads.map(encrypt, missing[1:]), strict=True):
                remember(text, result)
    # With no key in the file, as on Pulumi Cloud, a ciphertext belongs to one stack alone.
    session.workspace.ciphertexts = (file.encryption, known if file.encryption else {})
    return known


def _encoded(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InvalidInput("a secret value is not valid UTF-8") from None
