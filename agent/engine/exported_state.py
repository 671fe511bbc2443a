"""A stack's state as `pulumi stack export` has printed it, and how long that counts as current."""

import json
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from agent.engine.changes.values import SECRET_SIGNATURE

FRESH_SECONDS = 1
"""How long an answer of the backend counts. Another Stack may deploy at any time."""


def is_fresh(read_at: float) -> bool:
    return time.monotonic() <= read_at + FRESH_SECONDS


@dataclass(frozen=True)
class ExportedState:
    stack: str
    text: str = field(repr=False)
    is_decrypted: bool
    read_at: float

    @cached_property
    def deployment(self) -> dict[str, Any]:
        return json.loads(self.text).get("deployment") or {}

    @property
    def resources(self) -> list[dict[str, Any]]:
        return self.deployment.get("resources") or []

    @property
    def has_secrets(self) -> bool:
        return SECRET_SIGNATURE in self.text

    def can_replace_read(self, stack: str, *, decrypted: bool) -> bool:
        """Tell whether this export will do for a new read. Without secrets, it needs no key."""
        lacks_secrets = decrypted and self.has_secrets and not self.is_decrypted
        return self.stack == stack and is_fresh(self.read_at) and not lacks_secrets
