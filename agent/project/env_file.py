"""Reads a dotenv file. A malformed line is an error, although python-dotenv would skip it."""

import io
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream

from agent.errors import InvalidInput


def read_env_file(path: Path) -> dict[str, str]:
    """Return the file's variables. A missing file counts as empty."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text") from None
    for line in parse_stream(io.StringIO(text)):
        written = line.original.string
        is_no_assignment = line.key and (line.value is None or "=" in line.key)
        if line.error or is_no_assignment or "\0" in written:
            blank_lines_before = written[: -len(written.lstrip())].count("\n")
            number = line.original.line + blank_lines_before
            raise InvalidInput(f"{path}, line {number}: expected NAME=VALUE")
    # Do not expand ${...}. The library would expand it even inside single quotes, which could
    # change a password.
    values = dotenv_values(stream=io.StringIO(text), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}
