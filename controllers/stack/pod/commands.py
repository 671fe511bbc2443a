"""The arguments of the containers that prepare and run the agent. This is pure."""

from agent.git import WITHOUT_SSH_VARIABLE
from controllers.api.stack_spec import StackSpec
from controllers.api.workspace_pods import BOOTSTRAP, MAIN, PORT, container_in
from controllers.stack.model.origin import GitRef, Origin
from controllers.stack.pod import references
from controllers.stack.pod.project_source import SHARE, Layout
from controllers.stack.pod.variables import REPORT_FILE, verbatim
from kube.objects import Json

IDENTITY_FILE = f"{SHARE}/.identity.pem"
_COPY = f"{SHARE}/agent"
# The copied agent runs with its own loader and libraries, so it works in any Linux image.
_COPIED_AGENT = (
    f"{_COPY}/lib/ld.so",
    "--library-path",
    f"{_COPY}/lib",
    f"{_COPY}/bin/python",
    "-m",
    "flumi",
)
# A volume with only these keys is deleted with the pod. One with only a name is an emptyDir.
_TRANSIENT_VOLUME = {"name", "emptyDir", "ephemeral"}


def complete_commands(
    pod: Json, spec: StackSpec, origin: Origin, layout: Layout, certificate: str
) -> None:
    """Set the arguments of `bootstrap` and of the agent, in place."""
    main = container_in(pod, MAIN)
    bootstrap = container_in(pod, BOOTSTRAP)
    bootstrap["args"] = ["--report", REPORT_FILE]
    if main["image"] != bootstrap["image"]:
        bootstrap["args"] += ["--copy-to", _COPY]
        needs_ssh = isinstance(origin.place, GitRef) and origin.place.repository.url.scheme == "ssh"
        if not needs_ssh:
            bootstrap["env"].append({"name": WITHOUT_SSH_VARIABLE, "value": "true"})
        if main["command"][0] == "flumi":
            main["command"][:1] = list(_COPIED_AGENT)
    main["args"] = [
        f"--dir={verbatim(layout.dir)}",
        f"--workspace={layout.root}",
        f"--env-file={SHARE}/.env",
        "--skip-install",
        "--host=$(POD_IP)",
        f"--port={PORT}",
        "--auth-mode=tls",
        f"--tls-identity={IDENTITY_FILE}",
        f"--tls-client-certificate={certificate}",
        f"--pulumi-log-level={spec.workspace.pulumi_log_level or 0}",
        *_secret_flags(main, pod["volumes"]),
        *_transient_flags(main, pod["volumes"]),
        *main.get("args", ()),
    ]


def _secret_flags(main: Json, volumes: list[Json]) -> list[str]:
    """Return the flags that tell the agent which variables and folders come from Secrets."""
    names = [each["name"] for each in main["env"] if "secretKeyRef" in each.get("valueFrom", ())]
    used_whole = (each for each in references.in_environment(main) if not each.key)
    as_files = (each.whole for each in references.in_mounts(main, volumes))
    folders = {each.path for each in (*used_whole, *as_files) if each.kind == "secret"}
    return [
        *(f"--secret-env={name}" for name in names),
        *(f"--secret-dir={folder}" for folder in sorted(folders)),
    ]


def is_transient(volume: Json) -> bool:
    return volume.keys() <= _TRANSIENT_VOLUME


def _transient_flags(main: Json, volumes: list[Json]) -> list[str]:
    """Return the flags that tell the agent which folders are deleted with the pod."""
    transient = {volume["name"] for volume in volumes if is_transient(volume)}
    mounts = (mount for mount in main["volumeMounts"] if mount["name"] in transient)
    return [f"--transient-dir={mount['mountPath']}" for mount in mounts]
