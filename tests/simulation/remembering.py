"""Remembers the results of the product's costliest pure functions, which most histories share.

A test checks that a history plays the same without this.
"""

import sys
from operator import attrgetter

import orjson

from controllers.api.stack import read_status
from controllers.api.workspace_pods import pod_key_for
from controllers.stack.model.pod import _PodStatus
from controllers.stack.model.spec import ResolvedSpec
from controllers.stack.pod.pod_spec import build_pod
from controllers.stack.sources.flux_status import resolve_status
from controllers.stack.spec.resolve import resolve_spec
from tests.simulation.edges import replaced

_MOST_RESULTS = 3000
_MOST_STATUSES = 50
"""A status is read again only within a few steps."""


def remembering_pure_results():
    """Return a context in which every module calls those functions through a cache."""
    cached_functions = {
        resolve_spec: _with_cache(resolve_spec, _spec_key),
        build_pod: _with_cache(build_pod, _pod_key),
        resolve_status: _with_cache(resolve_status, _arguments),
        pod_key_for: _with_cache(pod_key_for, _arguments),
        read_status: _with_cache(read_status, _status_key, _MOST_STATUSES),
    }
    read_pod_status = _with_cache(_PodStatus.model_validate, orjson.dumps)
    all_fields = _with_cache(ResolvedSpec.all_fields, attrgetter("json"))
    replacements = [
        (_PodStatus, "model_validate", read_pod_status),
        (ResolvedSpec, "all_fields", all_fields),
    ]
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith(("controllers.", "tests.simulation.")):
            for function, cached in cached_functions.items():
                if vars(module).get(function.__name__) is function:
                    replacements.append((module, function.__name__, cached))
    return replaced(replacements)


def _with_cache(function, key_of, most=_MOST_RESULTS):
    results = {}

    def cached(*arguments, **options):
        key = key_of(*arguments, **options)
        entry = results.get(key)
        if entry is None:
            if len(results) >= most:
                results.clear()
            # The arguments are kept, so that no other object gets an id that is part of a key.
            entry = (function(*arguments, **options), arguments)
            results[key] = entry
        return entry[0]

    return cached


def _arguments(*arguments):
    return arguments


def _spec_key(obj):
    metadata = obj["metadata"]
    is_deleted = "deletionTimestamp" in metadata
    return metadata["name"], is_deleted, len(orjson.dumps(metadata)), orjson.dumps(obj["spec"])


def _pod_key(stack, spec, source, settings, keeps_fetch=False):
    return (
        keeps_fetch,
        stack.status.keeps_source_folder,
        stack.uid,
        stack.annotations.reconcile_request,
        stack.spec.json,
        stack.origin,
        stack.status.toolchain,
        spec.stack,
        spec.backend,
        tuple(spec.secrets_ref or ()),
        source,
    )


def _status_key(obj):
    return id(obj["status"])
