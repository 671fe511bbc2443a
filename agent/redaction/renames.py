"""Recognises a rotated secret in the name of a resource that a run deletes.

A resource that is named after a secret is created anew when the secret is rotated. The agent may
not know the old secret, but the old name has it in the same place as the new name.
"""

import re
from collections.abc import Collection

from agent.redaction.redactor import MASK, Redactor


class Renames:
    """Learns old secrets from the resources that a run creates and deletes.

    Pulumi deletes a resource that has left the program only after it has created the others.
    """

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._patterns: set[re.Pattern[str]] = set()

    def note_created(self, urn: str) -> None:
        masked = self._redactor.text(urn)
        if MASK in masked:
            self._patterns.add(_pattern_of(masked))

    def note_deleted(self, urn: str) -> None:
        for match in filter(None, (pattern.fullmatch(urn) for pattern in self._patterns)):
            self._redactor.remember(match.groups())


def with_predecessors_masked(masked_urns: Collection[str]) -> dict[str, str]:
    """Return how to show each URN of a state in which an update has not reached its deletes."""
    patterns = {urn: _pattern_of(urn) for urn in masked_urns if MASK in urn}
    return {
        urn: next((like for like, pattern in patterns.items() if pattern.fullmatch(urn)), urn)
        for urn in masked_urns
    }


def _pattern_of(masked_urn: str) -> re.Pattern[str]:
    return re.compile("(.+)".join(map(re.escape, masked_urn.split(MASK))))
