"""Shows the resources of a Pulumi stack."""

import json
from collections import defaultdict
from typing import NamedTuple

from controllers.api.changes import type_and_name
from flumi.cluster.records import ResourceList
from flumi.text import literal
from flumi.views.tree import walk_trees

_NO_PARENT = ""


class TreeRow(NamedTuple):
    branch: str
    type: str
    name: str


def as_json(found: ResourceList) -> str:
    listed = [{"urn": each.urn, "parent": each.parent or None} for each in found.resources]
    value = {"run": found.run.name, "resources": listed, "omittedResources": found.omitted}
    return json.dumps(value, indent=2)


def as_tree(found: ResourceList) -> str:
    lines = [f"{row.branch}{literal(row.type)} {literal(row.name)}" for row in tree_rows(found)]
    lines = lines or ["The stack has no resources."]
    if found.omitted:
        lines.append(f"{found.omitted} more are not listed, for lack of room.")
    return "\n".join(lines)


def tree_rows(found: ResourceList) -> list[TreeRow]:
    """Put each resource below its parent. A resource whose parent is missing is a root."""
    known = {resource.urn for resource in found.resources}
    children = defaultdict(list)
    for urn, parent in found.resources:
        has_parent = parent in known and parent != urn
        children[parent if has_parent else _NO_PARENT].append(urn)
    walk = walk_trees(children.pop(_NO_PARENT, []), lambda urn: (urn, children.pop(urn, [])))
    return [TreeRow(branch, *type_and_name(urn)) for branch, urn in walk]
