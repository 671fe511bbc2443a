"""Builds the workspace pod of a Stack. This is pure: it refers to Secrets but reads none."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum

from agent import lock_report
from agent.fetch.limits import LIMIT_VARIABLES
from agent.fetch.placeholder import PLACEHOLDER_VARIABLE
from agent.mounted_values import FROZEN_VARIABLE
from controllers.api.stack import ProjectInfo
from controllers.api.stack_spec import Metadata, ResourceRef, StackSpec
from controllers.stack.record import STACKS, Stack
from controllers.stack.sources.source import Source
from controllers.stack.workspace import protection_marks, references, resources
from controllers.stack.workspace.defaults import WorkspaceDefaults
from controllers.stack.workspace.merging import merge
from controllers.stack.workspace.references import STAMP, Reference
from kube.codec import compact_json
from kube.objects import Json, ObjectKey, owner_reference

MAIN, BOOTSTRAP, FETCH = "pulumi", "bootstrap", "fetch"
PORT = 50051
LABELS = {"app.kubernetes.io/managed-by": "flumi", "pulumi.com/component": "workspace"}
STACK_NAME = "pulumi.com/stack-name"
FINGERPRINT = "pulumi.com/workspace-fingerprint"
FETCHES = "pulumi.com/workspace-fetches"
REUSE = "pulumi.com/workspace-reuse"

_SHARE = "/share"
_IDENTITY_FILE = f"{_SHARE}/.identity.pem"
_COPY = f"{_SHARE}/agent"
# The copied agent runs with its own loader and libraries, so it works in any Linux image.
_COPIED_AGENT = (
    *(f"{_COPY}/lib/ld.so", "--library-path", f"{_COPY}/lib"),
    *(f"{_COPY}/bin/python", "-m", "flumi"),
)
_REPORT_FILE = "/dev/termination-log"
# A volume with only these keys is deleted with the pod. One with only a name is an emptyDir.
_TRANSIENT_VOLUME = {"name", "emptyDir", "ephemeral"}
_FIXED_IDS = {"runAsUser": 1000, "runAsGroup": 1000, "fsGroup": 1000}


class Reuse(StrEnum):
    """What limits a pod's use for a later run. The annotation REUSE lists those that apply."""

    AFTER_CHECK = "after-check"
    """The pod uses Secrets or ConfigMaps, which may have changed."""
    SAME_ARTIFACT = "same-artifact"
    """An init container of the user's may edit the project, and it runs only once."""
    NEVER = "never"
    """Another container uses a value that the agent may not see, and so cannot check."""


@dataclass(frozen=True)
class PodSettings:
    """The manager's own settings, which are the same for every pod."""

    image: str
    pull_policy: str
    fetch_limits: dict[str, str]
    certificate: str
    identity_secret: ObjectKey
    own_accounts: frozenset[ObjectKey]
    defaults: WorkspaceDefaults = field(default_factory=WorkspaceDefaults)
    assigned_user_ids: bool = False
    """The cluster gives each pod its user and group ids, as OpenShift does."""

    @property
    def installation(self) -> str:
        """Each installation of flumi has its own certificate, which all its replicas share."""
        return _hash(self.certificate.encode())


@dataclass(frozen=True)
class InvalidSpec:
    message: str


def pod_key(stack: Stack) -> ObjectKey:
    """A Stack's pods all have one name, so the API server itself refuses a second pod."""
    namespace, name = stack.key
    stem = name.replace(".", "-")[:40].rstrip("-")
    return ObjectKey(namespace, f"{stem}-workspace-{_hash(stack.uid.encode())}")


