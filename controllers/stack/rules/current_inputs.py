"""The inputs that a run of a Stack would have if it started now."""

from controllers.stack.record import Stack
from controllers.stack.rules import config_from, rotation
from controllers.stack.rules.inputs import Inputs, digest_that_counts
from controllers.stack.rules.observation import Observation
from controllers.stack.sources.source import Source


def inputs_of(seen: Observation, stack: Stack, source: Source | None) -> Inputs:
    """`stack` is the observed Stack or a neighbour. No source means that no program runs."""
    watched = rotation.versions_for(stack, seen.installation.configs)
    if source is None:
        return Inputs(stack.generation, stack.request, "", "", watched=watched)
    return Inputs(
        stack.generation,
        stack.request,
        source.revision,
        digest_that_counts(stack, source),
        config_from.digest_for(stack, seen.neighbours.stacks),
        watched,
    )
