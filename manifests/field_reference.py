"""Makes the reference page that lists the fields of a kind, from its typed model.

A CRD repeats a type wherever it is used. The page lists each type once: a small one as rows of
its parent's table, and a large or shared one as a section that the parent's row links to.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from pydantic import BaseModel

from kube.objects import Json
from manifests.markdown import link_to_heading, page, prose, table

_MOST_FIELDS_IN_PARENT = 4

_Row = tuple[str, str, str]  # The field's name, its type and its description.


class _Shape(NamedTuple):
    """A field's schema, split into its lists and maps and what they finally hold."""

    containers: tuple[str, ...]
    element: Json

    @property
    def type_name(self) -> str:
        """The name of the element's definition. It is empty for a plain value."""
        return str(self.element.get("$ref", "")).rpartition("/")[2]

    @property
    def path_suffix(self) -> str:
        return "".join("[]" if container == "list" else ".KEY" for container in self.containers)


def field_page(kind: str, model: type[BaseModel], introduction: str) -> str:
    schema = model.model_json_schema(by_alias=True)
    return page(
        f"{kind} fields",
        introduction,
        "In a field's name, `[]` stands for each entry of a list, and `KEY` for each key of a map.",
        *_Sections(schema).blocks(),
    )


class _Sections:
    def __init__(self, schema: Json) -> None:
        self._root = schema
        self._types: Json = schema.get("$defs", {})
        self._uses = Counter(
            _shape_of(field).type_name
            for owner in (schema, *self._types.values())
            for field in owner.get("properties", {}).values()
        )

    def blocks(self) -> Iterator[str]:
        yield from self._section(self._root, "")
        for name, definition in self._types.items():
            if self._is_shared(name):
                title = definition["title"]
                yield f"## {title}"
                yield from self._section(definition, f"{title}.")

    def _is_shared(self, name: str) -> bool:
        return self._uses[name] > 1 and len(self._types[name].get("properties", ())) > 1

    def _section(self, definition: Json, path: str) -> Iterator[str]:
        """Yield the table of a type, and then the sections of the large types that only it uses."""
        below: dict[str, Json] = {}
        rows = self._rows(definition, path, "", below)
        yield table(("Field", "Type", "Description"), _merge_equal(rows))
        for inner_path, inner in below.items():
            level = "###" if "." in inner_path else "##"
            yield f"{level} `{inner_path}`"
            yield from self._section(inner, f"{inner_path}.")

    def _rows(
        self, definition: Json, path: str, prefix: str, below: dict[str, Json]
    ) -> Iterator[_Row]:
        """Yield a row for each field. Add the types that need their own section to `below`."""
        for key, field in definition.get("properties", {}).items():
            shape = _shape_of(field)
            name = prefix + key
            inner = self._types.get(shape.type_name, {})
            inner_name = name + shape.path_suffix
            in_this_table = False
            if not inner.get("properties"):
                element = _plain_type(inner or shape.element)
            elif self._is_shared(shape.type_name):
                element = link_to_heading(inner["title"], inner["title"])
            elif not path or len(inner["properties"]) > _MOST_FIELDS_IN_PARENT:
                element = link_to_heading("object", path + inner_name)
                below[path + inner_name] = inner
            else:
                element = "object"
                in_this_table = True
            kind = " of ".join([*shape.containers, element])
            required = ", required" if key in definition.get("required", ()) else ""
            description = field.get("description") or inner.get("description", "")
            yield f"`{name}`", kind + required, prose(description)
            if in_this_table:
                yield from self._rows(inner, path, f"{inner_name}.", below)


def _merge_equal(rows: Iterable[_Row]) -> Iterator[_Row]:
    """Join neighbouring fields that have the same type and description into one row."""
    for (kind, description), equal in groupby(rows, key=lambda row: row[1:]):
        yield ", ".join(row[0] for row in equal), kind, description


def _shape_of(schema: Json, containers: tuple[str, ...] = ()) -> _Shape:
    choices = [choice for choice in schema.get("anyOf", ()) if choice.get("type") != "null"]
    if len(choices) == 1:
        return _shape_of(choices[0], containers)
    if "items" in schema:
        return _shape_of(schema["items"], (*containers, "list"))
    if isinstance(schema.get("additionalProperties"), dict):
        return _shape_of(schema["additionalProperties"], (*containers, "map"))
    return _Shape(containers, schema)


def _plain_type(schema: Json) -> str:
    if "enum" in schema:
        return " or ".join(f"`{value}`" for value in schema["enum"])
    return str(schema.get("type", "any"))
