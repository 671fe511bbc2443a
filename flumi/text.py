"""Makes text from a cluster safe to show. Names, messages and logs are written by users."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LONG_HASH = re.compile(r"(?<=[0-9a-f]{12})[0-9a-f]{28,}")
_SEMICOLON_AFTER_PUNCTUATION = re.compile(r"([.:;]);")


def printable(text: str) -> str:
    """Escape control characters, so that a program's output cannot control the terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def one_line(text: str) -> str:
    """Make the text one printable line, and shorten long hashes to 12 digits."""
    lines = (" ".join(line.split()) for line in text.splitlines() if line.strip())
    joined = _SEMICOLON_AFTER_PUNCTUATION.sub(r"\1", "; ".join(lines))
    return _LONG_HASH.sub("", literal(joined))


def literal(name: str) -> str:
    """Show every character of a name, even a line break or one that reorders the text."""
    if name.isprintable():
        return name
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in name)
