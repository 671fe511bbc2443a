"""Stores configuration so that a YAML program gets text as it was given, or else refuses it."""

import json
from dataclasses import replace

from agent.engine.session import Session
from agent.engine.yaml_host import exact_spellings
from agent.errors import SettingRefused
from agent.project.config import ResolvedItem
from agent.project.yaml_values import YamlProgram


def keep_text(session: Session, items: list[ResolvedItem]) -> list[ResolvedItem]:
    program = YamlProgram(session.workspace.project)
    last_of_key = {item.steps[0]: item for item in items}
    return [
        _kept(session, program, item) if item is last_of_key[item.steps[0]] else item
        for item in items
    ]


def _kept(session: Session, program: YamlProgram, item: ResolvedItem) -> ResolvedItem:
    key, text = str(item.steps[0]), item.value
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
