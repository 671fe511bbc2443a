"""Shows the lines of a workspace pod's log."""

from controllers.api.workspace_pods import MAIN
from flumi.cluster.logs import ENVELOPE, PULUMI_EVENT, LogLine
from flumi.text import printable


def format_log_line(line: LogLine, *, raw: bool) -> str:
    """Return the line for a terminal. Unless it is `raw`, an init container's has its name."""
    if raw:
        return printable(line.text)
    prefix = "" if line.container == MAIN else f"[{line.container}] "
    return printable(prefix + _readable(line))


def _readable(line: LogLine) -> str:
    """Unwrap a JSON log line. Pulumi's lines are shown as they are, the agent's with a time."""
    entry = line.entry()
    if entry is None:
        return line.text
    if entry["event"] == PULUMI_EVENT:
        return str(entry.get("line", ""))
    details = " ".join(str(value) for key, value in entry.items() if key not in ENVELOPE)
    return f"[{entry['timestamp']}] {entry['event']} {details}".rstrip()
