"""One agent process that many tests use in turn.

Starting an agent and creating a stack costs several times as much as an update. So between tests
the backend's folder is restored from a copy, and `Load` brings in the next test's project. Neither
step starts Pulumi.
"""

import shutil
from pathlib import Path

import grpc

from agent.fetch.target import replacing
from agent.proto.workspace_pb2 import LoadRequest
from tests.support.agent import KEY_SERVICE, ServedAgent, write_files, write_program
from tests.support.cluster import unique
from tests.support.projects import project
from tests.support.servers import http_server, reply
from tests.support.tarballs import digest_of, tarball
from tests.support.waiting import eventually

# The agent learns these in three ways: by the name, from --env-file and from --secret-env.
SECRETS = {"DB_PASSWORD": "from-the-env", "API_TOKEN": "from the file", "DSN": "named-by-flag"}
_ENV_FILE = b"\xef\xbb\xbf# Mine\r\nexport API_TOKEN='from the file'\r\n"


class SharedAgent(ServedAgent):
    def __init__(self, folder, env, cleanup):
        self._folder = folder
        self._log_start = 0
        self.resources = folder / "resources"
        """A folder for the files that programs create. Snapshots include it."""
        self.resources.mkdir()
        self.arguments = folder / "arguments"
        """A file with the arguments of each start of Pulumi since the last reset."""
        self._state = Path(env["PULUMI_BACKEND_URL"].removeprefix("file://"))
        recorder = f'#!/bin/sh\necho "$@" >> {self.arguments}\nexec {shutil.which("pulumi")} "$@"\n'
        write_program(folder / "bin/pulumi", recorder)
        (folder / "env").write_bytes(_ENV_FILE)
        with replacing(folder / "workspace") as staged:
            write_files(staged, project())
        super().__init__(
            folder / "workspace",
            env
            | {name: SECRETS[name] for name in ("DB_PASSWORD", "DSN")}
            | {"PATH": f"{folder}/bin:{env['PATH']}", "FROM_ENV": " hunter4 "},
            cleanup,
            *("-v", "--skip-install", "--stack=dev", f"--secrets-provider={KEY_SERVICE}"),
            *(f"--env-file={folder}/env", "--secret-env=DSN"),
        )
        self.stack_file = self.workspace / "Pulumi.dev.yaml"
        self._new_stack_file = self.stack_file.read_bytes()
        self._new_stack = self.snapshot()

    @property
    def log(self):
        """What the agent has logged since the last reset."""
        return super().log[self._log_start :]

    def snapshot(self):
        """Copy the backend and the resources, for `reset` to start from."""
        copy = self._folder / unique("snapshot")
        for folder in (self._state, self.resources):
            shutil.copytree(folder, copy / folder.name)
        return copy

    def reset(self, files, snapshot=None, stack="dev"):
        """Load those files. The stack dev has never been deployed, unless a snapshot is given."""
        eventually(self._is_idle)
        self._log_start += len(self.log)
        self.arguments.write_text("")
        for folder in (self._state, self.resources):
            shutil.rmtree(folder)
            shutil.copytree((snapshot or self._new_stack) / folder.name, folder)
        self.stack_file.write_bytes(self._new_stack_file)
        content = tarball(files)
        with http_server(lambda handler: reply(handler, 200, content)) as url:
            artifact = {"url": url, "digest": digest_of(content)}
            self.Load(LoadRequest(artifact=artifact, stack=stack and {"stack_name": stack}))
        return self

    def _is_idle(self):
        """A test that failed may have left Pulumi running."""
        try:
            self.configure()
        except grpc.RpcError as error:
            return error.code() is not grpc.StatusCode.ABORTED
        return True
