"""Queries a Pulumi backend directly, so that `flumi check` can verify what the manager reports."""

import asyncio
import json
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from agent.project.project_file import write_empty_project
from agent.redaction import Redactor
from flumi.errors import FlumiError

_TIMEOUT_SECONDS = 60


class Backend:
    def __init__(self, url: str, organization: str | None) -> None:
        if shutil.which("pulumi") is None:
            raise FlumiError(
                "pulumi is not on PATH: install it, or add the folder that `flumi tools` prints"
            )
        self._organization = organization
        self._env = {**os.environ, "PULUMI_BACKEND_URL": url, "PULUMI_SKIP_UPDATE_CHECK": "true"}
        self._redactor = Redactor()
        self._redactor.learn_environment(self._env, ())
        self.name = self._redactor.url(url)

    def qualified(self, stack: str) -> str:
        return f"{self._organization}/{stack}" if self._organization else stack

    async def has_stack(self, project: str, stack: str) -> bool:
        scope = [f"--organization={self._organization}"] if self._organization else []
        listed = json.loads(await self._pulumi(project, "stack", "ls", "--json", *scope))
        return any(entry["name"].rpartition("/")[2] == stack for entry in listed or ())

    async def remove_stack(self, project: str, stack: str) -> None:
        """Remove a stack without --force, so Pulumi refuses if it still has resources."""
        await self._pulumi(project, "stack", "rm", "--yes", f"--stack={self.qualified(stack)}")

    async def _pulumi(self, project: str, *arguments: str) -> bytes:
        with tempfile.TemporaryDirectory(prefix="flumi-check-") as folder:
            write_empty_project(Path(folder), project, "yaml")
            pipe = asyncio.subprocess.PIPE
            pulumi = await asyncio.create_subprocess_exec(
                "pulumi",
                "--non-interactive",
                *arguments,
                cwd=folder,
                env=self._env,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=pipe,
                stderr=pipe,
            )
            try:
                async with asyncio.timeout(_TIMEOUT_SECONDS):
                    answer, stderr = await pulumi.communicate()
            except TimeoutError:
                answer = b""
                stderr = f"no answer in {_TIMEOUT_SECONDS} s".encode()
            finally:
                with suppress(ProcessLookupError):
                    pulumi.kill()
                await pulumi.wait()
        if pulumi.returncode:
            cause = self._redactor.text(stderr.decode(errors="replace")).removeprefix("error: ")
            raise FlumiError(f"pulumi {' '.join(arguments[:2])} on {self.name} failed: {cause}")
        return answer
