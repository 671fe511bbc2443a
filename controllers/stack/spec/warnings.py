"""Finds the parts of a valid spec that probably do not do what their author wants."""

import re
from collections.abc import Iterator

from agent.git.refs import is_commit
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.origin import GitRef, InPod, Origin
from controllers.stack.pod.project_source import FETCH
from controllers.stack.spec.origin import TEMPLATE
from controllers.stack.spec.pod_template import entries_in, pod_spec_in
from fileserver.errors import Diagnostic, KeyPath


def warnings_for(spec: StackSpec, origin: Origin) -> list[Diagnostic]:
    return [
        *_unused_sources(spec, origin),
        *_about_git(origin),
        *_about_paths(spec, origin),
        *_flat_keys(spec),
        *_inert(spec, isinstance(origin.place, InPod)),
    ]


def _unused_sources(spec: StackSpec, origin: Origin) -> Iterator[Diagnostic]:
    flux = spec.workspace.flux
    sources = {
        ("projectRepo",): isinstance(origin.place, GitRef),
        (*TEMPLATE, "flux", "url"): flux and flux.url,
        ("fluxSource",): spec.flux_source,
        ("programRef",): spec.program_ref,
        (*TEMPLATE, "local"): spec.workspace.local or isinstance(origin.place, InPod),
    }
    used, *others = [keys for keys, is_set in sources.items() if is_set] or [()]
    for keys in others:
        yield Diagnostic.about(("spec", *keys), f"has no effect, because {'.'.join(used)} is set")
    if spec.git_auth and spec.git_auth_secret:
        yield Diagnostic.about(("spec", "gitAuth"), "has no effect, because gitAuthSecret is set")


def _about_git(origin: Origin) -> Iterator[Diagnostic]:
    if not isinstance(origin.place, GitRef):
        return
    url, secrets, _ = origin.place.repository
    keys = ("spec", "projectRepo")
    if url.has_login and (url.password or not secrets):
        risk = "holds a login, which anyone who can read the Stack can see. Use gitAuth"
        yield Diagnostic.about(keys, risk)
    if url.scheme == "http" and (secrets or url.has_login):
        yield Diagnostic.about(keys, "uses http://, so its credentials are sent in the clear")


def _about_paths(spec: StackSpec, origin: Origin) -> Iterator[Diagnostic]:
    if spec.paths is None:
        return
    if isinstance(origin.place, InPod):
        yield Diagnostic.about(("spec", "paths"), "has no effect on a project in the pod")
    elif not origin.dir and not any(pattern.startswith("!") for pattern in spec.paths):
        why = "the project's folder is the whole source. Start a pattern with ! to leave files out"
        yield Diagnostic.about(("spec", "paths"), f"selects every file, because {why}")


def _flat_keys(spec: StackSpec) -> Iterator[Diagnostic]:
    fields = {"configRef": spec.config_ref, "secrets": spec.secrets, "secretsRef": spec.secrets_ref}
    given = {key for entries in (spec.config, *fields.values()) for key in entries or ()}
    for field, entries in fields.items():
        for key, entry in (entries or {}).items():
            whole = re.split(r"[.\[]", key)[0]
            if whole != key and whole in given and getattr(entry, "path", None) is None:
                how = "move it to secretsRef, and add" if field == "secrets" else "add"
                yield Diagnostic.about(
                    ("spec", field, key),
                    f'is a key of its own, and not a part of "{whole}". To set that part, {how}'
                    " `path: true`",
                )


def _inert(spec: StackSpec, is_in_pod: bool) -> Iterator[Diagnostic]:
    if spec.preview and (spec.drift_detection or spec.approval not in (None, "Never")):
        field = "driftDetection" if spec.drift_detection else "approval"
        yield Diagnostic.about(("spec", field), "has no effect, because the Stack only previews")
    if spec.commit and not is_commit(spec.commit.strip()):
        yield Diagnostic.about(
            ("spec", "commit"), "is not 40 digits, so it is followed as a branch"
        )
    for each in entries_in(pod_spec_in(spec), "initContainers"):
        if each.get("name") == FETCH and each.get("args") and not is_in_pod:
            keys: KeyPath = ("spec", *TEMPLATE, "podTemplate", "spec", "initContainers")
            yield Diagnostic.about(
                keys, f"sets args for {FETCH}, which flumi replaces with its own"
            )
    if spec.expect_no_refresh_changes:
        advice = "has no effect: use updateTemplate.spec.expectNoChanges"
        yield Diagnostic.about(("spec", "expectNoRefreshChanges"), advice)
    for index, entry in enumerate(spec.workspace.stacks or ()):
        if entry.name != spec.stack:
            keys = ("spec", *TEMPLATE, "stacks", str(index))
            yield Diagnostic.about(keys, "has no effect, because its name is not spec.stack")
