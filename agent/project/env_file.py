"""Reads a dotenv file, refusing a line that would otherwise be skipped."""

import io
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream

from agent.errors import InvalidInput


def read_env_file(path: Path) -> dict[str, str]:
    """A missing file is an empty one."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text") from None
    for line in parse_stream(io.StringIO(text)):
        written = line.original.string
        if line.error or (line.key and (line.value is None or "=" in line.key)) or "\0" in written:
            number = line.original.line + written[: -len(written.lstrip())].count("\n")
            raise InvalidInput(f"{path}, line {number}: expected NAME=VALUE")
    # No ${...} expansion: the library would apply it even within single quotes, to a password.
    values = dotenv_values(stream=io.StringIO(text), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}
