"""Deals with the providers' settings in the state, which may hold credentials that have expired.

A refresh or a destroy gives each provider the settings of the last update, unless it runs the
program.
"""

import re
from pathlib import Path

from semver import VersionInfo

from agent.engine.event_log import payloads

FIRST_VERSION = VersionInfo(3, 169, 0)
"""The first Pulumi that can run the program in every kind of refresh."""

_REFUSED_CREDENTIALS = re.compile(
    r"\b40[13]\b|unauthori[sz]ed|authenticat|forbidden|denied|expired|credential|token|api.?key",
    re.IGNORECASE,
)


def may_be_about_credentials(message: str) -> bool:
    return bool(_REFUSED_CREDENTIALS.search(message))


def ended_in_refresh(event_log: Path) -> bool:
    """Tell whether an update or a preview has refreshed, but never reached its program."""
    ops = {event["metadata"]["op"] for event in payloads(event_log, "resourcePreEvent")}
    return ops == {"refresh"}


def advice(version: VersionInfo) -> str:
    needs = f", which needs Pulumi {FIRST_VERSION} or later" if version < FIRST_VERSION else ""
    return (
        "The providers had the settings that the last update stored. If their credentials have"
        f" changed since, set runProgram on the Stack{needs}"
    )
