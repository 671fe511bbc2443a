"""The mark that a Stack puts in the message of each update, so that the backend knows its owner."""

import re
from typing import NamedTuple

_MARK = re.compile(r"\[flumi stack=(\S+/\S+) uid=(\S+) installation=(\S+)\]\s*\Z")


class Owner(NamedTuple):
    stack: str
    """The Stack, as NAMESPACE/NAME."""
    uid: str
    installation: str
    """This differs between two clusters, in which two Stacks may have the same name."""

    @property
    def mark(self) -> str:
        return f"[flumi stack={self.stack} uid={self.uid} installation={self.installation}]"


def owner_in(message: str) -> Owner | None:
    """Return the owner that an update's message names, if it names one.

    Only a mark at the very end counts, because a user's own message comes before it.
    """
    found = _MARK.search(message)
    return Owner(*found.groups()) if found else None
