"""Finds, without a cluster, what the manager would stall a Stack for or warn about."""

from collections.abc import Iterator

from controllers.stack.model.origin import InPod, SourceRef
from controllers.stack.model.pod_settings import PodSettings
from controllers.stack.model.source import IN_POD, Source
from controllers.stack.pod.pod_spec import InvalidSpec, build_pod
from controllers.stack.spec.parse import ParsedSpec, parse_spec
from controllers.stack.spec.resolve import read_stack
from controllers.stack.spec.source_checks import kind_problem
from controllers.stack.spec.warnings import warnings_for
from fileserver.checks import KeyReport
from fileserver.errors import Diagnostic
from kube.objects import Json, ObjectKey

_ANY_SOURCE = Source(url="", digest="", revision="")
_ANY_MANAGER = PodSettings(
    image="flumi",
    pull_policy="IfNotPresent",
    fetch_limits={},
    certificate="",
    identity_secret=ObjectKey("", ""),
    own_accounts=frozenset(),
)


def lint_stack(obj: Json, *, check_pod: bool) -> KeyReport:
    """Check a Stack object as the API server would store it."""
    parsed = parse_spec(obj)
    problems = [*_in_source_kind(parsed), *parsed.problems]
    if parsed.problems:
        return KeyReport(problems, [])
    if check_pod:
        problems += _in_pod(obj, parsed)
    return KeyReport(problems, warnings_for(parsed.fields, parsed.origin))


def _in_source_kind(parsed: ParsedSpec) -> Iterator[Diagnostic]:
    place = parsed.origin.place
    if isinstance(place, SourceRef) and (problem := kind_problem(place.kind)):
        yield Diagnostic(("spec", "fluxSource", "sourceRef", "apiVersion"), problem)


def _in_pod(obj: Json, parsed: ParsedSpec) -> Iterator[Diagnostic]:
    source = IN_POD if isinstance(parsed.origin.place, InPod) else _ANY_SOURCE
    pod = build_pod(read_stack(obj), parsed.fields, source, _ANY_MANAGER)
    if isinstance(pod, InvalidSpec):
        yield Diagnostic(("spec", "workspaceTemplate"), pod.message)
