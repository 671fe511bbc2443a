"""Resolves unquoted YAML values as Go programs do, whose YAML libraries differ from Python's.

kubectl reads YAML 1.1, where `no` and `on` are booleans. Pulumi's only booleans are `true` and
`false`. Both read `1e3` as a number and `012` as octal, and leave dates and `12:30` as text.
"""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|0[0-7]*|[1-9][0-9]{0,19})")
_LEADING_ZERO = re.compile(r"[-+]?0[0-7]+")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_FRACTION = re.compile(r"\.[0-9]+(?:_[0-9]+)*(?:[eE][-+]?[0-9]+(?:_[0-9]+)*)?")


def _spellings(value: Any, *words: str) -> dict[str, Any]:
    return {form: value for word in words for form in (word, word.title(), word.upper())}


_COMMON = {
    **_spellings(None, "", "~", "null"),
    **_spellings(True, "true"),
    **_spellings(False, "false"),
    **_spellings(math.inf, ".inf", "+.inf"),
    **_spellings(-math.inf, "-.inf"),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}


@dataclass(frozen=True)
class Dialect:
    """The rules by which one Go program reads unquoted values."""

    words: dict[str, Any]
    signed_prefixes: tuple[str, ...]
    """Number prefixes after which the library also accepts a sign, as in 0b-1."""

    def resolve(self, text: str) -> Any:
        if text in self.words:
            return self.words[text]
        if text[0] not in "+-.0123456789" or (text[0] == "." and not _FRACTION.fullmatch(text)):
            return text
        digits = text.replace("_", "")
        if digits[:2] in self.signed_prefixes and digits[2:3] in ("+", "-"):
            digits = digits[2] + digits[:2] + digits[3:]
        if _INTEGER.fullmatch(digits):
            base = 8 if _LEADING_ZERO.fullmatch(digits) else 0
            number = int(digits, base)
            limit = 2**63 if digits[0] == "+" else 2**64
            if -(2**63) <= number < limit:
                return number
        if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
            return float(digits)
        return text


PULUMI = Dialect(_COMMON, ("0b", "0o"))
KUBECTL = Dialect(
    _COMMON | _spellings(True, "y", "yes", "on") | _spellings(False, "n", "no", "off"), ("0b",)
)


def as_stored(number: float) -> float:
    """Return the number as the API server stores it: in 64 bits, written with the fewest digits."""
    if isinstance(number, int) and -(2**63) <= number < 2**63:
        return number
    number = float(number)
    whole = int(Decimal(repr(number)))
    return whole if number.is_integer() and -(2**63) <= whole < 2**64 else number
