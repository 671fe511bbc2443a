"""The inputs that a run of a Stack would have if it started now."""

from controllers.api.stack import LastUpdate
from controllers.stack.model.observation import Observation
from controllers.stack.model.requests import Inputs, digest_that_counts
from controllers.stack.model.source import Source
from controllers.stack.model.stack import Stack
from controllers.stack.rules.inputs import config_from, rotation


def inputs_of(seen: Observation, stack: Stack, source: Source | None) -> Inputs:
    """`stack` is the observed Stack or a neighbour. No source means that no program runs."""
    watched = rotation.versions_for(stack, seen.installation.configs)
    generation = stack.spec_version.generation
    if source is None:
        return Inputs(generation, stack.annotations.reconcile_request, "", "", watched=watched)
    return Inputs(
        generation,
        stack.annotations.reconcile_request,
        source.revision,
        digest_that_counts(stack, source),
        config_from.digest_for(stack, seen.neighbours.stacks),
        watched,
    )


def has_current_inputs(seen: Observation, last: LastUpdate) -> bool:
    """Tell whether the next attempt would have the same inputs as that one."""
    before = Inputs.of_last(last)
    # A destroy usually has no source among its inputs.
    has_source = before.revision or not seen.stack.deleted_at
    source = seen.source if isinstance(seen.source, Source) and has_source else None
    now = inputs_of(seen, seen.stack, source)
    return now._replace(digest=before.digest) == before and not now.has_other_files_than(before)
