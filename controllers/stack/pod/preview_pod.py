"""Turns a Stack's pod into that of a preview, which runs code that nobody has reviewed.

It gets only the credentials that spec.pullRequests names, and can write to nothing that outlasts
it. This is pure.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from controllers.api.stack_preview import STACK_PREVIEWS, StackPreview
from controllers.api.stack_spec import StackSpec
from controllers.api.workspace_pods import PREVIEW_NAME, STACK_NAME, name_as_label
from controllers.stack.model.origin import GitRef, Origin
from controllers.stack.model.pod_settings import PodSettings
from controllers.stack.model.previews import PreviewSettings
from controllers.stack.model.source import EmptyProject, Source
from controllers.stack.model.stack import Stack
from controllers.stack.pod import privileges
from controllers.stack.pod.commands import is_transient
from controllers.stack.pod.pod_spec import InvalidSpec, build_pod
from controllers.stack.pod.project_source import has_git_secrets
from controllers.stack.pod.reuse import Reuse, limits_on_reuse
from kube.objects import Json, ObjectKey, owner_reference

TIME_LIMIT_SECONDS = 1800
"""How long a preview may take, from the creation of its pod, unless spec.timeout is longer."""
_GRACE_SECONDS = 5
_SECRET_REFERENCES = ("secret", "secretRef", "secretKeyRef", "nodePublishSecretRef")
_UNTIL_LOADED = EmptyProject("preview", "yaml")


def time_limit_of(stack: Stack) -> int:
    return int(max(TIME_LIMIT_SECONDS, stack.spec.timeout_seconds or 0))


def preview_pod_key(preview: StackPreview, suffix: str) -> ObjectKey:
    stem = preview.key.name.replace(".", "-")[:40].rstrip("-")
    return preview.key._replace(name=f"{stem}-preview-{suffix}")


def build_preview_pod(
    stack: Stack,
    preview: StackPreview,
    key: ObjectKey,
    *,
    spec: StackSpec,
    source: Source,
    settings: PodSettings,
) -> Json | InvalidSpec:
    """Return the manifest of the preview's pod, or why it cannot have one."""
    # Later deployments would install whatever the branch had put into the cache.
    spec = spec.model_copy(update={"download_cache": None})
    first = _UNTIL_LOADED if source.content else source
    # The manager may have no right to read the Secret that replaces the Stack's git credentials.
    manifest = build_pod(stack, spec, first, settings, keeps_fetch=has_git_secrets(stack.origin))
    if isinstance(manifest, InvalidSpec):
        return manifest
    if source.content and Reuse.SAME_ARTIFACT in limits_on_reuse(manifest):
        return InvalidSpec(
            "an init container needs the project, but an edited Program reaches the pod only later"
        )
    assert stack.spec.previews  # No preview starts without them.
    pod = _with_credentials(manifest["spec"], stack.spec.previews)
    if isinstance(pod, InvalidSpec):
        return pod
    if problem := privileges.misuse_of_manager(
        pod, key.namespace, settings.own_accounts, settings.identity_secret
    ):
        return InvalidSpec(problem)

    _make_lasting_volumes_read_only(pod)
    pod["terminationGracePeriodSeconds"] = _GRACE_SECONDS
    pod["activeDeadlineSeconds"] = time_limit_of(stack)  # This holds even if no manager runs.
    return manifest | {"metadata": _metadata_of(manifest, preview, key), "spec": pod}


def origin_of_previews(stack: Stack) -> Origin:
    """Return the Stack's origin, with the git credentials that its previews get."""
    git = stack.origin.place
    credentials = stack.spec.previews and stack.spec.previews.credentials
    if not (credentials and isinstance(git, GitRef)):
        return stack.origin
    others = dict(credentials.secrets)
    secrets = tuple(
        each._replace(secret=each.secret._replace(name=others[each.secret.name]))
        for each in git.repository.secrets
        if each.secret.name in others
    )
    repository = git.repository._replace(secrets=secrets)
    return stack.origin._replace(place=replace(git, repository=repository))


def _with_credentials(pod: Json, settings: PreviewSettings) -> Json | InvalidSpec:
    """Return a copy of the pod's spec with the previews' account and Secrets."""
    others = dict(settings.credentials.secrets) if settings.credentials else {}
    used: set[str] = set()

    def stand_in_for(name: str) -> str:
        used.add(name)
        return others.get(name, name)

    copy: Json = _with_secrets_renamed(pod, stand_in_for)
    if settings.credentials:
        if unlisted := sorted(used - others.keys()):
            return InvalidSpec(
                f"the Stack uses the Secret {unlisted[0]}, so spec.pullRequests.secrets has to say"
                f" which Secret a preview gets in its place. Write `{unlisted[0]}: {unlisted[0]}`"
                " only if every author of a branch may read it"
            )
        copy.pop("serviceAccount", None)
        copy["serviceAccountName"] = settings.credentials.service_account
    token = settings.forge.token_secret.name if settings.forge else None
    if token in {others.get(name, name) for name in used}:
        return InvalidSpec(
            f"a preview would get the Secret {token}, which has the forge's token. Put the token"
            " into a Secret of its own"
        )
    return copy


def _with_secrets_renamed(node: Any, rename: Callable[[str], str], parent_key: str = "") -> Any:
    if isinstance(node, list):
        return [_with_secrets_renamed(entry, rename) for entry in node]
    if not isinstance(node, dict):
        return node
    names = ("secretName", "name") if parent_key in _SECRET_REFERENCES else ("secretName",)
    return {
        key: rename(str(value)) if key in names else _with_secrets_renamed(value, rename, key)
        for key, value in node.items()
    }


def _make_lasting_volumes_read_only(pod: Json) -> None:
    transient = {volume["name"] for volume in pod["volumes"] if is_transient(volume)}
    for container in pod["initContainers"] + pod["containers"]:
        container.pop("volumeDevices", None)  # A raw device has no read-only mount.
        for mount in container.get("volumeMounts", ()):
            if mount["name"] not in transient:
                mount["readOnly"] = True


def _metadata_of(manifest: Json, preview: StackPreview, key: ObjectKey) -> Json:
    """Name the preview where a workspace pod names its Stack, so that no Stack takes the pod."""
    name = preview.key.name
    labels = manifest["metadata"]["labels"] | {PREVIEW_NAME: name_as_label(name)}
    annotations = manifest["metadata"]["annotations"] | {PREVIEW_NAME: name}
    del labels[STACK_NAME], annotations[STACK_NAME]
    return {
        **key._asdict(),
        "labels": labels,
        "annotations": annotations,
        "ownerReferences": [owner_reference(STACK_PREVIEWS, name, preview.uid)],
    }
