"""Stores configuration so that a YAML program gets text as it was given, or else refuses it."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

from agent.engine.session import Session
from agent.errors import SettingRefused
from agent.project.config import ResolvedItem
from agent.project.yaml_values import YamlProgram

_SAMPLE = "123456789012"
_SAMPLES = {"plain": _SAMPLE, "quoted": json.dumps(_SAMPLE)}

_exact_by_path: dict[str, list[str]] = {}
"""The spellings that each YAML host passes on exactly, by the PATH that leads to the host."""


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
        exact = _exact_spellings(session)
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


def _exact_spellings(session: Session) -> list[str]:
    """Current hosts read a value in JSON's quotes as the text inside them, and old ones do not.

    A host does not tell its version, so let it run a program in a scratch backend.
    """
    path = session.workspace.env["PATH"]
    if path not in _exact_by_path:
        outputs = _outputs_of_samples(session)
        _exact_by_path[path] = [name for name in _SAMPLES if outputs[name] == [_SAMPLE, _SAMPLE]]
    return _exact_by_path[path]


def _outputs_of_samples(session: Session) -> dict[str, object]:
    program = {
        "name": "scratch",
        "runtime": "yaml",
        "config": {f"declared-{name}": {"type": "string"} for name in _SAMPLES},
        "outputs": {name: [f"${{{name}}}", f"${{declared-{name}}}"] for name in _SAMPLES},
    }
    config = _SAMPLES | {f"declared-{name}": text for name, text in _SAMPLES.items()}
    with tempfile.TemporaryDirectory() as scratch, session.diagnosing():
        Path(scratch, "Pulumi.yaml").write_text(json.dumps(program))
        Path(scratch, "Pulumi.scratch.yaml").write_text(json.dumps({"config": config}))
        env = session.workspace.env | {
            "PULUMI_BACKEND_URL": f"file://{scratch}",
            "PULUMI_CREDENTIALS_PATH": scratch,
            "PULUMI_CONFIG_PASSPHRASE": "scratch",
        }
        for command in ("stack init --no-select", "up --yes --skip-preview", "stack output --json"):
            result = session.command.run([*command.split(), "--stack=scratch"], scratch, env)
    outputs: dict[str, object] = json.loads(result.stdout)
    return outputs
