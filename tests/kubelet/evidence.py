"""What a failed case prints about the cluster."""

from functools import partial


def evidence(cluster):
    """Yield a title and a text for each section. A broken guest must not hide the failure."""
    kubectl = partial(_kubectl, cluster)
    for title, read in {
        "Pods and Stacks": partial(kubectl, "get", "nodes,pods,pdb,stacks", "-A", "--output=wide"),
        "Events": partial(_last_events, kubectl),
        "Logs of the containers": partial(_container_logs, cluster, kubectl),
        "Logs of the node": lambda: cluster.sandbox.guest.run("tail -n 15 /var/log/[ck]*.log"),
        "Console of the guest": (cluster.sandbox.logs / "guest.log").read_text,
    }.items():
        try:
            yield title, read()
        except Exception as error:  # noqa: BLE001
            yield title, f"This could not be read: {error!r}"


def _kubectl(cluster, *arguments):
    done = cluster.kubectl("--request-timeout=20s", *arguments, check=False)
    return done.stdout + done.stderr


def _last_events(kubectl):
    events = kubectl("get", "events", "-A", "--sort-by=.metadata.creationTimestamp")
    return "\n".join(events.splitlines()[-50:])


def _container_logs(cluster, kubectl):
    pods = (pod["metadata"] for pod in cluster.call("GET", "/api/v1/pods")["items"])
    options = ("--all-containers", "--ignore-errors", "--prefix", "--tail=25")
    return "".join(kubectl("logs", pod["name"], "-n", pod["namespace"], *options) for pod in pods)
