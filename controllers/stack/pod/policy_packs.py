"""The policy packs that the manager runs for every Stack. They are in the pod's image."""

import posixpath
from collections.abc import Sequence

from pydantic import TypeAdapter

from controllers.api.stack_spec import PolicyPack
from controllers.stack.model.workspace_defaults import parse_setting
from controllers.stack.pod.project_source import SHARE
from kube.objects import Json


def parse_packs(text: str) -> tuple[PolicyPack, ...]:
    """Read the manager's setting. A path that a Stack's source could fill is refused."""
    packs = parse_setting(TypeAdapter(tuple[PolicyPack, ...]), text, if_empty=())
    for number, pack in enumerate(packs):
        if pack.model_extra:
            raise ValueError(f"{number}: a pack has only the keys path and config")
        if not pack.path.startswith("/") or _overlap(pack.path, SHARE):
            raise ValueError(f"{number}.path: it must be absolute, and outside {SHARE}")
    return packs


def hidden_by(container: Json, packs: Sequence[PolicyPack]) -> str | None:
    """Return the problem with a volume that would replace one of the packs, or a part of one."""
    for mount in container["volumeMounts"]:
        for pack in packs:
            if _overlap(str(mount.get("mountPath")), pack.path):
                return (
                    f"a volume is mounted at {mount['mountPath']}, where it would hide the policy"
                    f" pack {pack.path}, which every Stack has to run. Mount it elsewhere"
                )
    return None


def _overlap(one: str, other: str) -> bool:
    """Tell whether one folder is the other, or lies within it."""
    paths = [posixpath.normpath("/" + path.lstrip("/")) for path in (one, other)]
    return posixpath.commonpath(paths) in paths
