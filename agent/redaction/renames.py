"""Recognises a rotated secret in the name of a resource that a run deletes.

A resource that is named after a secret is created anew when the secret is rotated. The agent may
not know the old secret, but the old name has it in the same place as the new name.
"""

import re

from agent.redaction.redactor import MASK, Redactor


class Renames:
    """Pulumi deletes a resource that has left the program only after it has created the others."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._patterns: set[re.Pattern[str]] = set()

    def note_created(self, urn: str) -> None:
        if MASK in (masked := self._redactor.text(urn)):
            self._patterns.add(re.compile("(.+)".join(map(re.escape, masked.split(MASK)))))

    def note_deleted(self, urn: str) -> None:
        for match in filter(None, (pattern.fullmatch(urn) for pattern in self._patterns)):
            self._redactor.remember(match.groups())
