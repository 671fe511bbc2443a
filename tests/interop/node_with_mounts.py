"""A node on which /share, and the Secrets in upstream's pods, are at their real paths.

The sandbox's node only rewrites paths in commands and variables. But a program may record its
folder in its state, and upstream's manager sends the path of a Secret to its agent.
"""

import shlex

from flumi.sandbox.node.node import main
from tests.support.upstream.node import UpstreamRunner
from tests.support.upstream.sandbox import UpstreamSandbox

_REAL_MOUNTS = ("/share", "/var/run/secrets/stacks.pulumi.com/")

# Mount points must not be created on the machine. So the container gets a new root, which has
# an empty /run and the machine's other folders.
_IN_A_NEW_ROOT = """
mkdir -p "$0"
mount -t tmpfs tmpfs "$0"
for entry in /*; do
    if [ -L "$entry" ]; then
        cp -P "$entry" "$0"
    elif [ -d "$entry" ]; then
        mkdir "$0$entry"
        mount --rbind "$entry" "$0$entry"
    fi
done
mount -t tmpfs tmpfs "$0/run"
exec unshare --root="$0" "$@"
"""


class SandboxWithMounts(UpstreamSandbox):
    node_module = "tests.interop.node_with_mounts"


class MountingRunner(UpstreamRunner):
    def invocation(self, container, home, volumes, own_env):
        command, folder, env = super().invocation(container, home, volumes, own_env)

        def restore(text):
            return str(text).replace(str(volumes["share"]), "/share")

        steps = [
            ["mount", "--bind", "--mkdir", str(volumes[mount["name"]]), mount["mountPath"]]
            for mount in container["volumeMounts"]
            if mount["mountPath"].startswith(_REAL_MOUNTS)
        ]
        steps.append(["cd", restore(folder)])
        # A container has no PWD. With it, Pulumi would report a link instead of the real folder.
        steps.append(["unset", "PWD", "OLDPWD"])
        steps.append(["exec", *map(restore, command)])
        script = "\n".join(map(shlex.join, steps))
        wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-ec", _IN_A_NEW_ROOT]
        env = {name: restore(value) for name, value in env.items()}
        return [*wrapper, str(home / "root"), "sh", "-ec", script], home, env


if __name__ == "__main__":
    main(MountingRunner)
