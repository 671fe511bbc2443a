"""Checks the Programs, Stacks and Freezes in files, for `flumi lint`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from controllers.api.stack import OLDER_VERSIONS, STACKS
from controllers.api.windows import FREEZES
from fileserver.checks import KeyReport
from fileserver.errors import Diagnostic, InvalidProgram
from fileserver.programs import PROGRAMS, body_of
from fileserver.suggestions import dotted
from flumi.manifests import envelope
from flumi.manifests.admission import admit
from flumi.manifests.diagnostics import FileDiagnostic
from flumi.manifests.documents import LocatedDict
from flumi.manifests.freeze_check import check_freeze
from flumi.manifests.objects import visit_objects
from flumi.manifests.stack_check import check_stack
from kube.objects import Json, ObjectKey, Resource


class _Kind(NamedTuple):
    resource: Resource
    also_served: Sequence[str]
    has_typical_fields: Callable[[Json], bool]
    check: Callable[[ObjectKey, Json], KeyReport]


class Linter:
    def __init__(self) -> None:
        self.checked = Counter[str]()
        """The number of objects of each kind."""
        self._found = set[FileDiagnostic]()

    def lint(self, files: Iterable[str]) -> list[FileDiagnostic]:
        self._found.update(visit_objects(files, self._check_object, others="warning"))
        return sorted(self._found)

    def _check_object(self, file: str, obj: LocatedDict) -> bool:
        """Check the object if it is meant as one of flumi's, and tell whether it is."""
        named_kinds = [kind for kind in _KINDS if kind.resource.kind == obj.get("kind")]
        for kind in named_kinds or _KINDS:
            if envelope.is_meant_as(kind.resource, obj, kind.has_typical_fields(obj)):
                self.checked[kind.resource.kind] += 1
                self._found.update(_diagnostics_of(file, obj, kind))
                return True
        return False


def _diagnostics_of(file: str, obj: LocatedDict, kind: _Kind) -> Iterator[FileDiagnostic]:
    name, report = _check(kind, obj)
    for severity, diagnostics in (("error", report.problems), ("warning", report.warnings)):
        for keys, text in diagnostics:
            yield FileDiagnostic(
                file=file,
                line=obj.line_of(keys),
                severity=severity,
                message=text,
                object=name,
                field=dotted(keys),
            )


def _check(kind: _Kind, obj: Json) -> tuple[str, KeyReport]:
    """Return the object as KIND/NAME, if it has a valid name, and what is wrong with it."""
    if problems := envelope.problems_of(kind.resource, obj, kind.also_served):
        return "", KeyReport(problems)
    key = envelope.key_of(obj["metadata"])
    if isinstance(key, Diagnostic):
        return "", KeyReport([key])
    return f"{kind.resource.kind}/{key.name}", kind.check(key, obj)


def _check_program(key: ObjectKey, obj: Json) -> KeyReport:
    try:
        return KeyReport(warnings=admit(key.name, body_of(obj))[1])
    except InvalidProgram as invalid:
        return KeyReport(list(invalid.problems))


def _names_a_source(obj: Json) -> bool:
    spec = obj.get("spec")
    if not isinstance(spec, dict):
        return False
    return bool(spec.keys() & {"programRef", "fluxSource", "projectRepo"})


_KINDS = (
    _Kind(PROGRAMS, (), lambda obj: "program" in obj, _check_program),
    _Kind(STACKS, OLDER_VERSIONS, _names_a_source, check_stack),
    _Kind(FREEZES, (), lambda _: False, check_freeze),
)
