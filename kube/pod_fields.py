"""Finds the keys in a part of a pod that Kubernetes does not know, without a cluster."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kube.library import model_named

_LIST_OF = re.compile(r"(?i)list\[(.*)\]")


class UnknownField(NamedTuple):
    keys: tuple[str, ...]
    known: Sequence[str]
    """The keys that are allowed in its place."""


def unknown_fields(value: Any, type_name: str, keys: tuple[str, ...]) -> Iterator[UnknownField]:
    """`type_name` is one of kubernetes-asyncio's, such as V1PodSpec or list[V1Volume]."""
    if isinstance(value, list) and (item_type := _LIST_OF.fullmatch(type_name)):
        for index, item in enumerate(value):
            yield from unknown_fields(item, item_type[1], (*keys, str(index)))
    elif isinstance(value, dict) and value and type_name.startswith("V1"):
        model = model_named(type_name)
        types = {key: model.openapi_types[name] for name, key in model.attribute_map.items()}
        for key, inner in value.items():
            if key in types:
                yield from unknown_fields(inner, types[key], (*keys, key))
            else:
                yield UnknownField((*keys, key), list(types))
