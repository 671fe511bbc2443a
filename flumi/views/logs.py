"""Shows the lines of a workspace pod's log."""

import orjson

from controllers.api.workspace_pods import MAIN
from flumi.cluster.logs import LogLine
from flumi.text import printable

_ENVELOPE = frozenset(("event", "level", "timestamp"))


def format_log_line(line: LogLine, *, raw: bool) -> str:
    """Return the line for a terminal. Unless it is `raw`, an init container's has its name."""
    if raw:
        return printable(line.text)
    prefix = "" if line.container == MAIN else f"[{line.container}] "
    return printable(prefix + _readable(line.text))


def _readable(text: str) -> str:
    """Unwrap a JSON log line. Pulumi's lines are shown as they are, the agent's with a time."""
    try:
        entry = orjson.loads(text)
    except orjson.JSONDecodeError:
        return text
    if not (isinstance(entry, dict) and entry.keys() >= _ENVELOPE):
        return text
    if entry["event"] == "pulumi":
        return str(entry.get("line", ""))
    details = " ".join(str(value) for key, value in entry.items() if key not in _ENVELOPE)
    return f"[{entry['timestamp']}] {entry['event']} {details}".rstrip()
