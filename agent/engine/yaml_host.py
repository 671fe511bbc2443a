"""Finds out what the installed YAML host can do.

A host does not tell its version, so each question is a small program, run in a scratch backend.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

from agent.engine.session import Session
from agent.errors import PulumiFailed, SettingRefused

_SAMPLE = "123456789012"
_SPELLINGS = {"plain": _SAMPLE, "quoted": json.dumps(_SAMPLE)}
_COMMANDS = ("stack init --no-select", "up --yes --skip-preview", "stack output --json")

_answers: dict[tuple[str, str], dict[str, Any]] = {}
"""The outputs of each program so far, by the PATH that leads to the host, and by its files."""


def exact_spellings(session: Session) -> list[str]:
    """Return those of "plain" and "quoted" in which a text of digits reaches a program as text.

    From version 1.19.2, the host reads a value in JSON's quotes as the text inside them.
    """
    program = {
        "name": "scratch",
        "runtime": "yaml",
        "config": {f"declared-{name}": {"type": "string"} for name in _SPELLINGS},
        "outputs": {name: [f"${{{name}}}", f"${{declared-{name}}}"] for name in _SPELLINGS},
    }
    config = _SPELLINGS | {f"declared-{name}": text for name, text in _SPELLINGS.items()}
    files = {"Pulumi.yaml": program, "Pulumi.scratch.yaml": {"config": config}}
    outputs = _outputs_of(session, files)
    return [name for name in _SPELLINGS if outputs[name] == [_SAMPLE, _SAMPLE]]


def refuse_ignored_merge(session: Session) -> None:
    """Raise if the project needs the option `merge`, and the YAML host does not know it.

    Such a host would run only one of the program's files, and Pulumi would delete the rest.
    """
    if session.workspace.project.merges_yaml_files and not _can_merge(session):
        raise SettingRefused(
            "this Pulumi's YAML host does not know the runtime option `merge`, so it would leave"
            " out the resources of all files but one. Use an image with YAML host 1.40 or later"
        )


def _can_merge(session: Session) -> bool:
    runtime = {"name": "yaml", "options": {"merge": True}}
    files = {
        "Pulumi.yaml": {"name": "scratch", "runtime": runtime},
        "more.yaml": {"outputs": {"merged": True}},
    }
    try:
        return "merged" in _outputs_of(session, files)
    except PulumiFailed:  # An old Pulumi passes the option as a flag, which the host refuses.
        return False


def _outputs_of(session: Session, files: dict[str, Any]) -> dict[str, Any]:
    question = (session.workspace.env["PATH"], json.dumps(files))
    if question in _answers:
        return _answers[question]
    with tempfile.TemporaryDirectory() as scratch, session.diagnosing():
        for name, content in files.items():
            Path(scratch, name).write_text(json.dumps(content))
        env = session.workspace.env | {
            "PULUMI_BACKEND_URL": f"file://{scratch}",
            "PULUMI_CONFIG_PASSPHRASE": "scratch",
        }
        for command in _COMMANDS:
            result = session.command.run([*command.split(), "--stack=scratch"], scratch, env)
    _answers[question] = json.loads(result.stdout)
    return _answers[question]
