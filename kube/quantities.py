"""Reads Kubernetes quantities, such as 500m or 1Gi."""

import re
from fractions import Fraction

_NUMBER = r"[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30}"
QUANTITY = re.compile(rf"\+?({_NUMBER})([KMGTPE]i|[eE][-+]?[0-9]{{1,2}}|[numkMGTPE])?")
_FACTORS = {
    **{letter: Fraction(1000) ** n for n, letter in enumerate("num kMGTPE", -3)},
    **{f"{letter}i": Fraction(1024) ** n for n, letter in enumerate("KMGTPE", 1)},
}


def amount(quantity: object) -> Fraction:
    """Return the value of a quantity, or 0 if it is malformed.

    The API server refuses a malformed quantity with its own message.
    """
    match = QUANTITY.fullmatch(str(quantity))
    if match is None:
        return Fraction(0)
    number, suffix = match.groups()
    if suffix in _FACTORS:
        return Fraction(number) * _FACTORS[suffix]
    return Fraction(match[0])
