"""Writes typed values as the JSON in which the API server stores them."""

from dataclasses import fields, is_dataclass
from typing import Any

from pydantic.alias_generators import to_camel


def as_stored(value: Any) -> Any:
    """Return the value with its keys in camel case and sorted, and without its unset fields."""
    if isinstance(value, tuple):
        return [as_stored(item) for item in value]
    if not is_dataclass(value):
        return value
    entries = {to_camel(field.name): getattr(value, field.name) for field in fields(value)}
    return {key: as_stored(entries[key]) for key in sorted(entries) if entries[key] is not None}
