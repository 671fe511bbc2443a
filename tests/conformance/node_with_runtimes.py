"""The sandbox's node, on which only a container of Pulumi's image has the further runtimes."""

import os

from controllers.stack.pod.images import PULUMI_IMAGE
from flumi.sandbox.node.node import main
from flumi.sandbox.node.pod import PodRunner
from flumi.sandbox.sandbox import Sandbox


class SandboxWithRuntimes(Sandbox):
    node_module = "tests.conformance.node_with_runtimes"


class RuntimesRunner(PodRunner):
    def invocation(self, container, home, volumes, own):
        command, folder, env = super().invocation(container, home, volumes, own)
        if container["image"].startswith(PULUMI_IMAGE):
            env["PATH"] = f"{os.environ['TEST_RUNTIMES']}:{env['PATH']}"
        return command, folder, env


if __name__ == "__main__":
    main(RuntimesRunner)
