"""Limits on the size of an artifact, and the environment variables that set them."""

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

    def check(self, amount: int) -> None:
        if 0 <= self.value < amount:
            raise TooLarge(
                f"the artifact is too large: it exceeds the limit of {self.value} {self.unit};"
                f" raise {self.setting} (-1 for no limit)"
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
