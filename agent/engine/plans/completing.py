"""Adds to a preview's steps what only its plan file and the stored state show."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from agent.diffs import FORGETS, INPUTS, OPTIONS, OUTPUTS
from agent.engine.changes.resources import is_default_provider
from agent.engine.changes.steps import ResourceStep, short_urn
from agent.engine.changes.values import simplified, with_plaintexts
from agent.engine.plans.plan_file import Goal, PlanFile

StoredResource = dict[str, Any]

# A goal and a stored resource both have these options, under these names.
_OPTIONS = {
    "dependsOn": "dependencies",
    "ignoreChanges": "ignoreChanges",
    "additionalSecretOutputs": "additionalSecretOutputs",
}


def completed(
    steps: list[ResourceStep], file: PlanFile, state: dict[str, Any], *, has_targets: bool
) -> Iterator[ResourceStep]:
    """Yield the steps with their secrets and options, and then those of the default providers."""
    stored = {each["urn"]: each for each in state.get("resources") or () if not each.get("delete")}
    for step in steps:
        before = stored.get(step.old_urn or step.urn)
        goal = file.goals.get(step.urn)
        if step.op == "read" and before and not before.get("external"):
            # The program now only looks the resource up, so the stack no longer manages it.
            yield ResourceStep("delete", step.urn, old=step.old, effects=(FORGETS,))
        elif goal and OPTIONS in step.new:
            # With targets, the goal of another resource is not carried out.
            is_comparable = before and step.old and not has_targets
            whole = _with_options(step, before, goal) if before and is_comparable else step
            yield _with_secrets(whole, before or {}, file)
        else:
            yield step
    yield from _default_providers(file, stored)


def _with_secrets(step: ResourceStep, before: StoredResource, file: PlanFile) -> ResourceStep:
    """Add the old and the new plaintext of each secret in a property that changes."""
    old = dict(step.old)
    new = dict(step.new)
    for group in step.new.keys() & {INPUTS, OUTPUTS}:
        changes = file.changes_to(step.urn, group)
        new[group] = with_plaintexts(new[group], changes)
        if old:
            stored = before.get(group) or {}
            old[group] = with_plaintexts(
                old[group], {k: simplified(stored.get(k)) for k in changes}
            )
    return replace(step, old=old, new=new)


def _with_options(step: ResourceStep, before: StoredResource, goal: Goal) -> ResourceStep:
    return replace(
        step,
        old=step.old | {OPTIONS: step.old[OPTIONS] | _options_in(before)},
        new=step.new | {OPTIONS: step.new[OPTIONS] | _options_in(goal)},
    )


def _options_in(resource: StoredResource | Goal) -> dict[str, Any]:
    options: dict[str, Any] = {
        option: sorted(set(resource.get(field) or ())) for option, field in _OPTIONS.items()
    }
    options["dependsOn"] = list(map(short_urn, options["dependsOn"]))
    options["customTimeouts"] = resource.get("customTimeouts")
    return {option: value for option, value in options.items() if value}


def _default_providers(
    file: PlanFile, stored: Mapping[str, StoredResource]
) -> Iterator[ResourceStep]:
    """Yield the settings of each default provider, before and after.

    Its name has its version. So a provider of another version counts as its predecessor.
    """
    leaving = {
        resource["type"]: resource
        for urn, resource in stored.items()
        if is_default_provider(urn, resource.get("parent")) and file.deletes(urn)
    }
    for urn, goal in file.goals.items():
        if not is_default_provider(urn, goal.get("parent")):
            continue
        before = stored.get(urn) or leaving.get(goal["type"])
        old = simplified((before or {}).get("inputs") or {})
        settings = (old if urn in stored else {}) | file.changes_to(urn, INPUTS)
        # The first use of a provider is no news, unless it has settings.
        ignored = () if before else ("version", "pluginDownloadURL")
        new = {k: value for k, value in settings.items() if value is not None and k not in ignored}
        yield ResourceStep("same", urn, {INPUTS: old}, {INPUTS: new})
