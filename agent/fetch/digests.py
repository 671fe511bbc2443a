"""Parses and verifies Flux's digests: `<algorithm>:<hex>`, or a bare SHA-256 in older APIs."""

import hashlib
import re
from typing import NamedTuple, Protocol

from agent.errors import DigestMismatch, InvalidInput

_HEX_DIGITS = {"sha256": 64, "sha384": 96, "sha512": 128, "blake3": 64}


class Hash(Protocol):
    def update(self, data: bytes, /) -> object: ...

    def hexdigest(self) -> str: ...


class Digest(NamedTuple):
    algorithm: str
    hex: str

    @classmethod
    def parse(cls, text: str) -> "Digest":
        if not text.strip():
            raise InvalidInput("the digest is missing: pass the source's status.artifact.digest")
        algorithm, colon, digits = text.strip().lower().rpartition(":")
        algorithm = algorithm if colon else "sha256"
        if "@" in algorithm:
            raise InvalidInput(f"{text!r} is a revision, not a digest: pass status.artifact.digest")
        if algorithm not in _HEX_DIGITS:
            known = ", ".join(_HEX_DIGITS)
            raise InvalidInput(f"unsupported digest algorithm {algorithm!r}: use one of {known}")
        length = _HEX_DIGITS[algorithm]
        if not re.fullmatch(f"[0-9a-f]{{{length}}}", digits):
            raise InvalidInput(f"malformed digest {text!r}: {algorithm} has {length} hex digits")
        return cls(algorithm, digits)

    def new_hash(self) -> Hash:
        if self.algorithm == "blake3":
            from blake3 import blake3

            return blake3()
        return hashlib.new(self.algorithm)

    def verify(self, computed: Hash) -> None:
        if computed.hexdigest() != self.hex:
            raise DigestMismatch(
                f"digest mismatch: expected {self}, but the download is"
                f" {self.algorithm}:{computed.hexdigest()}; nothing was unpacked"
            )

    def __str__(self) -> str:
        return f"{self.algorithm}:{self.hex}"
