"""Builds the workspace pod of a Stack. This is pure: it refers to Secrets but reads none."""

from copy import deepcopy
from dataclasses import dataclass

from agent.fetch.limits import LIMIT_VARIABLES
from agent.fetch.placeholder import PLACEHOLDER_VARIABLE
from agent.proto import PROTOCOL_VERSION
from controllers.api.stack import STACKS
from controllers.api.stack_spec import StackSpec
from controllers.api.workspace_pods import (
    BOOTSTRAP,
    FETCHES,
    FINGERPRINT,
    LABELS,
    MAIN,
    PORT,
    STACK_NAME,
    container_in,
    name_as_label,
    short_hash,
)
from controllers.api.workspace_template import Metadata
from controllers.stack.model.pod_settings import PodSettings
from controllers.stack.model.source import EmptyProject, Source
from controllers.stack.model.stack import Stack
from controllers.stack.pod import (
    download_cache,
    first_fetch,
    images,
    policy_packs,
    privileges,
    project_source,
    protection_marks,
    resources,
    variables,
)
from controllers.stack.pod.commands import IDENTITY_FILE, complete_commands
from controllers.stack.pod.project_source import FETCH, SHARE, Layout
from controllers.stack.pod.reuse import REUSE, Reuse, find_limits, mount_values
from controllers.stack.pod.variables import verbatim
from kube.codec import compact_json
from kube.objects import Json, owner_reference
from kube.strategic_merge import merge


@dataclass(frozen=True)
class InvalidSpec:
    message: str


def build_pod(
    stack: Stack,
    spec: StackSpec,
    source: Source | EmptyProject,
    settings: PodSettings,
    *,
    keeps_fetch: bool = False,
) -> Json | InvalidSpec:
    """Return the manifest of the Stack's pod, or why it cannot have one.

    A pod with the container `fetch` gets `source` when it starts. The agent loads any other.
    """
    try:
        layout = project_source.layout_for(stack, spec, source)
        pod, reuse = _pod_spec(stack, spec, layout, settings)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        return InvalidSpec(
            "spec.workspaceTemplate is malformed: a value is empty or has the wrong type, or a list"
            " entry has no name"
        )
    template = spec.workspace.pod_template
    given = [
        Metadata(labels=settings.defaults.labels, annotations=settings.defaults.annotations),
        spec.workspace_template and spec.workspace_template.metadata,
        template and template.metadata,
    ]
    labels, annotations = _combined([metadata for metadata in given if metadata])
    fingerprinted = [
        pod,
        labels,
        annotations,
        PROTOCOL_VERSION,  # An upgrade may keep the name of the agent's image.
        stack.annotations.reconcile_request,  # A request gets a fresh pod and fresh credentials.
        # The agent hashes the files of the path filter and of the packs only as they arrive.
        spec.paths,
        [pack.path for pack in spec.policy_packs or ()],
    ]
    fingerprint = short_hash(compact_json(fingerprinted))
    fetch, fetch_env = project_source.fetch_inputs(stack.origin, source)
    if layout.filler:
        filler = container_in(pod, layout.filler)
        filler["args"] = list(map(verbatim, fetch))
        filler["env"] = merge(fetch_env, filler["env"], "env")
    if problem := _problem_of(pod, stack, source, reuse, settings):
        return InvalidSpec(problem)
    fetches = short_hash(compact_json(fetch + fetch_env))
    may_go = layout.filler == FETCH and not keeps_fetch
    if may_go and not first_fetch.needs_own_container(pod, spec, stack.origin):
        first_fetch.leave_to_agent(pod, layout.root)
        fetches = ""
    labels, annotations = protection_marks.for_new_pod(labels, annotations)
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            **stack.pod_key._asdict(),
            "labels": labels | LABELS | stack_name_label(stack),
            "annotations": {
                **annotations,
                STACK_NAME: stack.key.name,
                FINGERPRINT: fingerprint,
                FETCHES: fetches,
                REUSE: ",".join(reuse),
            },
            "ownerReferences": [owner_reference(STACKS, stack.key.name, stack.uid)],
        },
        "spec": pod,
    }


def stack_name_label(stack: Stack) -> Json:
    return {STACK_NAME: name_as_label(stack.key.name)}


def with_annotation(manifest: Json, name: str, value: str) -> Json:
    metadata = manifest["metadata"]
    annotations = metadata["annotations"] | {name: value}
    return manifest | {"metadata": metadata | {"annotations": annotations}}


def claim_under(pod: Json, state_folder: str) -> str | None:
    """Name the PersistentVolumeClaim that holds a file:// backend.

    The same path on two different claims is two different backends.
    """
    folder = f"{state_folder}/"
    mounts = container_in(pod["spec"], MAIN)["volumeMounts"]
    holding = [mount for mount in mounts if folder.startswith(mount["mountPath"].rstrip("/") + "/")]
    mount: Json = max(holding, key=lambda mount: len(mount["mountPath"]), default={})
    volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
    if claim := volumes.get(mount.get("name"), {}).get("persistentVolumeClaim"):
        place = (pod["metadata"]["namespace"], claim["claimName"], mount.get("subPath"))
        return "/".join(filter(None, place))
    return None


def _problem_of(
    pod: Json,
    stack: Stack,
    source: Source | EmptyProject,
    reuse: list[Reuse],
    settings: PodSettings,
) -> str | None:
    needs_agent = project_source.only_agent_can_fetch(stack.origin) and isinstance(source, Source)
    if needs_agent and Reuse.SAME_ARTIFACT in reuse and not stack.deleted_at:
        return (
            "an init container needs the project, but the login in the repository's URL cannot be"
            " put in a pod. Move it to a Secret, and name that in gitAuth"
        )
    if problem := policy_packs.hidden_by(container_in(pod, MAIN), settings.policy_packs):
        return problem
    return privileges.misuse_of_manager(
        pod, stack.key.namespace, settings.own_accounts, settings.identity_secret
    )


