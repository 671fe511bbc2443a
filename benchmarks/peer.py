"""pulumi-kubernetes-operator, from ready-built files, behind the same face as our own manager."""

from pathlib import Path

from flumi.resources import bundled
from tests.support.manager import Manager

# Its leader election reads the pod's namespace from a fixed path, so it gets a /run of its own.
_ACCOUNT = "/run/secrets/kubernetes.io/serviceaccount"
_AS_IN_A_POD = (
    *("unshare", "--map-root-user", "--mount", "sh", "-ec"),
    f"mount -t tmpfs tmpfs /run; mkdir -p {_ACCOUNT};"
    f' printf default > {_ACCOUNT}/namespace; exec "$@"',
    "sh",
)


class Contender:
    """flumi, unless it is given another binary."""

    def __init__(self, binary=None, crds=None):
        self.name = "upstream" if binary else "flumi"
        self._binary = binary
        self._crds = Path(crds or bundled("manifests/crds"))

    def install_crds(self, cluster):
        """Each in place of the other's, as they are."""
        for file in self._crds.glob("*.yaml"):
            if cluster.kubectl("replace", "-f", file, check=False).returncode:
                cluster.kubectl("create", "-f", file)
        cluster.kubectl("wait", "--for=condition=Established", "-f", self._crds)

    def start(self, cluster, cleanup, *flags, wrapper=()):
        """With all its controllers, and its own defaults."""
        options = {"base": (), "wrapper": wrapper}
        if self._binary:
            flags = ("--metrics-secure=false", *flags)
            options["program"] = [self._binary]
            options["wrapper"] = (*wrapper, *_AS_IN_A_POD * ("--leader-elect" in flags))
        return Manager(cluster.sandbox, cleanup, *flags, **options)
