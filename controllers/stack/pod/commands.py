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
    *(f"{_COPY}/lib/ld.so", "--library-path", f"{_COPY}/lib"),
    *(f"{_COPY}/bin/python", "-m", "flumi"),
)
# A volume with only these keys is deleted with the pod. One with only a name is an emptyDir.
_TRANSIENT_VOLUME = {"name", "emptyDir", "ephemeral"}


def complete_commands(
    pod: Json, spec: StackSpec, origin: Origin, layout: Layout, certificate: str
) -> None:
    main, bootstrap = container_in(pod, MAIN), container_in(pod, BOOTSTRAP)
    bootstrap["args"] = ["--report", REPORT_FILE]
    if main["image"] != bootstrap["image"]:
        bootstrap["args"] += ["--copy-to", _COPY]
        if not (isinstance(origin.place, GitRef) and origin.place.repository.url.scheme == "ssh"):
            bootstrap["env"].append({"name": WITHOUT_SSH_VARIABLE, "value": "true"})
        if main["command"][0] == "flumi":
            main["command"][:1] = list(_COPIED_AGENT)
    transient = {v["name"] for v in pod["volumes"] if v.keys() <= _TRANSIENT_VOLUME}
    from_secrets = [e["name"] for e in main["env"] if "secretKeyRef" in e.get("valueFrom", ())]
    used_whole = (each for each in references.in_environment(main) if not each.key)
    as_files = (each.whole for each in references.in_mounts(main, pod["volumes"]))
    secret_folders = {each.path for each in (*used_whole, *as_files) if each.kind == "secret"}
    main["args"] = [
        f"--dir={verbatim(layout.dir)}",
        *(f"--workspace={layout.root}", f"--env-file={SHARE}/.env", "--skip-install"),
        *("--host=$(POD_IP)", f"--port={PORT}", "--auth-mode=tls"),
        *(f"--tls-identity={IDENTITY_FILE}", f"--tls-client-certificate={certificate}"),
        f"--pulumi-log-level={spec.workspace.pulumi_log_level or 0}",
        *(f"--secret-env={name}" for name in from_secrets),
        *(f"--secret-dir={folder}" for folder in sorted(secret_folders)),
        *(
            f"--transient-dir={m['mountPath']}"
            for m in main["volumeMounts"]
            if m["name"] in transient
        ),
        *main.get("args", ()),
    ]
