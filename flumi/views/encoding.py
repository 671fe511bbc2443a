"""Writes typed values as the JSON in which the API server stores them."""

from collections.abc import Collection
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from pydantic.alias_generators import to_camel


def as_stored(value: Any, without: Collection[str] = ()) -> Any:
    """Return the value with its keys in camel case and sorted, and without its unset fields.

    `without` names more of its own fields to leave out.
    """
    if isinstance(value, tuple):
        return [as_stored(item) for item in value]
    if not is_dataclass(value):
        return value
    value_type: type = type(value)
    stored = {}
    for key, name in _keys_and_names(value_type):
        if (entry := getattr(value, name)) is not None and name not in without:
            stored[key] = as_stored(entry)
    return stored


@cache
def _keys_and_names(value_type: type) -> list[tuple[str, str]]:
    return sorted((to_camel(field.name), field.name) for field in fields(value_type))
