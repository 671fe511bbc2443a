"""Makes random programs and edits, and finds without flumi's code how two states differ."""

import json
import os
from random import Random

from tests.support.agent import diff_of, finished
from tests.support.projects import project

SECRET = "(secret)"
_NAMES = "abcde"
_SIGNATURE = "4dabf18193072939515e22adb298388d"
_CHOICES = {
    "text": ["one", "two", "three", {"fn::secret": "hidden-1"}, {"fn::secret": "hidden-2"}],
    "place": [1, 2, 3],
    "protect": [False, False, True],
    "retainOnDelete": [False, False, True],
    "deleteBeforeReplace": [False, True],
    "dependsOn": [False, True],
    "output": [None, "x", "y", {"fn::secret": "hidden-3"}, {"fn::secret": "hidden-4"}],
}


def edits(seed, count):
    """Yield each version of a program, as the choices for each resource by its name."""
    random = Random(seed)
    version = {}
    for number in range(count):
        for name in _NAMES:
            before = version.get(name)
            if before is None and random.random() < 0.7:
                fresh = {key: random.choice(values) for key, values in _CHOICES.items()}
                version = version | {name: fresh | {"place": f"{number}-0"}}
            elif before and not before["protect"] and random.random() < 0.15:
                version = {other: version[other] for other in version if other != name}
            elif before:
                version = version | {name: _edited(before, random, number)}
        yield version


def _edited(before, random, number):
    after = dict(before)
    for key in random.sample(sorted(_CHOICES), random.choice([0, 1, 1, 2])):
        after[key] = random.choice(_CHOICES[key])
    # A resource that a replacement has only forgotten still takes up its place.
    may_be_forgotten = before["retainOnDelete"] and after["text"] != before["text"]
    if may_be_forgotten or after["place"] != before["place"]:
        after["place"] = f"{number}-moved"
    if before["protect"] or after["protect"]:  # Pulumi would refuse a replacement.
        after |= {"text": before["text"], "place": before["place"]}
    return after


def project_of(version, resource_for):
    """`resource_for` takes a unique place and a text, and returns the resource."""
    resources = {}
    for name in sorted(version):
        choices = version[name]
        options = {
            key: choices[key] for key in ("protect", "retainOnDelete", "deleteBeforeReplace")
        }
        if choices["dependsOn"] and resources:
            options["dependsOn"] = [f"${{{next(iter(resources))}}}"]
        resource = resource_for(f"{name}-{choices['place']}", choices["text"])
        resources[name] = resource | {"options": options | resource.get("options", {})}
    outputs = {f"of-{name}": each["output"] for name, each in version.items() if each["output"]}
    return project(resources=resources, outputs=outputs)


def check_edits(agent, load, resource_for, seed, count):
    """Plan and deploy each edit, and check the plan against the states before and after."""
    before = {}
    for number, version in enumerate(edits(seed, count)):
        load(project_of(version, resource_for))
        plan = finished(agent, preview={}, plan_salt="salt")
        update = finished(agent, up={}, plan_salt="salt", plan_id=plan.result.plan_id)
        where = f"seed {seed}, edit {number}"
        assert (plan.failure.message, update.failure.message) == ("", ""), where
        after = _state_of(agent)
        assert _planned_changes(plan) == _differences(before, after), where
        before = after


def seeds(usual):
    """SEEDS=N plays that many seeds in place of the usual few."""
    return range(int(os.environ.get("SEEDS", usual)))


def _planned_changes(plan):
    changes = {}
    for step in diff_of(plan).steps if plan.report.diff else ():
        values = {each.name: (_shown(each.old), _shown(each.new)) for each in step.values or ()}
        stays = step.op in ("update", "amend")
        changes[step.urn] = ("change" if stays else step.op, _with_one_dependency(values))
    return changes


def _shown(side):
    return side and (SECRET if side.marks else side.value)


def _with_one_dependency(values):
    """Keep only the name of a dependency, as the other side of the comparison does."""
    name = "options.dependsOn[0]"
    if name in values:
        values[name] = tuple(side and side.rpartition("::")[2] for side in values[name])
    return values


def _state_of(agent):
    exported = json.loads(agent.pulumi("stack", "export", "--show-secrets"))
    resources = exported["deployment"]["resources"]
    return {each["urn"]: each for each in resources if "pulumi:providers" not in each["type"]}


def _differences(before, after):
    changes = {}
    for urn in before | after:
        stays = urn in before and urn in after
        old, new = (_values_of(state.get(urn, {}), stays) for state in (before, after))
        values = {
            name: _masked(old.get(name), new.get(name))
            for name in old | new
            if old.get(name) != new.get(name)
        }
        if not stays:
            changes[urn] = ("create" if urn in after else "delete", values)
        elif before[urn].get("created") != after[urn].get("created") or (
            before[urn].get("id") != after[urn].get("id")
        ):
            changes[urn] = ("replace", values)
        elif values:
            changes[urn] = ("change", values)
    return changes


def _values_of(resource, stays):
    options = {key: resource.get(key) for key in ("protect", "retainOnDelete")}
    if stays and resource.get("dependencies"):
        options["dependsOn[0]"] = resource["dependencies"][0].rpartition("::")[2]
    groups = {**resource.get("inputs", {}), "options": options}
    if resource.get("type") == "pulumi:pulumi:Stack":
        groups["outputs"] = resource.get("outputs", {})
    return dict(_leaves(groups, ""))


def _leaves(node, prefix):
    for key, value in node.items():
        if isinstance(value, dict) and _SIGNATURE not in value:
            yield from _leaves(value, f"{prefix}{key}.")
        elif value:
            yield f"{prefix}{key}", value


def _masked(old, new):
    is_secret = isinstance(old, dict) or isinstance(new, dict)
    return tuple(SECRET if is_secret and side else side for side in (old, new))
