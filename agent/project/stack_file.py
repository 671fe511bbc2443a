"""Edits a stack's settings file, Pulumi.<stack>.yaml.

The agent does not use `pulumi config set` for this. That command takes values as process arguments,
guesses their types, and differs between versions. Writing the file directly is exact on every
version.

What the user wrote keeps its comments and its spelling. Unquoted values are never interpreted, so
`08` or `yes` is written back unchanged.
"""

import io
import json
import os
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from agent.errors import InvalidInput
from agent.nesting import children

ENCRYPTION_KEYS = ("secretsprovider", "encryptedkey", "encryptionsalt")


class StackFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings = _load(path) if path.exists() else {}

    @property
    def encryption(self) -> dict[str, str]:
        return {key: str(self.settings[key]) for key in ENCRYPTION_KEYS if self.settings.get(key)}

    @encryption.setter
    def encryption(self, values: dict[str, str]) -> None:
        for key in ENCRYPTION_KEYS:
            self.settings.pop(key, None)
        self.settings.update(values)

    @property
    def has_key(self) -> bool:
        """Whether the file has an encryption key or a passphrase salt."""
        return bool(self.encryption.keys() & {"encryptedkey", "encryptionsalt"})

    def config(self, project: str) -> dict[str, Any]:
        """Return the config map for editing in place, with every key written as namespace:name."""
        if self.settings.get("config") in (None, "null", "Null", "NULL", "~"):
            self.settings["config"] = {}
        config = self.settings["config"]
        if not (isinstance(config, dict) and all(isinstance(key, str) for key in config)):
            raise InvalidInput(f"config in {self.path.name} must be a map, with names as its keys")
        # A key that `<<` merges in cannot be renamed, and Pulumi takes either of two spellings.
        if getattr(config, "merge", None):
            config = dict(without_aliases(config))
            self.settings["config"] = config
        for key in list(config):
            full = key.replace(":config:", ":") if ":" in key else f"{project}:{key}"
            if full != key:
                config[full] = config.pop(key)
        return config

    def save(self) -> None:
        if self.path.suffix == ".json":
            text = json.dumps(self.settings, indent=2) + "\n"
        else:
            stream = io.StringIO()
            _yaml().dump(self.settings, stream)
            text = stream.getvalue()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        temporary = self.path.with_name(f".{self.path.name}.new")
        temporary.write_text(text, encoding="utf-8")
        os.replace(temporary, self.path)


def double_quoted(text: str) -> str:
    """Mark a string to be written in double quotes, so that every reader takes it as text."""
    quoted: str = DoubleQuotedScalarString(text)
    return quoted


def without_aliases(node: Any) -> Any:
    """Return a node that can be edited without changing other parts of the file.

    If YAML anchors or merges may share parts of the node, that is a copy. Otherwise it is the node
    itself.
    """

    def is_shared(node: Any) -> bool:
        anchor = getattr(getattr(node, "anchor", None), "value", None)
        if anchor or getattr(node, "merge", None):
            return True
        return any(map(is_shared, children(node) or ()))

    def copied(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: copied(inner) for key, inner in node.items()}
        return list(map(copied, node)) if isinstance(node, list) else node

    return copied(node) if is_shared(node) else node


def _load(path: Path) -> dict[str, Any]:
    try:
        content = path.read_text(encoding="utf-8-sig")
        if path.suffix == ".json":
            settings = json.loads(content)
        else:
            settings = next(iter(_yaml().load_all(content)), None)
    except (YAMLError, ValueError, RecursionError) as error:
        # Report only the line number. The error's own message quotes the file, which may hold
        # secrets.
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise InvalidInput(f"{path.name} is malformed{where}") from None
    if not isinstance(settings, dict | None):
        raise InvalidInput(f"{path.name} must hold a map")
    return {} if settings is None else settings


class _UnquotedValuesAreText(VersionedResolver):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is ScalarNode and value not in ("", "<<"):
            return self.DEFAULT_SCALAR_TAG
        return super().resolve(kind, value, implicit)


class _Representer(RoundTripRepresenter):
    def represent_unquoted(self, value: bool | float) -> Any:
        return self.represent_str(json.dumps(value))

    def represent_new_map(self, value: dict[str, Any]) -> Any:
        return self.represent_dict({_as_key(key): inner for key, inner in value.items()})


def _as_key(key: str) -> str:
    return key if key in ("secure", "config", *ENCRYPTION_KEYS) else double_quoted(key)


for _kind in (bool, int, float):
    _Representer.add_representer(_kind, _Representer.represent_unquoted)
_Representer.add_representer(dict, _Representer.represent_new_map)


def _yaml() -> YAML:
    yaml = YAML()
    yaml.Resolver = _UnquotedValuesAreText
    yaml.Representer = _Representer
    yaml.preserve_quotes = True
    yaml.width = 2**30
    return yaml
