"""Checks configuration items, and puts each in its place in a stack file's `config` map."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field
from typing import Any

from agent.errors import InvalidInput
from agent.nesting import children, nesting_depth
from agent.project.stack_file import double_quoted, without_aliases
from agent.redaction import NamedValue

PathStep = str | int

MAX_DEPTH = 64
_LOSES_FIRST_CHARACTER = re.compile(r"\n|[\t\u2028\u2029].*\n")
_STEP = re.compile(r'(?:^|\.)([^.\[\]]+)|\.?\[(\d{1,9})\]|\.?\[("(?:[^"\\]|\\.)*")\]')


@dataclass(frozen=True)
class ConfigItem:
    key: str
    value: Any = field(repr=False)
    """Any JSON value."""
    path: bool = False
    secret: bool = False


@dataclass(frozen=True)
class ResolvedItem:
    """A configuration item that has been checked and is ready to store.

    `steps` holds the full key (namespace:name), followed by the names and indexes of the path below
    it. `value` is the value in the form in which it is stored.
    """

    item: ConfigItem
    steps: list[PathStep]
    value: Any = field(repr=False)

    @classmethod
    def of(cls, item: ConfigItem, project: str) -> "ResolvedItem":
        steps = _steps(item, project)
        if len(steps) + nesting_depth(item.value) > MAX_DEPTH:
            raise _invalid_item(item, f"is nested more than {MAX_DEPTH} levels deep")
        if any(map(_is_unreadable_name, steps)):
            raise _invalid_item(
                item, 'has a part that contains a line break or is "<<". Pulumi cannot read that'
            )
        if len(steps) == 1:
            # A program receives every value as text. So if Pulumi cannot store a structure exactly,
            # storing its JSON text gives the program the same value.
            structured = isinstance(item.value, dict | list)
            as_is = structured and not item.secret and not _has_reserved_names(item.value)
            return cls(item, steps, item.value if as_is else _as_text(item.value))
        if _has_reserved_names(item.value) or steps[-1] == "secure":
            raise _invalid_item(
                item, 'uses a name that Pulumi reserves inside objects, such as "secure"'
            )
        if item.secret and not all(isinstance(leaf, str) for leaf in _leaves(item.value)):
            raise _invalid_item(
                item, "is a secret inside an object, where Pulumi encrypts only text"
            )
        return cls(item, steps, item.value)

    def plaintexts(self) -> list[str]:
        """Return the strings in the value that must be encrypted before `apply` is called."""
        return [leaf for leaf in _leaves(self.value) if self._needs_encryption(leaf)]

    def _needs_encryption(self, leaf: Any) -> bool:
        # When Pulumi reads the stack file, it drops a leading line break, and a leading tab or line
        # separator in text of several lines. Encrypting such text keeps it whole.
        if not isinstance(leaf, str):
            return False
        return self.item.secret or bool(_LOSES_FIRST_CHARACTER.match(leaf))

    def apply(self, config: MutableMapping[str, Any], ciphertexts: Mapping[str, str]) -> None:
        """Store the value in `config`. `ciphertexts` maps each plaintext to its ciphertext."""

        def store_text(text: str) -> Any:
            if self._needs_encryption(text):
                return {"secure": ciphertexts[text]}
            return double_quoted(text)

        node: Any = config
        steps = [double_quoted(step) if isinstance(step, str) else step for step in self.steps]
        if len(steps) > 1 and (root := str(steps[0])) in config:
            config[root] = without_aliases(config[root])
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            self._check_fits(node, step)
            if isinstance(step, int) and step == len(node):
                node.append(None)
            present = node[step] if isinstance(step, int) else node.get(step)
            if following is None:
                node[step] = _map_text(self.value, store_text)
            elif present is None:
                node[step] = [] if isinstance(following, int) else {}
            node = node[step]

    def _check_fits(self, node: Any, step: PathStep) -> None:
        if isinstance(step, str):
            if not isinstance(node, dict) or _is_ciphertext(node):
                raise _invalid_item(
                    self.item, f"cannot set {step!r} in a value that is not an object"
                )
        elif not isinstance(node, list):
            raise _invalid_item(self.item, f"cannot set [{step}] in a value that is not a list")
        elif step > len(node):
            raise _invalid_item(self.item, f"skips list elements: the next index is {len(node)}")


def secret_texts(item: ConfigItem) -> list[NamedValue]:
    """Return the text of a secret item, with its key. A plain item has none."""
    return [NamedValue(item.key, _as_text(item.value))] if item.secret else []


def ciphertexts_in(value: Any) -> Iterator[str]:
    """Yield each ciphertext in a value of a stack file's `config` map."""
    if _is_ciphertext(value):
        yield str(value["secure"])
    for child in children(value) or ():
        yield from ciphertexts_in(child)


def _steps(item: ConfigItem, project: str) -> list[PathStep]:
    head = item.key.partition("[")[0] if item.path else item.key
    if ":" in head:
        namespace, _, name = item.key.partition(":")
    else:
        namespace = project
        name = item.key
    name = name.removeprefix("config:")  # Pulumi still reads the old form namespace:config:name.
    # Clients of pulumi-kubernetes-operator may send a plain name in the form ["name"].
    quoted = name.startswith('["') and name.endswith('"]') and _STEP.fullmatch(name)
    steps = _parse_path(item, name) if item.path or quoted else [name]
    root = steps[0] if steps else ""
    if not (namespace and isinstance(root, str) and root and ":" not in root):
        raise _invalid_item(item, "must be a name, or namespace:name")
    return [f"{namespace}:{root}", *steps[1:]]


def _parse_path(item: ConfigItem, path: str) -> list[PathStep]:
    steps: list[PathStep] = []
    position = 0
    while position < len(path):
        step = _STEP.match(path, position)
        if step is None:
            raise _invalid_item(item, 'is not a path such as a.b[0] or a["b.c"]')
        name, index, quoted = step.groups()
        if name:
            steps.append(name)
        elif index:
            steps.append(int(index))
        else:
            steps.append(re.sub(r'\\(["\\])', r"\1", quoted[1:-1]))
        position = step.end()
    return steps


def _invalid_item(item: ConfigItem, problem: str) -> InvalidInput:
    return InvalidInput(f"config key {item.key!r} {problem}")


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _leaves(value: Any) -> Iterator[Any]:
    inner = children(value)
    if inner is None:
        yield value
    for child in inner or ():
        yield from _leaves(child)


def _is_ciphertext(value: Any) -> bool:
    return isinstance(value, dict) and list(value) == ["secure"]


def _is_unreadable_name(name: PathStep) -> bool:
    return name == "<<" or "\n" in str(name)


def _has_reserved_names(value: Any) -> bool:
    if isinstance(value, dict) and (_is_ciphertext(value) or any(map(_is_unreadable_name, value))):
        return True
    return any(map(_has_reserved_names, children(value) or ()))


def _map_text(value: Any, convert: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _map_text(inner, convert) for key, inner in value.items()}
    if isinstance(value, list):
        return [_map_text(inner, convert) for inner in value]
    return convert(value) if isinstance(value, str) else value
