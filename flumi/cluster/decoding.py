"""Reads the API server's JSON into typed values."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from kube.objects import Json

_Decoded = TypeVar("_Decoded")


def decode(value_type: type[_Decoded], stored: Json) -> _Decoded:
    """Read JSON whose schema the API server enforces."""
    decoded: _Decoded = _codec(value_type).validate_python(stored)  # type: ignore[arg-type]
    return decoded


def read_leniently(read: Callable[[Json], _Decoded], obj: Json) -> _Decoded:
    """Read an object's status with `read`, and leave out each field that has another schema.

    Another operator's CRD may be installed. What can be read of its status is still worth showing.
    """
    try:
        return read(obj)
    except ValidationError as error:
        unreadable = {problem["loc"][0] for problem in error.errors() if problem["loc"]}
    status = obj["status"] if isinstance(obj["status"], dict) else {}
    return read({"status": {name: status[name] for name in status.keys() - unreadable}})


@cache
def _codec(value_type: type) -> TypeAdapter[Any]:
    return TypeAdapter(value_type)
