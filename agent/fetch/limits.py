"""Limits on the size of an artifact or a checkout, and the environment variables that set them."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from agent.errors import InvalidInput, TooLarge

_UNPACKED = "FLUX_MAX_UNTAR_SIZE_BYTES"
_DOWNLOAD = "FLUMI_MAX_DOWNLOAD_BYTES"
_ENTRIES = "FLUMI_MAX_ENTRIES"
LIMIT_VARIABLES = (_UNPACKED, _DOWNLOAD, _ENTRIES)

_MIB = 2**20


class Limit(NamedTuple):
    value: int
    """A negative value means that there is no limit."""
    unit: str
    setting: str
    """The variable that sets the limit, if there is one."""
    subject: str = "the artifact"

    def allows(self, amount: int) -> bool:
        return self.value < 0 or amount <= self.value

    def check(self, amount: int) -> None:
        if not self.allows(amount):
            advice = f"; raise {self.setting} (-1 for no limit)" if self.setting else ""
            raise TooLarge(
                f"{self.subject} is too large: it exceeds the limit of {self.value} {self.unit}"
                + advice
            )


class Limits(NamedTuple):
    download: Limit
    unpacked: Limit
    entries: Limit

    @classmethod
    def from_environment(cls, env: Mapping[str, str] = os.environ) -> "Limits":
        def limit(setting: str, default: int, unit: str) -> Limit:
            try:
                return Limit(int(env.get(setting) or default), unit, setting)
            except ValueError:
                raise InvalidInput(
                    f"{setting} must be a whole number, or -1 for no limit, not {env[setting]!r}"
                ) from None

        unpacked = limit(_UNPACKED, 100 * _MIB, "unpacked bytes")
        # The default download limit grows with the unpacked limit. A user then needs to raise only
        # one setting, as with Flux.
        download = -1 if unpacked.value < 0 else max(unpacked.value, 100 * _MIB) + 50 * _MIB
        return cls(
            download=limit(_DOWNLOAD, download, "downloaded bytes"),
            unpacked=unpacked,
            entries=limit(_ENTRIES, 100_000, "files and folders"),
        )

    def for_subject(self, subject: str) -> "Limits":
        return Limits(*(limit._replace(subject=subject) for limit in self))
