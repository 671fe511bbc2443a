"""The user whom a client acts as, as with `kubectl --as`."""

from typing import NamedTuple


class Impersonation(NamedTuple):
    user: str
    groups: tuple[str, ...] = ()
    uid: str = ""

    def headers(self) -> list[tuple[str, str]]:
        headers = [("Impersonate-User", self.user)]
        headers += [("Impersonate-Group", group) for group in self.groups]
        if self.uid:
            headers.append(("Impersonate-Uid", self.uid))
        return headers
