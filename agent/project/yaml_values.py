"""Finds the configuration values that Pulumi's YAML host would change.

The host gets each value as text, and guesses its type, even if the program declares a string. So
"1.10" becomes 1.1, "F" becomes false, and "123456789012" is printed as 1.23456789012e+11.
"""

import json
import math
import re
from collections import defaultdict
from functools import cached_property
from typing import Any

from agent.nesting import texts_in
from agent.project.project_file import Project

_REFERENCE = re.compile(r"(?<!\$)\$\{([^{}]+)\}")
_BOOLEANS = ("t", "T", "true", "True", "TRUE", "f", "F", "false", "False", "FALSE")
_LEFT_ALONE = re.compile(r"0[^.].*", re.DOTALL)
# Go prints a number with an exponent from a million up, and below a ten-thousandth.
_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,5}(?:\.[0-9]+)?|-?0\.(?!0000)[0-9]+")


class YamlProgram:
    """How a YAML program uses its configuration. Each key is written as namespace:name."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def would_change(self, key: str, text: str, *, given_as_text: bool) -> bool:
        """Return whether the program is meant to get this text, but would get another type."""
        guess = _guess(text)
        if guess == text or not self._uses[key]:
            return False
        if declared := self._declared_types.get(key):
            return declared == "string"
        if isinstance(guess, dict | list):
            return self.would_misprint(key, text)
        # Programs rely on the guess for an undeclared "3" or "true", and it loses nothing.
        return given_as_text and not _prints_the_same(text)

    def would_misprint(self, key: str, text: str) -> bool:
        """Return whether the program puts the value into longer text, where it would differ."""
        if "inside text" not in self._uses[key]:
            return False
        guess = _guess(text)
        if self._declared_types.get(key, "string") != "string" and isinstance(guess, bool | float):
            # The program wants the value, and not its spelling.
            text = json.dumps(guess).removesuffix(".0")
        return not _prints_the_same(text)

    @cached_property
    def _programs(self) -> list[dict[str, Any]]:
        return self._project.yaml_programs() or []

    @cached_property
    def _uses(self) -> dict[str, set[str]]:
        uses = defaultdict(set)
        for text in texts_in(self._programs):
            for found in _REFERENCE.finditer(text):
                uses[self._full(found[1])].add("alone" if found[0] == text else "inside text")
        return uses

    @cached_property
    def _declared_types(self) -> dict[str, str]:
        sections = (
            section
            for program in (*self._programs, self._project.settings)
            for name, section in program.items()
            if name.lower() in ("config", "configuration") and isinstance(section, dict)
        )
        return {
            self._full(key): declared
            for section in sections
            for key, declaration in section.items()
            if isinstance(declaration, dict) and (declared := _type_of(declaration))
        }

    def _full(self, key: str) -> str:
        return key if ":" in key else f"{self._project.name}:{key}"


def _type_of(declaration: dict[str, Any]) -> str | None:
    """Return a key's declared type, or else the type that the host guesses for its default."""
    if "type" in declaration:
        return str(declaration["type"]).lower()
    default = declaration.get("default", declaration.get("value"))
    if default is None:
        return None
    value = _guess(default) if isinstance(default, str) else default
    return "string" if isinstance(value, str) else type(value).__name__


def _guess(text: str) -> Any:
    """Return what the host makes of the text."""
    if _LEFT_ALONE.fullmatch(text):
        return text
    if text in _BOOLEANS:
        return text[0] in "tT"
    for parse in (float, json.loads):
        try:
            value = parse(text)
        except (ValueError, RecursionError):
            continue
        overflows = isinstance(value, float) and math.isinf(value) and "inf" not in text.lower()
        return text if overflows else value
    return text


def _prints_the_same(text: str) -> bool:
    if _PLAIN_NUMBER.fullmatch(text):
        return repr(float(text)).removesuffix(".0") == text
    return text in ("true", "false") or _guess(text) == text