def _pod_spec(
    stack: Stack, spec: StackSpec, layout: Layout, settings: PodSettings
) -> tuple[Json, list[Reuse]]:
    """Return the pod's spec without the source's address, and the limits on its reuse."""
    template = spec.workspace.pod_template
    built_in = (BOOTSTRAP, *layout.commands)
    pod = _base(stack, spec, layout, settings)
    # A pod for an empty project installs nothing, and must start even if the claim is gone.
    if spec.download_cache and stack.origin.place:
        pod = merge(pod, download_cache.pod_parts(spec.download_cache))
    pod = merge(pod, deepcopy((template and template.spec) or {}))  # The pod is edited in place.
    # A restart would erase the report of how the container ended, which shows that Pulumi is dead.
    pod["restartPolicy"] = "Never"
    main = container_in(pod, MAIN)
    filler = container_in(pod, layout.filler) if layout.filler else None
    main["workingDir"] = SHARE  # The paths of mounted values start there.
    settings.defaults.add_variables(main, filler)
    main["env"] = variables.in_order_of_use(main["env"])
    init_containers = [container_in(pod, name) for name in built_in]
    resources.complete(main, init_containers, settings.defaults.amounts())
    complete_commands(pod, spec, stack.origin, layout, settings.certificate)
    reuse = find_limits(pod, spec, stack.origin, built_in)
    mount_values(pod, spec)
    if filler and Reuse.SAME_ARTIFACT not in reuse:
        # A service mesh may give init containers no network, so a failed download is not the end.
        filler["env"].append({"name": PLACEHOLDER_VARIABLE, "value": verbatim(layout.dir or ".")})
    for container in pod["initContainers"] + pod["containers"]:
        env_file = [{"name": "PULUMI_ENV", "value": f"{SHARE}/.env"}]
        container["env"] = merge(env_file, container.get("env", []), "env")
    if spec.workspace.is_restricted:
        privileges.confine(pod, (MAIN, *built_in))
    return pod, reuse


def _base(stack: Stack, spec: StackSpec, layout: Layout, settings: PodSettings) -> Json:
    """Return the pod's spec as it is before the Stack's podTemplate is merged over it."""
    workspace = spec.workspace
    main = _main_container(stack, spec, settings)
    # Both `fetch` and the agent may download the source, so they get the same limits.
    trust = project_source.trust_variables(stack.origin, settings.git_trust)
    shared = [variable for variable in main["env"] if variable["name"] in LIMIT_VARIABLES] + trust
    main["env"] = merge(trust, main["env"], "env")
    account = workspace.service_account_name or spec.service_account_name or "default"
    bootstrap = ["flumi", "agent", "bootstrap", "--tls-identity", IDENTITY_FILE]
    return {
        **settings.defaults.pod_fields(),
        "serviceAccountName": account,
        "terminationGracePeriodSeconds": 600,
        "enableServiceLinks": False,
        "securityContext": privileges.pod_context(
            restricted=workspace.is_restricted, assigned_ids=settings.assigned_user_ids
        ),
        "volumes": [{"name": "share", "emptyDir": {}}],
        "initContainers": [
            _built_in(BOOTSTRAP, bootstrap, settings),
            *(
                _built_in(name, command, settings) | {"env": [*shared, *layout.variables]}
                for name, command in layout.commands.items()
            ),
        ],
        "containers": [main],
    }


def _built_in(name: str, command: list[str], settings: PodSettings) -> Json:
    return {
        "name": name,
        "image": settings.image,
        "imagePullPolicy": settings.pull_policy,
        "command": command,
        "env": [{"name": name, "value": value} for name, value in settings.fetch_limits.items()],
        "volumeMounts": [{"name": "share", "mountPath": SHARE}],
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }


def _main_container(stack: Stack, spec: StackSpec, settings: PodSettings) -> Json:
    workspace = spec.workspace
    image = workspace.image or _chosen_image(stack, spec, settings)
    ours = {
        "ports": [{"name": "grpc", "containerPort": PORT}],
        "env": variables.env_of(spec),
        "envFrom": variables.env_sources_of(spec),
    }
    theirs = {
        "image": image,
        "env": workspace.env,
        "resources": workspace.resources,
    }
    container: Json = merge(_built_in(MAIN, ["flumi", "agent", "serve"], settings), ours)
    if image or workspace.image_pull_policy:
        container = merge(container, {"imagePullPolicy": workspace.image_pull_policy})
    return dict(merge(container, {key: value for key, value in theirs.items() if value}))


def _chosen_image(stack: Stack, spec: StackSpec, settings: PodSettings) -> str | None:
    named = settings.defaults.images
    restricted = spec.workspace.is_restricted
    # A policy pack has a runtime of its own, which is never YAML.
    if stack.status.discovered_toolchain or spec.policy_packs or settings.policy_packs:
        return images.image_with_every_runtime(named, restricted=restricted)
    return images.image_for(stack.status.toolchain, named, restricted=restricted)


def _combined(given: list[Metadata]) -> tuple[Json, Json]:
    """Return the labels and the annotations of them all. A later entry wins."""
    return (
        {key: value for metadata in given for key, value in (metadata.labels or {}).items()},
        {key: value for metadata in given for key, value in (metadata.annotations or {}).items()},
    )
