"""Finds the keys and types in a pod's spec that Kubernetes would refuse, without a cluster."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kube.library import model_named

_LIST_OF = re.compile(r"list\[(.*)\]")
_SCALARS = {"str": str, "datetime": str, "int": int, "bool": bool}
_QUANTITIES = ("sizeLimit", "divisor")  # The library calls them text, but a number is valid too.


class UnknownKey(NamedTuple):
    keys: tuple[str, ...]
    known: Sequence[str]
    """The keys that are allowed in its place."""


class WrongType(NamedTuple):
    keys: tuple[str, ...]
    wanted: type


def refused_fields(
    value: Any, type_name: str, keys: tuple[str, ...]
) -> Iterator[UnknownKey | WrongType]:
    """Yield each unknown key and each value of a wrong type, in `value` and below it.

    `type_name` is one of kubernetes-asyncio's, such as V1PodSpec, list[V1Volume] or str.
    """
    if value is None or type_name == "object" or keys[-1] in _QUANTITIES:
        return
    item_type = _LIST_OF.fullmatch(type_name)
    wanted = list if item_type else _SCALARS.get(type_name, dict)
    if type(value) is not wanted:
        yield WrongType(keys, wanted)
    elif item_type and isinstance(value, list):
        for index, item in enumerate(value):
            yield from refused_fields(item, item_type[1], (*keys, str(index)))
    elif value and isinstance(value, dict) and "V1" in type_name:
        model = model_named(type_name)
        types = {key: model.openapi_types[name] for name, key in model.attribute_map.items()}
        for key, inner in value.items():
            if key in types:
                yield from refused_fields(inner, types[key], (*keys, key))
            else:
                yield UnknownKey((*keys, key), list(types))
