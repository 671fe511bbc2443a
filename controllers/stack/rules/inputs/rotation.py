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
    last = stack.status.last_update
    before = (last and last.watched) or ()
    recorded = {entry.rpartition("@")[0]: entry for entry in before}
    if not (recorded or configs.versions):
        return ()
    entries = []
    for config in used_by(stack, configs):
        if version := configs.versions.get((stack.key.namespace, config)):
            entries.append(f"{config}@{version}")
        elif str(config) in recorded:
            entries.append(recorded[str(config)])
    if others := entries[MAX_NAMED:]:
        digest = hashlib.sha256(" ".join(others).encode()).hexdigest()[:16]
        recorded[_OTHERS] = f"{_OTHERS}@{digest}"
    versions = tuple(filter(None, (*entries[:MAX_NAMED], recorded.get(_OTHERS))))
    # An object that the manager's defaults no longer name drops out, but that needs no run.
    is_unedited = last is not None and last.generation == stack.spec_version.generation
    return before if is_unedited and set(versions) <= set(before) else versions


def used_by(stack: Stack, configs: Configs) -> list[Config]:
    """Return the objects whose changes start a run.

    The Stack's own outputs Secret is left out, or each run could start the next.
    """
    written = stack.status.outputs_secret
    own = {Config(SECRET, stack.spec.outputs_secret), written and Config(SECRET, written.name)}
    return sorted({*stack.spec.configs_used, *configs.in_every_pod}.difference(own))
