"""Finds the policy packs of a run, and reads their findings from its events."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from agent.engine.event_log import payloads
from agent.errors import InvalidInput, SettingRefused

_MANDATORY = "mandatory"


class PolicyPack(NamedTuple):
    path: str
    """The pack's folder. A relative path starts at the project's folder."""
    config: str = ""
    """The pack's configuration, as JSON."""


class Violation(NamedTuple):
    pack: str
    policy: str
    level: str
    urn: str
    message: str


def is_pack(folder: Path) -> bool:
    return any(os.path.isfile(folder / f"PulumiPolicy.{kind}") for kind in ("yaml", "yml", "json"))


@contextmanager
def arguments_for(packs: Sequence[PolicyPack], project: Path) -> Iterator[dict[str, list[str]]]:
    """Yield the SDK's arguments for those packs. The files that they name last for the block."""
    packs = _each_once(packs, project)
    arguments = {"policy_packs": [pack.path for pack in packs]} if packs else {}
    if not any(pack.config for pack in packs):
        yield arguments
        return
    with tempfile.TemporaryDirectory() as folder:
        # Pulumi takes a file for every pack, or for none.
        files = [Path(folder, f"{number}.json") for number in range(len(packs))]
        for file, pack in zip(files, packs, strict=True):
            file.write_text(pack.config or json.dumps({}))
        yield arguments | {"policy_pack_configs": list(map(str, files))}


def _each_once(packs: Sequence[PolicyPack], project: Path) -> list[PolicyPack]:
    """Check the packs, and return the first entry for each folder.

    Pulumi starts a pack only once. A Stack's entry could otherwise turn the platform's pack off.
    """
    first: dict[Path, PolicyPack] = {}
    for pack in packs:
        if not pack.path.strip() or pack.path.startswith("-") or set(pack.path) & set(',"'):
            raise InvalidInput(
                f"the policy pack's path {pack.path[:200]!r} must not be empty, start with a dash,"
                " or have a comma or a quote"
            )
        if not is_pack(project / pack.path):
            where = "the pod's image" if os.path.isabs(pack.path) else "the source"
            raise SettingRefused(
                f"{where} has no policy pack at {pack.path[:200]!r}: there is no PulumiPolicy.yaml"
            )
        first.setdefault((project / pack.path).resolve(), pack)
    return list(first.values())


def mandatory_violations_in(event_log: Path) -> list[Violation]:
    return [violation for violation in violations_in(event_log) if violation.level == _MANDATORY]


def violations_in(event_log: Path) -> list[Violation]:
    """Return each violation once, with the mandatory ones first."""
    found = {
        Violation(
            pack=event.get("policyPackName", ""),
            policy=event["policyName"],
            level=event.get("enforcementLevel", ""),
            urn=event.get("resourceUrn", ""),
            message=event["message"].strip(),
        )
        for event in payloads(event_log, "policyEvent")
    }
    return sorted(found, key=lambda violation: (violation.level != _MANDATORY, violation))
