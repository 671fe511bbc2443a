"""Sets up logging to stderr: text on a terminal, and one JSON object per line elsewhere."""

import logging
import os
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger


def _now(precision: str) -> str:
    return datetime.now(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


# These are the values of --zap-time-encoding, as in pulumi-kubernetes-operator.
_CLOCKS: dict[str, Callable[[], object]] = {
    "epoch": time.time,
    "millis": lambda: time.time() * 1000,
    "nano": time.time_ns,
    "iso8601": lambda: _now("milliseconds"),
    "rfc3339": lambda: _now("seconds"),
    "rfc3339nano": lambda: _now("microseconds"),
}


def configure(level: int = logging.INFO, style: str | None = None, clock: str = "iso8601") -> None:
    def add_time(_: WrappedLogger, __: str, entry: EventDict) -> EventDict:
        entry["timestamp"] = _CLOCKS[clock]()
        return entry

    terminal = sys.stderr.isatty()
    rendering: list[Processor] = [
        # Tracebacks omit local variables, which could leak secrets. Strings are quoted, so that a
        # user's text cannot pass for part of the log.
        structlog.dev.ConsoleRenderer(
            colors=terminal and not os.environ.get("NO_COLOR"),
            exception_formatter=structlog.dev.plain_traceback,
            repr_native_str=True,
        )
    ]
    default_style = "console" if terminal else "json"
    if (style or default_style) == "json":
        rendering = [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    common: list[Processor] = [structlog.processors.add_log_level, add_time]
    structlog.configure(
        processors=[*common, *rendering],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )

    libraries = logging.StreamHandler(sys.stderr)
    libraries.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=common,
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *rendering],
        )
    )
    # Libraries log only warnings and errors. Their debug lines can hold requests with credentials.
    logging.basicConfig(handlers=[libraries], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
