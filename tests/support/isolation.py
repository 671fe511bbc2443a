import os
import shutil

from flumi.sandbox.sandbox import isolated_environment
from flumi.sandbox.tools import ensure_tools
from manifests.generate import ensure_helm


def isolate(pulumi=None, scratch=None):
    """Takes the user's cluster, backend and proxies out of the environment. Returns the tools.

    With another `pulumi`, they are a copy in `scratch`: it looks for its hosts beside itself.
    """
    tools = ensure_tools(print, build_yaml_host=True)
    if pulumi:
        for program in tools.iterdir():
            if program.name != "pulumi":
                (scratch / program.name).symlink_to(program)
        shutil.copy(pulumi, scratch / "pulumi")
        tools = scratch
    environment = isolated_environment(tools, ensure_helm(print)) | {"KUBECONFIG": os.devnull}
    os.environ.clear()
    os.environ.update(environment)
    return tools
