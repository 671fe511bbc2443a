"""Shows the resources of a Pulumi stack."""

import json
from collections import defaultdict

from controllers.api.changes import type_and_name
from flumi.cluster.records import ResourceList
from flumi.views.tree import draw_trees

_NO_PARENT = ""


def as_json(found: ResourceList) -> str:
    listed = [{"urn": each.urn, "parent": each.parent or None} for each in found.resources]
    value = {"run": found.run.name, "resources": listed, "omittedResources": found.omitted}
    return json.dumps(value, indent=2)


def as_tree(found: ResourceList) -> str:
    """Draw each resource below its parent. A resource whose parent is missing is a root."""
    known = {resource.urn for resource in found.resources}
    children = defaultdict(list)
    for urn, parent in found.resources:
        has_parent = parent in known and parent != urn
        children[parent if has_parent else _NO_PARENT].append(urn)

    def visit(urn: str) -> tuple[str, list[str]]:
        return " ".join(type_and_name(urn)), children.pop(urn, [])

    lines = list(draw_trees(children.pop(_NO_PARENT, []), visit)) or ["The stack has no resources."]
    if found.omitted:
        lines.append(f"{found.omitted} more are not listed, for lack of room.")
    return "\n".join(lines)
