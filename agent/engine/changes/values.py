"""Reads property values as Pulumi writes them to its events, its plan file and its state."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

from agent.nesting import nesting_depth
from agent.redaction import MASK

# Pulumi marks secrets, assets and resource references with this key. Its value gives the kind.
SIGNATURE_KEY = "4dabf18193072939515e22adb298388d"
SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270"
PULUMI_MASKS = (MASK, "[credential]")
"""In an event, Pulumi puts one of these in place of a secret inside a plain text."""
UNKNOWN_VALUE = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
"""Pulumi's stand-in for a value that is not known yet. In a plan file it accepts any value."""
VOLATILE_VALUE = "7d1f0c52-volatile-4c0e-9b1a-5e63a8f2d947"
"""flumi's stand-in for a value, or a line of one, that differs between two previews."""
VOLATILE_KEY = "(volatile)"
"""In a map, this stands for the keys that differ between two previews."""
VOLATILE_ORDER = f"{VOLATILE_VALUE} order"
"""This is the last entry of a list whose order differs between two previews."""
EXPORT_MARK = "@isPulumiResource"
"""Only a preview has this key, in each resource that the program exports as a whole."""

_REFERENCE_SIGNATURE = "5cf8f73096256a8f31e491e813e4eb8e"
_FILE_KINDS = {
    "c44067f5952c0a294b673a41bacd8c17": "asset",
    "0def7320c3a5731c473e5ecbe6d01bc7": "archive",
}
_MAX_JSON_DEPTH = 50


def simplified(value: Any) -> Any:
    """Return the value in the form that is compared.

    A null property is left out, as is a provider's note of its defaults. An asset or a resource
    reference becomes a text. A secret has its plaintext under "value" if that is known.
    """
    if isinstance(value, list):
        return [simplified(item) for item in value]
    if isinstance(value, str) and any(mask in value for mask in PULUMI_MASKS):
        return secret()
    if not isinstance(value, dict):
        return value
    if is_secret(value):
        return secret(simplified(json.loads(value.get("plaintext", "null"), object_hook=unwrapped)))
    signature = str(value.get(SIGNATURE_KEY))
    if signature == _REFERENCE_SIGNATURE:
        is_unknown = value.get("id") in ("", UNKNOWN_VALUE)
        return UNKNOWN_VALUE if is_unknown else f"{value['urn']} {value.get('id') or ''}".strip()
    if signature in _FILE_KINDS:
        return f"{_FILE_KINDS[signature]} sha256:{value.get('hash')}"
    kept = (key for key in sorted(value) if value[key] is not None and key != "__defaults")
    return {key: simplified(value[key]) for key in kept}


def secret(plaintext: Any = None) -> dict[str, Any]:
    known = {} if plaintext is None else {"value": plaintext}
    return {SIGNATURE_KEY: SECRET_SIGNATURE, **known}


def is_secret(value: Any) -> bool:
    return isinstance(value, dict) and value.get(SIGNATURE_KEY) == SECRET_SIGNATURE


def unwrapped(node: dict[str, Any]) -> Any:
    """Return the value of a secret within a secret's plaintext, and any other map as it is."""
    text = decrypted_json_of(node)
    return json.loads(text, object_hook=unwrapped) if text else node


def decrypted_json_of(node: dict[str, Any]) -> str | None:
    """Return a secret's value as JSON, or None for any other map. Use it only on decrypted data.

    Pulumi encrypts only the outer secret, so an inner one's "ciphertext" is plain JSON too.
    """
    return (node.get("plaintext") or node.get("ciphertext")) if is_secret(node) else None


def with_plaintexts(hidden: Any, real: Any) -> Any:
    """Return an event's value, with each secret's plaintext taken from the real value."""
    if is_secret(hidden):
        return real if is_secret(real) else secret(real)
    if isinstance(hidden, dict) and isinstance(real, dict):
        return {key: with_plaintexts(inner, real.get(key)) for key, inner in hidden.items()}
    if isinstance(hidden, list) and isinstance(real, list) and len(hidden) == len(real):
        return list(map(with_plaintexts, hidden, real))
    return hidden


def without_export_marks(new: Any, old: Any) -> Any:
    """Return a preview's outputs as an update would store them.

    A preview may leave out an exported resource's computed properties, so they count as the same.
    """
    if isinstance(new, list):
        partners = chain(old if isinstance(old, list) else (), repeat(None))
        return list(map(without_export_marks, new, partners))
    if not isinstance(new, dict):
        return new
    before = old if isinstance(old, dict) else {}
    kept = {key: without_export_marks(new[key], before.get(key)) for key in new}
    return before | kept if kept.pop(EXPORT_MARK, None) else kept


def parts_of(value: Any) -> Iterator[Any]:
    """Yield the value, and every value within it."""
    yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from parts_of(inner)


def mentions(value: Any, stand_in: str) -> bool:
    return any(isinstance(part, str) and stand_in in part for part in parts_of(value))


def json_in(value: Any) -> dict[str, Any] | list[Any] | None:
    """Return the object or the list that a text holds as JSON, or None for any other value."""
    if not (isinstance(value, str) and value.lstrip().startswith(("{", "["))):
        return None
    with suppress(ValueError, RecursionError):
        parsed: dict[str, Any] | list[Any] = json.loads(value)
        return parsed if nesting_depth(parsed) <= _MAX_JSON_DEPTH else None
    return None
