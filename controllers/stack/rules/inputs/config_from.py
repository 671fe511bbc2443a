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
from controllers.stack.model.spec import MAX_CONFIG_DEPTH, OutputUse
from controllers.stack.model.stack import Stack
from fileserver.suggestions import near_miss, quoted
from kube.objects import Json, ObjectKey

UNAVAILABLE = "unavailable"
"""This stands for the digest while an output cannot be passed on. No run starts with it."""


class _Plain(NamedTuple):
    value: Any


class _InSecret(NamedTuple):
    name: str
    key: str
    version: str | None


class _Unavailable(NamedTuple):
    why: str


def digest_for(stack: Stack, stacks: Mapping[ObjectKey, Stack]) -> str | None:
    """Return a hash of the outputs that the Stack uses, or None if it uses none."""
    if not stack.spec.outputs_used:
        return None
    values = _values_for(stack, stacks)
    if isinstance(values, _Unavailable):
        return UNAVAILABLE
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def problem_of(seen: Observation) -> str | None:
    """Return why an output that the Stack uses cannot be passed on, if one cannot."""
    return problem_among(seen.stack, seen.neighbours.stacks)


def problem_among(stack: Stack, stacks: Mapping[ObjectKey, Stack]) -> str | None:
    values = _values_for(stack, stacks)
    return values.why if isinstance(values, _Unavailable) else None


def spec_with_outputs(stack: Stack, stacks: Mapping[ObjectKey, Stack]) -> StackSpec:
    """Return the spec with the outputs in config and secretsRef, if all of them are available."""
    spec = stack.spec.all_fields()
    values = _values_for(stack, stacks)
    if not values or isinstance(values, _Unavailable):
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
            reference = SecretConfigRef.model_construct(type="Secret", secret=secret)
            fields["secrets_ref"][key] = reference
    return spec.model_copy(update=fields)


def _values_for(
    stack: Stack, stacks: Mapping[ObjectKey, Stack]
) -> dict[str, _Plain | _InSecret] | _Unavailable:
    """Return the value of each configuration key, or the first problem."""
    values = {}
    for use in stack.spec.outputs_used:
        found = _value_in(stacks.get(stack.key._replace(name=use.stack)), use)
        if isinstance(found, _Unavailable):
            return _Unavailable(f"the output {use.output} of {use.stack} {found.why}")
        values[use.key] = found
    return values


def _value_in(producer: Stack | None, use: OutputUse) -> _Plain | _InSecret | _Unavailable:
    if producer is None:
        return _Unavailable("belongs to a Stack that does not exist")
    status = producer.status
    if status.conflict:
        return _Unavailable(
            "is no longer kept up to date, because another Stack has taken over from it"
        )
    outputs = status.outputs or {}
    value = outputs.get(use.output)
    if value is None:
        return _Unavailable(_explain_absence(use.output, outputs))
    if value == TOO_LARGE:
        return _Unavailable("is too large for that Stack's status. Export a smaller value")
    if value == MASK:
        return _secret_value_in(status, use)
    if nesting_depth(value) >= MAX_CONFIG_DEPTH:
        return _Unavailable(f"is nested {MAX_CONFIG_DEPTH} or more levels deep")
    return _Plain(value)


def _secret_value_in(status: StackStatus, use: OutputUse) -> _InSecret | _Unavailable:
    secret = status.outputs_secret
    if secret is None:
        return _Unavailable(f"is secret. To pass it on, set writeOutputsToSecret on {use.stack}")
    # Without a hash of the output, any run of that Stack may have changed it.
    last_run = status.last_update.name if status.last_update else None
    return _InSecret(secret.name, use.output, (secret.digests or {}).get(use.output, last_run))


def _explain_absence(name: str, outputs: Json) -> str:
    if name not in outputs and any(MASK in other for other in outputs):
        return "does not exist, or has a secret in its name. If it has one, rename that output"
    if meant := near_miss(name, outputs.keys() - {name}):
        return f"does not exist, or is null: did you mean {quoted(meant)}?"
    return "does not exist, or is null"
