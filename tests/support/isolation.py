import os
import shutil

from flumi.sandbox.sandbox import isolated_environment
from flumi.sandbox.tools import ensure_tools
from manifests.generate import ensure_helm


def isolate(scratch=None, **others):
    """Takes the user's cluster, backend and proxies out of the environment. Returns the tools.

    With other binaries for some, they are a copy in `scratch`: Pulumi seeks hosts beside itself.
    """
    tools = ensure_tools(print, build_yaml_host=True)
    if any(others.values()):
        for program in tools.iterdir():
            if other := others.get(program.name):
                shutil.copy(other, scratch / program.name)
            else:
                (scratch / program.name).symlink_to(program)
        tools = scratch
    environment = isolated_environment(tools, ensure_helm(print)) | {"KUBECONFIG": os.devnull}
    os.environ.clear()
    os.environ.update(environment)
    return tools
