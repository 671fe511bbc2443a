"""Finds the Secrets, ConfigMaps and other Stacks that a spec uses."""

from controllers.api.stack_spec import StackSpec
from controllers.stack.model.spec import CONFIG_MAP, SECRET, Config, OutputUse, PrerequisiteUse
from controllers.stack.spec.pod_template import configs_in, pod_spec_in
from kube.objects import ObjectKey


def outputs_used(spec: StackSpec) -> tuple[OutputUse, ...]:
    entries = sorted((spec.config_from or {}).items())
    return tuple(OutputUse(key, entry.stack, entry.output) for key, entry in entries)


def prerequisites_of(spec: StackSpec) -> tuple[PrerequisiteUse, ...]:
    found = []
    for each in spec.prerequisites or ():
        within = each.requirement.succeeded_within_duration if each.requirement else None
        found.append(PrerequisiteUse(each.name, within or ""))
    return tuple(found)


def stacks_needed(spec: StackSpec, namespace: str) -> tuple[ObjectKey, ...]:
    """Return the prerequisites, and the Stacks whose outputs the spec uses, each once."""
    names = [use.stack for use in prerequisites_of(spec)]
    names += [use.stack for use in outputs_used(spec)]
    return tuple(ObjectKey(namespace, name) for name in dict.fromkeys(names))


def configs_used(spec: StackSpec) -> tuple[Config, ...]:
    """Return the objects whose values reach a run. Git credentials do not, so they are left out."""
    references = [*(spec.env_refs or {}).values(), *(spec.secrets_ref or {}).values()]
    secrets = [spec.access_token_secret, *(spec.env_secrets or ())]
    secrets += [reference.secret.name for reference in references if reference.secret]
    config_maps = [entry.name for entry in (spec.config_ref or {}).values()]
    config_maps += spec.envs or ()

    found = {Config(SECRET, name) for name in secrets if name}
    found |= {Config(CONFIG_MAP, name) for name in config_maps if name}
    found.update(configs_in([spec.workspace.env, spec.workspace.env_from, pod_spec_in(spec)]))
    return tuple(sorted(found))
