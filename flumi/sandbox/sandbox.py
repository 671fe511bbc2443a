"""Starts a control plane with the CRDs, the manager and a Pulumi home, isolated from the user's."""

import http.client
import os
import re
import shlex
import shutil
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NoReturn, Self

from flumi.resources import bundled
from flumi.sandbox.control_plane import ControlPlane, answers_ok
from flumi.sandbox.folder import claimed
from flumi.sandbox.ports import reserve_port
from flumi.sandbox.processes import FLUMI, PYTHON_MODULE, Process

PASSPHRASE = "sandbox-passphrase"

# These variables of the user's could point the sandbox's programs at another cluster, backend or
# proxy, or give them the user's git credentials.
_USER_SETTINGS = re.compile(
    r"PULUMI_.*|KUBE.*|ETCD_.*|PROGRAM_FS_.*|LEADER_ELECTION_.*|POD_.*|WORKSPACE_.*"
    r"|SOURCE_CONTROLLER_LOCALHOST|FLUX_.*|(?:FLUMI_)?GIT_.*|SSH_KNOWN_HOSTS"
    r"|(?i:(?:https?|all)_proxy)"
)

# A pod's pip must not install into the user's Python. So each container gets a virtual environment
# in its home folder, when it first runs Python.
_PYTHON_OF_CONTAINER = f"""#!/bin/sh
own="$HOME/.python"
[ -e "$own/bin/pip" ] || {shlex.quote(sys.executable)} -m venv "$own" >&2 || exit
exec "$own/bin/python" "$@"
"""


class Sandbox:
    node_module = "flumi.sandbox.node"

    def __init__(self, tools: Path, folder: Path | None = None, *, manager: bool = True) -> None:
        self.tools = tools
        self.processes: dict[str, Process] = {}
        self._chosen_folder = folder
        self._with_manager = manager

    def __enter__(self) -> Self:
        with ExitStack() as self._cleanup:
            self._folder = self._cleanup.enter_context(claimed(self._chosen_folder))
            self.folder = self._folder.path
            self.logs = self.folder / "logs"
            self.logs.mkdir(exist_ok=True)
            self.variables = {
                "KUBECONFIG": str(self._folder.kubeconfig),
                "KUBECACHEDIR": str(self._folder.private / "kubectl"),
                **set_up_pulumi(self.folder / "pulumi"),
            }
            # Pods and the demo run `flumi`. This launcher makes that the running installation,
            # whether or not it is on the user's PATH.
            _write_launcher(self._folder.private / "bin" / "flumi", FLUMI)
            self._start_all()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def environment(self) -> dict[str, str]:
        """The environment in which a program uses this sandbox, and no other cluster or backend."""
        return isolated_environment(self.tools, self._folder.private / "bin") | self.variables

    def supervise(self) -> NoReturn:
        """Wait forever, and raise when one of the sandbox's processes exits."""
        while True:
            for process in self.processes.values():
                process.check_running()
            time.sleep(0.5)

    def _start_all(self) -> None:
        plane = ControlPlane(self._folder.private, self._start, self._cleanup)
        self.control_plane = plane
        plane.start_etcd()
        plane.start_api_server()
        self._start_node()
        crds = str(bundled("manifests/crds"))
        self._kubectl("create", "--save-config", "--filename", crds)
        # The controllers start after the CRDs exist, because Kubernetes' garbage collector looks
        # for new kinds only every 30 seconds.
        probe_port = self._start_manager() if self._with_manager else None
        self._kubectl("wait", "--for=jsonpath={.status.acceptedNames.kind}", "--filename", crds)
        self._kubectl("wait", "--for=condition=Established", "--filename", crds)
        wait_for_controller_manager = plane.start_controller_manager()
        wait_for_controller_manager()
        if probe_port:
            probe = http.client.HTTPConnection("127.0.0.1", probe_port, timeout=5)
            self.processes["manager"].wait_until(lambda: answers_ok(probe, "/readyz", {}))
        temporary = shutil.copy(plane.kubeconfig, self._folder.private / "kubeconfig.new")
        os.replace(temporary, self._folder.kubeconfig)

    def _start_node(self) -> None:
        command = [*PYTHON_MODULE, self.node_module, str(self._folder.private), str(self.logs)]
        python = self._folder.private / "python"
        _write_script(python, _PYTHON_OF_CONTAINER)
        env = {"PULUMI_PYTHON_CMD": str(python)}
        self.processes["node"] = self._spawn("node", command, env, stops_gracefully=True)

    def _start_manager(self) -> int:
        """Start the manager, and return the port of its health probes."""
        files = reserve_port(self._cleanup)
        probes = reserve_port(self._cleanup)
        metrics = reserve_port(self._cleanup)
        command = [
            *FLUMI,
            "manager",
            "--watch-configs",
            f"--kubeconfig={self.control_plane.kubeconfig}",
            f"--program-fs-addr=127.0.0.1:{files}",
            f"--health-probe-bind-address=127.0.0.1:{probes}",
            f"--metrics-bind-address=127.0.0.1:{metrics}",
        ]
        self.processes["manager"] = self._spawn("manager", command)
        return probes

    def _kubectl(self, *arguments: str) -> None:
        kubeconfig = f"--kubeconfig={self.control_plane.kubeconfig}"
        kubectl = self._spawn("kubectl", [str(self.tools / "kubectl"), kubeconfig, *arguments])
        if kubectl.wait(90) != 0:
            raise kubectl.failure()

    def _start(self, program: str, arguments: Sequence[str]) -> Process:
        self.processes[program] = self._spawn(program, [str(self.tools / program), *arguments])
        return self.processes[program]

    def _spawn(
        self,
        name: str,
        command: Sequence[str],
        env: Mapping[str, str] = {},
        stops_gracefully: bool = False,
    ) -> Process:
        process = Process(
            name,
            command,
            log=self.logs / f"{name}.log",
            env={**self.environment, **env},
            pass_fds=[self._folder.in_use_pipe],
            stops_gracefully=stops_gracefully,
        )
        self._cleanup.callback(process.kill)
        return process


def isolated_environment(*folders: Path) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not _USER_SETTINGS.fullmatch(name)}
    return kept | {"PATH": os.pathsep.join([*map(str, folders), *os.get_exec_path()])}


def set_up_pulumi(folder: Path) -> dict[str, str]:
    """Create a file backend, and a Pulumi home with the localfile provider.

    Return the environment variables that select them.
    """
    plugin = folder / "home/plugins/resource-localfile-v1.0.0/pulumi-resource-localfile"
    _write_launcher(plugin, [*PYTHON_MODULE, "flumi.sandbox.provider"])
    (folder / "state").mkdir(exist_ok=True)
    return {
        "PULUMI_HOME": str(folder / "home"),
        "PULUMI_BACKEND_URL": f"file://{folder / 'state'}",
        "PULUMI_CONFIG_PASSPHRASE": PASSPHRASE,
        "PULUMI_SKIP_UPDATE_CHECK": "true",
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
    }


def _write_launcher(path: Path, command: Sequence[str]) -> None:
    _write_script(path, f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')


def _write_script(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
