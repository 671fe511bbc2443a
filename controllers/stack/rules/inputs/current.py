"""Fills in the inputs that a run of a Stack would have if it started now."""

import re

from controllers.api.inputs import Inputs
from controllers.api.stack import LastUpdate
from controllers.stack.model.observation import Observation
from controllers.stack.model.source import Source
from controllers.stack.model.stack import Stack
from controllers.stack.rules.inputs import config_from, rotation

_PROGRAM_REVISION = re.compile(r"\d+@sha256:[0-9a-f]{64}")


def inputs_of(seen: Observation, stack: Stack, source: Source | None) -> Inputs:
    """Return the inputs of the observed Stack or a neighbour. No source means an empty project."""
    return Inputs(
        generation=stack.spec_version.generation,
        reconcile_request=stack.annotations.reconcile_request or None,
        refresh_request=stack.annotations.refresh_request or None,
        rollback=source.rollback if source else None,
        commit=source.revision if source else "",
        digest=digest_that_counts(stack, source) if source else None,
        outputs_digest=config_from.digest_for(stack, seen.neighbours.stacks) if source else None,
        watched=rotation.versions_for(stack, seen.installation.configs) or None,
    )


def has_current_inputs(seen: Observation, last: LastUpdate) -> bool:
    """Tell whether the next attempt would have the same inputs as that one."""
    before = last.covered_inputs
    # A destroy usually has no source among its inputs.
    has_source = before.commit or not seen.stack.deleted_at
    source = seen.source if isinstance(seen.source, Source) and has_source else None
    return inputs_of(seen, seen.stack, source).difference(before) is None


def digest_that_counts(stack: Stack, source: Source) -> str | None:
    """Return the artifact's digest, or None if its revision already identifies its files.

    A GitRepository's `include` changes the files but not the revision. A Program's revision has a
    hash of the files, while its digest also depends on the zlib that compressed them.
    """
    may_be_program = stack.source and stack.source.kind.kind in ("Program", "ExternalArtifact")
    if may_be_program and _PROGRAM_REVISION.fullmatch(source.revision):
        return None
    return source.digest or None
