"""Asks the `pulumi` on PATH for its version."""

import os
import shutil
import subprocess

from semver import VersionInfo

from agent.errors import AgentError

_SKIP_CHECK_VARIABLE = "PULUMI_AUTOMATION_API_SKIP_VERSION_CHECK"
_OLDEST = VersionInfo(3, 1)


def installed_version() -> VersionInfo:
    if shutil.which("pulumi") is None:
        raise AgentError("pulumi is not on PATH: install it, or add the folder of `flumi tools`")
    env = os.environ | {"PULUMI_SKIP_UPDATE_CHECK": "true"}
    try:
        printed = subprocess.check_output(["pulumi", "version"], env=env, text=True)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        raise AgentError(f"cannot use the pulumi on PATH: {error}") from error
    text = printed.strip().removeprefix("v")
    version = VersionInfo.parse(text) if VersionInfo.is_valid(text) else VersionInfo(3)
    if (version.major != _OLDEST.major or version < _OLDEST) and _SKIP_CHECK_VARIABLE not in env:
        raise AgentError(
            f"cannot use the pulumi on PATH: its version is {text[:100]!r}, and not {_OLDEST} or a"
            f" later 3.x. To use it anyway, set {_SKIP_CHECK_VARIABLE}"
        )
    return version
