"""Finds the Programs in files, and renders them."""

from collections.abc import Iterable, Sequence

from fileserver.errors import Diagnostic, InvalidProgram
from fileserver.programs import PROGRAMS, body_of
from fileserver.render import RenderedArtifact
from flumi.manifests import envelope
from flumi.manifests.admission import admit
from flumi.manifests.diagnostics import FileDiagnostic
from flumi.manifests.documents import LocatedDict
from flumi.manifests.objects import visit_objects
from kube.labels import Selector
from kube.objects import Json, ObjectKey


class ProgramRenderer:
    """Reads manifest files, and collects the rendered Programs and the diagnostics."""

    def __init__(
        self, selector: Selector, namespace: str | None, default_namespace: str = "default"
    ) -> None:
        self.artifacts: dict[ObjectKey, RenderedArtifact] = {}
        self.bodies: dict[ObjectKey, Json] = {}
        """Each Program as it is written, without its envelope."""
        self.diagnostics: list[FileDiagnostic] = []
        self._selector = selector
        self._namespace = namespace
        self._default_namespace = namespace or default_namespace
        self._origins: dict[ObjectKey, str] = {}

    def read(self, files: Iterable[str]) -> None:
        self.diagnostics.extend(visit_objects(files, self._read_object))

    def _read_object(self, file: str, obj: LocatedDict) -> bool:
        """Render the object if it is a selected Program, and return whether it is one."""

        def report(severity: str, diagnostics: Sequence[Diagnostic]) -> None:
            self.diagnostics += (
                FileDiagnostic(file, obj.line_of(keys), severity, text)
                for keys, text in diagnostics
            )

        if not envelope.is_meant_as(PROGRAMS, obj, "program" in obj):
            return False
        try:
            if problems := envelope.problems_of(PROGRAMS, obj):
                raise InvalidProgram(problems)
            if not self._selector.matches(envelope.text_entries(obj, "labels")):
                return False
            key = self._key_of(obj)
            self._origins[key] = f"{file}:{obj.line}"
            self.bodies[key] = body_of(obj)
            self.artifacts[key], warnings = admit(key.name, self.bodies[key])
            report("warning", warnings)
        except InvalidProgram as invalid:
            report("error", invalid.problems)
        return True

    def _key_of(self, obj: LocatedDict) -> ObjectKey:
        key = envelope.key_of(obj["metadata"], self._default_namespace)
        if isinstance(key, Diagnostic):
            raise InvalidProgram([key])
        if self._namespace not in (None, key.namespace):
            problem = f"the namespace is {key.namespace}, but --namespace says {self._namespace}"
            raise InvalidProgram([Diagnostic(("metadata", "namespace"), problem)])
        if key in self._origins:
            problem = f"Program {key} is also in {self._origins[key]}"
            raise InvalidProgram([Diagnostic(("metadata", "name"), problem)])
        return key
