"""Prepares a stack for an update: selection, encryption settings, configuration, dependencies."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from agent.engine.ciphertexts import ciphertexts_for
from agent.engine.cloud import require_stack_file
from agent.engine.encryption import settle_provider
from agent.engine.exact_text import keep_text
from agent.engine.policies import is_pack
from agent.engine.session import Session, check_name
from agent.engine.state import recent_state
from agent.engine.yaml_host import refuse_ignored_merge
from agent.errors import (
    InstallFailed,
    InstallWithoutRuntime,
    InvalidInput,
    PulumiFailed,
    RuntimeMissing,
    StackNotFound,
)
from agent.project.config import ConfigItem, ResolvedItem, secret_texts
from agent.project.file_backend import remove_empty_attributes
from agent.project.stack_file import StackFile

_STACK_NAME = re.compile(r"(?!-|\.\./)[\w.-]{1,100}(?:/[\w.-]{1,100}){0,2}", re.ASCII)
_CREATED = re.compile(r"^Created stack '", re.MULTILINE)


class StackChoice(NamedTuple):
    name: str
    create: bool = False
    secrets_provider: str = ""


def select(session: Session, choice: StackChoice, *, is_current: bool = False) -> bool:
    """Select the stack in the workspace. If it is missing and `choice.create` is set, create it.

    `is_current` says that this is the stack which Pulumi selected last. Return whether it is new.
    """
    name = choice.name
    check_stack_name(name)
    refuse_ignored_merge(session)
    workspace = session.workspace
    remove_empty_attributes(workspace.backend_url(), workspace.project.name, name)
    session.last_state = None
    is_new = not is_current and _select_or_create(session, choice)
    if not is_new:
        try:
            recent_state(session, name)  # Inspecting and masking use this read too.
            settle_provider(session, name, choice.secrets_provider)
        except StackNotFound:
            if not (choice.create and is_current):
                raise
            return select(session, choice)
    workspace.stack = name
    workspace.stack_files[workspace.project.stack_scope, name] = workspace.project.stack_file(name)
    return is_new


def _select_or_create(session: Session, choice: StackChoice) -> bool:
    """Return True if Pulumi says that it has created the stack."""
    workspace = session.workspace
    arguments = ["stack", "select", "--stack", choice.name]
    if choice.create:
        # Without an explicit provider, Pulumi would replace the stack file's with a passphrase.
        file = StackFile(workspace.project.stack_file(choice.name))
        provider = choice.secrets_provider or file.encryption.get("secretsprovider")
        arguments += ["--create", *(["--secrets-provider", provider] if provider else [])]
    with session.diagnosing():
        done = session.command.run(arguments, str(workspace.project.folder), workspace.env)
    is_new = bool(_CREATED.search(done.stdout + done.stderr))
    if is_new:
        workspace.state_has_secrets = False
    return is_new


def check_stack_name(name: str) -> None:
    if not _STACK_NAME.fullmatch(name):
        raise InvalidInput(
            f"the stack's name {name[:100]!r} must be [[ORG/]PROJECT/]NAME, each of 1 to 100"
            ' letters, digits, "_", "." or "-", and must not start with a dash'
        )


def describe(session: Session) -> dict[str, Any]:
    """Return the selected stack's entry in `pulumi stack ls --json`."""
    name = session.workspace.selected_stack()
    # The SDK's list_stacks cannot parse the timestamps of every Pulumi version.
    entries: list[dict[str, Any]] = json.loads(session.pulumi("stack", "ls", "--json"))
    short_name = name.rpartition("/")[2]
    same_name = [entry for entry in entries if entry["name"].rpartition("/")[2] == short_name]
    if not same_name:
        raise StackNotFound(f"the stack {name!r} no longer exists")
    return max(same_name, key=lambda entry: (entry["name"] == name, entry["current"]))


def install(session: Session) -> None:
    """Run `pulumi install`, with the download cache if there is one."""
    workspace = session.workspace
    workspace.installed_fingerprint = None
    caching: AbstractContextManager[None] = nullcontext()
    if workspace.cache:
        caching = workspace.cache.around_install(workspace.project.wanted_packages(), session.show)
    packs = filter(is_pack, workspace.project.policy_folders)
    try:
        with caching, session.diagnosing():
            session.automation().install(on_output=session.show)
            for folder in filter(workspace.project.pack_fingerprint, packs):
                session.command.run(["install"], str(folder), workspace.env, session.show)
    except RuntimeMissing as error:
        raise InstallWithoutRuntime(f"install failed: {error}", error.toolchain) from None
    except PulumiFailed as error:
        raise InstallFailed(f"install failed: {error}") from None
    workspace.installed_fingerprint = workspace.dependency_fingerprint


def install_if_changed(session: Session) -> bool:
    """Install dependencies if they changed since the last install. Return whether it ran."""
    changed = session.workspace.needs_install
    if changed:
        install(session)
    return changed


def add_environments(session: Session, environments: Sequence[str]) -> None:
    stack = session.workspace.selected_stack()
    for environment in environments:
        check_name("an environment's name", environment)
    if environments:
        require_stack_file(session, stack, "the given environments")
        with session.diagnosing():
            session.automation().add_environments(stack, *environments)
        _note_given(session, list(environments))


def set_config(session: Session, items: Sequence[ConfigItem]) -> None:
    """Write the items to the stack file. If any item is invalid, write none of them."""
    if not items:
        return
    project = session.workspace.project.name
    stack = session.workspace.selected_stack()
    require_stack_file(session, stack, "the given configuration values")
    file = StackFile(session.workspace.project.stack_file(stack))
    resolved_items = [ResolvedItem.of(item, project) for item in items]
    session.workspace.redactor.learn_config(text for item in items for text in secret_texts(item))
    resolved_items = keep_text(session, resolved_items)
    ciphertexts = ciphertexts_for(session, file, resolved_items)
    config = file.config(project)
    for resolved in resolved_items:
        resolved.apply(config, ciphertexts)
    file.save()
    for item in items:
        _note_given(session, vars(item))


def _note_given(session: Session, setting: object) -> None:
    text = json.dumps(setting, sort_keys=True)
    session.workspace.config_given.add(hashlib.sha256(text.encode()).hexdigest())
