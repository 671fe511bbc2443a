"""Stores configuration so that a YAML program gets text as it was given, or else refuses it."""

import json
from dataclasses import replace

from agent.engine.session import Session
from agent.engine.yaml_host import exact_spellings
from agent.errors import SettingRefused
from agent.project.config import ConfigItem, ResolvedItem
from agent.project.yaml_values import YamlProgram


def keep_text(session: Session, items: list[ResolvedItem]) -> list[ResolvedItem]:
    """Return the items, with quotes around each text that the YAML host would otherwise change."""
    program = YamlProgram(session.workspace.project)
    last_of_key = {item.steps[0]: item for item in items}
    kept = []
    for item in items:
        is_last = item is last_of_key[item.steps[0]]
        stored = _as_stored(session, program, item) if is_last else item
        kept.append(stored)
        if stored is not item and item.item.secret:
            kept.append(_unquoted_copy(session, item))
    return kept


def _unquoted_copy(session: Session, item: ResolvedItem) -> ResolvedItem:
    """Return an extra item that holds the secret without its quotes.

    Pulumi masks a secret only in the form in which the configuration has it.
    """
    name = str(item.steps[0]).partition(":")[2]
    copy = ConfigItem(f"flumi:unquoted-{name}", item.value, secret=True)
    return ResolvedItem.of(copy, session.workspace.project.name)


def _as_stored(session: Session, program: YamlProgram, item: ResolvedItem) -> ResolvedItem:
    """Return the item in a form that reaches the program unchanged. Raise if it is misprinted."""
    key = str(item.steps[0])
    text = item.value
    if len(item.steps) > 1 or not isinstance(text, str):
        return item  # Inside a list or an object, the host keeps each type.
    # A provider reads the keys of its namespace too, and would not remove the quotes.
    is_own = key.startswith(f"{session.workspace.project.name}:")
    if is_own and program.would_change(key, text, given_as_text=item.item.value == text):
        exact = exact_spellings(session)
        if "plain" in exact:
            return item
        if "quoted" in exact:
            return replace(item, value=json.dumps(text))
    if program.would_misprint(key, text):
        raise SettingRefused(
            f"the program puts the config key {item.item.key!r} into longer text, where Pulumi's"
            " YAML host would change its value, as from 1000000 to 1e+06. Use a key without a"
            " namespace, and declare it in the program with `type: string`. That needs Pulumi's"
            " YAML host 1.19.2 or later"
        )
    return item