def build_pod(
    stack: Stack, spec: StackSpec, source: Source | ProjectInfo, settings: PodSettings
) -> Json | InvalidSpec:
    """The pod fetches `source` when it starts. Later sources are loaded into the running pod."""
    try:
        pod, reuse = _pod_spec(spec, settings)
        problem = _privilege_problem(pod, stack.key.namespace, settings)
    except (AttributeError, LookupError, TypeError, ValueError):
        problem = (
            "spec.workspaceTemplate is malformed: a value is empty or has the wrong type, or a list"
            " entry has no name"
        )
    if problem:
        return InvalidSpec(problem)
    fetch = _fetch_arguments(source)
    template = spec.workspace.pod_template
    given = [
        Metadata(labels=settings.defaults.labels, annotations=settings.defaults.annotations),
        spec.workspace_template and spec.workspace_template.metadata,
        template and template.metadata,
    ]
    labels, annotations = _combined([metadata for metadata in given if metadata])
    # The request is in the hash, so that a request gets a fresh pod and fresh credentials.
    fingerprint = _hash(compact_json([pod, labels, annotations, stack.request]))
    _container(pod, FETCH)["args"] = list(map(_verbatim, fetch))
    labels, annotations = protection_marks.for_new_pod(labels, annotations)
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            **pod_key(stack)._asdict(),
            "labels": labels | LABELS | {STACK_NAME: stack.key.name[:63].rstrip(".-")},
            "annotations": annotations
            | {STACK_NAME: stack.key.name, FINGERPRINT: fingerprint}
            | {FETCHES: _hash(compact_json(fetch)), REUSE: ",".join(reuse)},
            "ownerReferences": [owner_reference(STACKS, stack.key.name, stack.uid)],
        },
        "spec": pod,
    }


def limits_on_reuse(manifest: Json) -> list[str]:
    return str(manifest["metadata"]["annotations"][REUSE]).split(",")


def with_stamp(manifest: Json, stamp: str) -> Json:
    metadata = manifest["metadata"]
    annotations = metadata["annotations"] | {STAMP: stamp}
    return manifest | {"metadata": metadata | {"annotations": annotations}}


def claim_under(pod: Json, state_folder: str) -> str | None:
    """Name the PersistentVolumeClaim that holds a file:// backend.

    The same path on two different claims is two different backends.
    """
    folder = f"{state_folder}/"
    mounts = _container(pod["spec"], MAIN)["volumeMounts"]
    holding = [mount for mount in mounts if folder.startswith(mount["mountPath"].rstrip("/") + "/")]
    mount: Json = max(holding, key=lambda mount: len(mount["mountPath"]), default={})
    volume: Json = next((v for v in pod["spec"]["volumes"] if v["name"] == mount.get("name")), {})
    if claim := volume.get("persistentVolumeClaim"):
        place = (pod["metadata"]["namespace"], claim["claimName"], mount.get("subPath"))
        return "/".join(filter(None, place))
    return None


def _fetch_arguments(source: Source | ProjectInfo) -> list[str]:
    if isinstance(source, Source):
        return [f"--flux-url={source.url}", f"--flux-digest={source.digest}"]
    return [f"--project-name={source.name}", f"--project-runtime={source.runtime}"]


def _pod_spec(spec: StackSpec, settings: PodSettings) -> tuple[Json, list[Reuse]]:
    workspace = spec.workspace
    restricted = workspace.security_profile != "baseline"
    ids = {"runAsNonRoot": True} | ({} if settings.assigned_user_ids else _FIXED_IDS)
    pod = {
        **settings.defaults.pod_fields(),
        "serviceAccountName": workspace.service_account_name
        or spec.service_account_name
        or "default",
        "terminationGracePeriodSeconds": 600,
        "enableServiceLinks": False,
        "securityContext": {
            "seccompProfile": {"type": "RuntimeDefault"},
            **(ids if restricted else {}),
        },
        "volumes": [{"name": "share", "emptyDir": {}}],
        "initContainers": [
            _built_in(BOOTSTRAP, settings, "bootstrap", "--tls-identity", _IDENTITY_FILE),
            _built_in(FETCH, settings, "init", "--target-dir", f"{_SHARE}/workspace"),
        ],
        "containers": [_main_container(spec, settings)],
    }
    # An init container does the first fetch and the agent does the rest. Both get the same limits.
    limits = [e for e in _container(pod, MAIN)["env"] if e["name"] in LIMIT_VARIABLES]
    _container(pod, FETCH)["env"] = limits
    template = workspace.pod_template
    merged: Json = merge(pod, (template and template.spec) or {})
    # A restart would erase the report of how the container ended, which shows that Pulumi is dead.
    merged["restartPolicy"] = "Never"
    main, bootstrap, fetch = (_container(merged, name) for name in (MAIN, BOOTSTRAP, FETCH))
    main["workingDir"] = _SHARE  # The paths of mounted values start there.
    settings.defaults.add_variables(main, fetch)
    resources.complete(main, (bootstrap, fetch), settings.defaults.amounts())
    _complete_commands(merged, spec, settings)
    reuse = _mount_values(merged, spec)
    if Reuse.SAME_ARTIFACT not in reuse:
        _let_agent_fetch_instead(merged, spec)
    confined = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    for container in merged["initContainers"] + merged["containers"]:
        env_file = [{"name": "PULUMI_ENV", "value": f"{_SHARE}/.env"}]
        container["env"] = merge(env_file, container.get("env", []), "env")
        if restricted:
            container["securityContext"] = merge(confined, container.get("securityContext", {}))
    return merged, reuse


