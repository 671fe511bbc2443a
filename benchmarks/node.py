"""A pod's start on the real kubelet of `make cluster-check`."""

from datetime import datetime

from benchmarks.figures import alternately, ratio
from tests.kubelet.images import PULUMI_ONLY
from tests.kubelet.release import Release
from tests.kubelet.stacks import GuestStacks
from tests.support.cluster import condition
from tests.support.install import RESTRICTED


def pod_start(cluster):
    Release(cluster).install()
    stacks = GuestStacks(cluster.namespace(**RESTRICTED))

    def seconds_to_start(image):
        """From the pod's creation until it is ready. Kubernetes records whole seconds."""
        name = stacks.create(stacks.program(), {"image": image})
        stacks.ready(name)
        pod = stacks.pod(name)
        created = datetime.fromisoformat(pod["metadata"]["creationTimestamp"])
        ready = datetime.fromisoformat(condition(pod, "Ready")["lastTransitionTime"])
        return (ready - created).total_seconds()

    seconds_to_start(None)  # The guest's first pod reads everything from its disk.
    times = alternately(3, lambda: seconds_to_start(PULUMI_ONLY), lambda: seconds_to_start(None))
    yield ratio("A pod's start with a user's image, against flumi's image", *times, at_most=2)
