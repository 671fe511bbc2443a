"""Makes the versions of a Stack's watched Secrets and ConfigMaps a part of its inputs."""

import hashlib

from controllers.stack.model.observation import Configs
from controllers.stack.model.spec import SECRET, Config
from controllers.stack.model.stack import Stack

MAX_NAMED = 50

_OTHERS = "others"


def versions_for(stack: Stack, configs: Configs) -> tuple[str, ...]:
    """Return entries such as "Secret/cloud@1234".

    An object that is gone, or is no longer watched, keeps the version of the last attempt. So its
    deletion starts no run, which could only fail, and would cost a destroy its warm pod.
    """
    last, namespace = stack.status.last_update, stack.key.namespace
    before = (last and last.watched) or ()
    recorded = {entry.rpartition("@")[0]: entry for entry in before}
    if not (recorded or configs.versions):
        return ()
    entries = []
    for config in used_by(stack, configs):
        if version := configs.versions.get((namespace, config)):
            entries.append(f"{config}@{version}")
        elif str(config) in recorded:
            entries.append(recorded[str(config)])
    if others := entries[MAX_NAMED:]:
        digest = hashlib.sha256(" ".join(others).encode()).hexdigest()[:16]
        recorded[_OTHERS] = f"{_OTHERS}@{digest}"
    versions = tuple(filter(None, (*entries[:MAX_NAMED], recorded.get(_OTHERS))))
    # An object that the manager's defaults no longer name drops out, but that needs no run.
    is_unedited = last is not None and last.generation == stack.spec_version.generation
    return before if is_unedited and not why_changed(before, versions) else versions


def used_by(stack: Stack, configs: Configs) -> list[Config]:
    """The Stack's own outputs Secret is left out, or each run could start the next."""
    written = stack.status.outputs_secret
    own = {Config(SECRET, stack.policy.outputs_secret), written and Config(SECRET, written.name)}
    return sorted({*stack.configs_used, *configs.in_every_pod}.difference(own))


def why_changed(before: tuple[str, ...], now: tuple[str, ...]) -> str | None:
    for entry in now:
        if entry not in before:
            kind, _, name = entry.rpartition("@")[0].partition("/")
            return f"the {kind} {name} has changed" if name else "a watched object has changed"
    return None