def _built_in(name: str, settings: PodSettings, *arguments: str) -> Json:
    return {
        "name": name,
        "image": settings.image,
        "imagePullPolicy": settings.pull_policy,
        "command": ["flumi", "agent", *arguments],
        "env": [{"name": name, "value": value} for name, value in settings.fetch_limits.items()],
        "volumeMounts": [{"name": "share", "mountPath": _SHARE}],
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }


def _main_container(spec: StackSpec, settings: PodSettings) -> Json:
    workspace = spec.workspace
    env: list[Json] = [
        {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
        {"name": lock_report.FILE_VARIABLE, "value": _REPORT_FILE},
    ]
    if spec.access_token_secret:
        reference = {"name": spec.access_token_secret, "key": "accessToken"}
        env.append({"name": "PULUMI_ACCESS_TOKEN", "valueFrom": {"secretKeyRef": reference}})
    env += [_variable(name, reference) for name, reference in sorted((spec.env_refs or {}).items())]
    if spec.backend:
        env.append({"name": "PULUMI_BACKEND_URL", "value": _verbatim(spec.backend)})
    ours = {
        "ports": [{"name": "grpc", "containerPort": PORT}],
        "env": env,
        "envFrom": [{"configMapRef": {"name": name}} for name in spec.envs or ()]
        + [{"secretRef": {"name": name}} for name in spec.env_secrets or ()],
    }
    theirs = {
        "image": workspace.image,
        "env": workspace.env,
        "envFrom": workspace.env_from,
        "resources": workspace.resources,
    }
    container: Json = merge(_built_in(MAIN, settings, "serve"), ours)
    if workspace.image or workspace.image_pull_policy:
        container = merge(container, {"imagePullPolicy": workspace.image_pull_policy})
    return dict(merge(container, {key: value for key, value in theirs.items() if value}))


def _variable(name: str, reference: ResourceRef) -> Json:
    if reference.secret:
        source = {"name": reference.secret.name, "key": reference.secret.key}
        return {"name": name, "valueFrom": {"secretKeyRef": source}}
    return {"name": name, "value": _verbatim(reference.literal.value if reference.literal else "")}


def _let_agent_fetch_instead(pod: Json, spec: StackSpec) -> None:
    """A service mesh may give init containers no network, so a failed download is not the end."""
    folder = _verbatim((spec.flux_source and spec.flux_source.dir) or ".")
    _container(pod, FETCH)["env"].append({"name": PLACEHOLDER_VARIABLE, "value": folder})


def _mount_values(pod: Json, spec: StackSpec) -> list[Reuse]:
    """Mount the values that the main container uses, so that the agent can see them change."""
    main, bootstrap = _container(pod, MAIN), _container(pod, BOOTSTRAP)
    frozen = _values_used_by(main, pod)
    wanted = frozen | references.in_configuration(spec)
    reuse = _limits_on_reuse(pod, frozen, wanted)
    for whole in sorted({reference.whole for reference in wanted}):
        volume = f"{whole.kind.lower()}-{_hash(whole.name.encode())}"
        pod["volumes"].append({"name": volume, **references.projection(whole, wanted)})
        mount = {"name": volume, "mountPath": f"{_SHARE}/{whole.path}", "readOnly": True}
        main["volumeMounts"].append(mount)
        bootstrap["volumeMounts"].append(mount)
    if frozen:
        paths = " ".join(sorted(reference.path for reference in frozen))
        bootstrap["env"].append({"name": FROZEN_VARIABLE, "value": paths})
        bootstrap["workingDir"] = _SHARE
    return reuse


def _limits_on_reuse(pod: Json, frozen: set[Reference], mounted: set[Reference]) -> list[Reuse]:
    everywhere = (_values_used_by(c, pod) for c in pod["initContainers"] + pod["containers"])
    own_init = [c for c in pod["initContainers"] if c["name"] not in (BOOTSTRAP, FETCH)]
    applies = {
        Reuse.AFTER_CHECK: bool(mounted),
        Reuse.SAME_ARTIFACT: any(
            mount["name"] == "share" for c in own_init for mount in c.get("volumeMounts", ())
        ),
        Reuse.NEVER: any(frozen.isdisjoint((r, r.whole)) for used in everywhere for r in used),
    }
    return [limit for limit, does_apply in applies.items() if does_apply]


def _values_used_by(container: Json, pod: Json) -> set[Reference]:
    return {*references.in_environment(container), *references.in_mounts(container, pod["volumes"])}


def _complete_commands(pod: Json, spec: StackSpec, settings: PodSettings) -> None:
    main, bootstrap = _container(pod, MAIN), _container(pod, BOOTSTRAP)
    bootstrap["args"] = ["--report", _REPORT_FILE]
    if main["image"] != bootstrap["image"]:
        bootstrap["args"] += ["--copy-to", _COPY]
        if main["command"][0] == "flumi":
            main["command"][:1] = list(_COPIED_AGENT)
    transient = {v["name"] for v in pod["volumes"] if v.keys() <= _TRANSIENT_VOLUME}
    from_secrets = [e["name"] for e in main["env"] if "secretKeyRef" in e.get("valueFrom", ())]
    used_whole = (each for each in references.in_environment(main) if not each.key)
    as_files = (each.whole for each in references.in_mounts(main, pod["volumes"]))
    secret_folders = {each.path for each in (*used_whole, *as_files) if each.kind == "secret"}
    main["args"] = [
        f"--dir={_verbatim(spec.flux_source.dir or '') if spec.flux_source else ''}",
        *(f"--workspace={_SHARE}/workspace", f"--env-file={_SHARE}/.env", "--skip-install"),
        *("--host=$(POD_IP)", f"--port={PORT}", "--auth-mode=tls"),
        *(f"--tls-identity={_IDENTITY_FILE}", f"--tls-client-certificate={settings.certificate}"),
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


def _privilege_problem(pod: Json, namespace: str, settings: PodSettings) -> str | None:
    for key in ("serviceAccountName", "serviceAccount"):
        if ObjectKey(namespace, pod.get(key, "")) in settings.own_accounts:
            return f"{pod[key]} is the manager's own service account, so a Stack may not use it"
    if not pod["serviceAccountName"]:
        return "the pod template's serviceAccountName is empty"
    secret = settings.identity_secret
    if namespace == secret.namespace and compact_json(secret.name) in compact_json(pod):
        return f"the Secret {secret.name} is the manager's own, so a Stack may not use it"
    return None


def _container(pod: Json, name: str) -> Json:
    containers: list[Json] = pod["initContainers"] + pod["containers"]
    return {container["name"]: container for container in containers}[name]


def _combined(given: list[Metadata]) -> tuple[Json, Json]:
    return (
        {key: value for metadata in given for key, value in (metadata.labels or {}).items()},
        {key: value for metadata in given for key, value in (metadata.annotations or {}).items()},
    )


def _verbatim(text: str) -> str:
    return text.replace("$", "$$")  # Otherwise the kubelet would expand $(NAME).


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:10]
