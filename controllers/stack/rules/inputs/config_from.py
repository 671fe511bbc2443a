"""Passes the outputs of other Stacks to a run as configuration.

A plain output comes from the other Stack's status. A secret one is mounted from that Stack's
outputs Secret, so the manager handles only its name and a keyed hash.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from agent.nesting import nesting_depth
from agent.redaction import MASK
from controllers.api.references import SecretConfigRef, SecretKey
from controllers.api.stack import TOO_LARGE, StackStatus
from controllers.api.stack_spec import StackSpec
from controllers.stack.model.observation import Observation
from controllers.stack.model.spec import OutputUse
from controllers.stack.model.stack import Stack
from controllers.stack.rules.ownership.claims import progress_after_hand_over
from controllers.stack.spec.validation import MAX_CONFIG_DEPTH
from fileserver.suggestions import near_miss, quoted
from kube.objects import ObjectKey

UNAVAILABLE = "unavailable"
"""This stands for the digest while an output cannot be passed on. No run starts with it."""


class _Plain(NamedTuple):
    value: Any


class _InSecret(NamedTuple):
    name: str
    key: str
    version: str | None


def digest_for(stack: Stack, stacks: Mapping[ObjectKey, Stack]) -> str:
    if not stack.outputs_used:
        return ""
    if isinstance(values := _values_for(stack, stacks), str):
        return UNAVAILABLE
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def problem_of(seen: Observation) -> str | None:
    values = _values_for(seen.stack, seen.neighbours.stacks)
    return values if isinstance(values, str) else None


def with_outputs(seen: Observation, spec: StackSpec) -> StackSpec:
    """Write the outputs into config and secretsRef, if all of them are available."""
    values = _values_for(seen.stack, seen.neighbours.stacks)
    if not values or isinstance(values, str):
        return spec
    fields = {
        field: {k: v for k, v in (getattr(spec, field) or {}).items() if k not in values}
        for field in ("config", "config_ref", "secrets", "secrets_ref")
    }
    for key, found in values.items():
        if isinstance(found, _Plain):
            fields["config"][key] = found.value
        else:
            secret = SecretKey.model_construct(name=found.name, key=found.key)
            fields["secrets_ref"][key] = SecretConfigRef.model_construct(
                type="Secret", secret=secret
            )
    return spec.model_copy(update=fields)


def _values_for(
    stack: Stack, stacks: Mapping[ObjectKey, Stack]
) -> dict[str, _Plain | _InSecret] | str:
    """Return the value of each configuration key, or the first problem."""
    values = {}
    for use in stack.outputs_used:
        other = stacks.get(stack.key._replace(name=use.stack))
        found = _value_in(other.status, use) if other else "belongs to a Stack that does not exist"
        if isinstance(found, str):
            return f"the output {use.output} of {use.stack} {found}"
        values[use.key] = found
    return values


def _value_in(status: StackStatus, use: OutputUse) -> _Plain | _InSecret | str:
    outputs, secret = status.outputs or {}, status.outputs_secret
    if progress_after_hand_over(status):
        return "is no longer kept up to date, because another Stack has taken over from it"
    if use.output not in outputs and any(MASK in name for name in outputs):
        return "does not exist, or has a secret in its name. If it has one, rename that output"
    if (value := outputs.get(use.output)) is None:
        meant = near_miss(use.output, outputs.keys() - {use.output})
        return "does not exist, or is null" + (f": did you mean {quoted(meant)}?" if meant else "")
    if value == TOO_LARGE:
        return "is too large for that Stack's status. Export a smaller value"
    if value != MASK:
        is_too_deep = nesting_depth(value) >= MAX_CONFIG_DEPTH
        return f"is nested {MAX_CONFIG_DEPTH} or more levels deep" if is_too_deep else _Plain(value)
    if secret is None:
        return f"is secret. To pass it on, set writeOutputsToSecret on {use.stack}"
    # Without a hash of the output, any run of that Stack may have changed it.
    last_run = status.last_update.name if status.last_update else None
    return _InSecret(secret.name, use.output, (secret.digests or {}).get(use.output, last_run))
