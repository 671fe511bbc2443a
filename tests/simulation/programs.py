"""Each revision as a Program that is really rendered.

A preview renders the edited Program itself. Its plan has the later plan's id only if the Program's
status names the revision in the same way.
"""

from functools import cache

from fileserver.render import render

_REVISIONS = {}
"""The revision of each Program that has been rendered, by its archive and by its content's hash."""


def program_of(revision):
    """Return the Program without its apiVersion, kind, metadata and status."""
    _rendered(revision)
    return _body_of(revision)


def artifact_revision_of(revision, generation):
    return f"{generation}@sha256:{_rendered(revision).content_digest}"


def revision_rendered_as(archive_or_hash):
    return _REVISIONS[archive_or_hash]


def _body_of(revision):
    return {"program": {"variables": {"revision": revision}}}


@cache
def _rendered(revision):
    artifact = render("app", _body_of(revision))
    _REVISIONS[artifact.tarball] = revision
    _REVISIONS[artifact.content_digest] = revision
    return artifact
