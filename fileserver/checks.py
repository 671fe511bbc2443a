"""Finds the keys in a Program that Pulumi would ignore.

Pulumi skips keys that it does not know, and deletes every resource that a program no longer names.
A key that looks like a mistake is therefore a problem, which stalls the Program. A key that may
only be newer than flumi is passed on to Pulumi with a warning. Messages quote keys but never
values, which may be secret.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from fileserver import language
from fileserver.errors import Diagnostic, KeyPath
from fileserver.language import keys_of
from fileserver.suggestions import dotted, near_miss, quoted

_BESIDE_PROGRAM = frozenset({"program", "files"})
_PROJECT = keys_of(language.ProjectFile)
_TEMPLATE = keys_of(language.Template)
_COMPONENT = keys_of(language.Component)
_DECLARATION = keys_of(language.Declaration)
_RESOURCE = keys_of(language.ProgramResource)
_OPTIONS = keys_of(language.ResourceOptions)
_LOOKUP = keys_of(language.Lookup)
_TIMEOUTS = keys_of(language.Timeouts)
_ENGINE = keys_of(language.Engine)
_ALIAS = frozenset({"urn", "name", "type", "parent", "noParent", "stack", "project"})
_SECTIONS = frozenset({"variables", "outputs", "config", "configuration", "packages", "inputs"})

_MISPLACED_AT_TOP = dict.fromkeys(_PROJECT, "move it under program") | {
    "spec": "a Program has no spec: put program at the top level",
    **dict.fromkeys(("labels", "annotations", "name", "namespace"), "move it under metadata"),
}
_MISPLACED_IN_PROJECT = {"files": "move it up, beside program"}
_MISPLACED_IN_RESOURCE = dict.fromkeys(_OPTIONS, "move it under options")
_MISPLACED_IN_OPTIONS = dict.fromkeys(_RESOURCE - {"name"}, "move it up, beside options")


@dataclass
class KeyReport:
    problems: list[Diagnostic] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)


def check_keys(body: dict[str, Any]) -> KeyReport:
    """Check every key. `body` is the Program without apiVersion, kind, metadata and status."""
    checker = _Checker()
    checker.top_level(body)
    return checker.report


def has_inline_program(project: dict[str, Any]) -> bool:
    return any(key.lower() in ("resources", "outputs") and project[key] for key in project)


def runtime_of(project: dict[str, Any]) -> Any:
    runtime = project.get("runtime") or "yaml"
    return runtime.get("name") if isinstance(runtime, dict) else runtime


class _Checker:
    def __init__(self) -> None:
        self.report = KeyReport()

    def _add_problem(self, keys: KeyPath, text: str) -> None:
        self.report.problems.append(Diagnostic(keys, text))

    def _warn(self, keys: KeyPath, text: str) -> None:
        self.report.warnings.append(Diagnostic(keys, text))

    def top_level(self, body: dict[str, Any]) -> None:
        for key in sorted(body.keys() - _BESIDE_PROGRAM):
            fix = _suggest_fix(key, _BESIDE_PROGRAM, _MISPLACED_AT_TOP) or "remove it"
            self._add_problem((key,), f"unknown key {quoted(key)} beside program: {fix}")
        if isinstance(body.get("program"), dict):
            self._project(("program",), body["program"])
        else:
            fix = "add it, or write `program: {}` for an empty one"
            self._add_problem(("program",), f"program is missing: {fix}")

    def _project(self, path: KeyPath, project: dict[str, Any]) -> None:
        # Keys that the Pulumi CLI reads are case-sensitive. Keys that only the YAML language host
        # reads are not.
        in_any_case = {key.lower() for key in _TEMPLATE}
        unknown = {key for key in project if key not in _PROJECT and key.lower() not in in_any_case}
        for key in sorted(unknown):
            fix = _suggest_fix(key, _PROJECT, _MISPLACED_IN_PROJECT)
            self._unknown(path, key, fix or "remove it, or check its indentation")
        remaining = {key: project[key] for key in project.keys() - unknown}
        known = self._check_object(path, remaining, _PROJECT)
        self._definitions(path, known)
        self._check_entries(path, known, "components", self._component)
        self._check_entries(path, known, "configuration", self._declaration)
        self._check_entries(path, known, "config", self._config_entry)
        if isinstance(known.get("backend"), dict):
            self._check_child(path, known, "backend", frozenset({"url"}))
        self._runtime((*path, "runtime"), project)

    def _runtime(self, path: KeyPath, project: dict[str, Any]) -> None:
        runtime = runtime_of(project)
        if not isinstance(runtime, str):
            self._add_problem(
                path, "program.runtime must be a language, or an object with name and options"
            )
        elif runtime != "yaml" and near_miss(runtime, ["yaml"]):
            self._add_problem(path, f'unknown runtime {quoted(runtime)}: did you mean "yaml"?')
        elif runtime != "yaml" and has_inline_program(project):
            self._warn(
                path, "program.resources and program.outputs are read by the yaml runtime only"
            )

    def _definitions(self, path: KeyPath, known: dict[str, Any]) -> None:
        self._check_entries(path, known, "resources", self._resource)
        self._check_child(path, known, "pulumi", _ENGINE)
        if "resources" in known:
            return
        for section in sorted(known.keys() & _SECTIONS):
            block = known[section].get("resources") if isinstance(known[section], dict) else None
            if isinstance(block, dict) and any(map(_looks_like_a_resource, block.values())):
                self._add_problem(
                    (*path, section, "resources"),
                    f"{dotted(path)}.{section} holds resources: move that up, beside {section}",
                )

    def _component(self, path: KeyPath, component: Any) -> None:
        known = self._check_object(path, component, _COMPONENT)
        self._definitions(path, known)
        self._check_entries(path, known, "inputs", self._declaration)

    def _resource(self, path: KeyPath, resource: Any) -> None:
        known = self._check_object(path, resource, _RESOURCE, _MISPLACED_IN_RESOURCE)
        if not isinstance(resource, dict):
            return
        for key in sorted(resource.keys() - _RESOURCE):
            if _looks_like_a_resource(resource[key]) and key.lower() != "properties":
                problem = f"{quoted(key)} in {dotted(path)} is a resource: move it up one level"
                self._add_problem((*path, key), problem)
        self._check_child(path, known, "get", _LOOKUP)
        options = self._check_child(
            path, known, "options", _OPTIONS, misplaced=_MISPLACED_IN_OPTIONS
        )
        self._check_child((*path, "options"), options, "customTimeouts", _TIMEOUTS)
        aliases = options.get("aliases")
        if not isinstance(aliases, list):
            return
        for alias in aliases:
            if isinstance(alias, dict):
                self._check_object((*path, "options", "aliases"), alias, _ALIAS)

    def _declaration(self, path: KeyPath, declaration: Any) -> None:
        self._check_object(path, declaration, _DECLARATION)

    def _config_entry(self, path: KeyPath, entry: Any) -> None:
        # Any other entry is a plain value, whose keys the user chooses freely.
        if isinstance(entry, dict) and entry.keys() & {"type", "default", "value"}:
            self._declaration(path, entry)

    def _check_entries(
        self, path: KeyPath, known: dict[str, Any], key: str, check: Callable[[KeyPath, Any], None]
    ) -> None:
        for name, entry in self._entries((*path, key), known.get(key, {})):
            check((*path, key, name), entry)

    def _check_child(
        self,
        path: KeyPath,
        known: dict[str, Any],
        key: str,
        keys: frozenset[str],
        misplaced: Mapping[str, str] = {},
    ) -> dict[str, Any]:
        if key not in known:
            return {}
        return self._check_object((*path, key), known[key], keys, misplaced)

    def _check_object(
        self, path: KeyPath, node: Any, keys: frozenset[str], misplaced: Mapping[str, str] = {}
    ) -> dict[str, Any]:
        """Check one object's keys. Return its known fields, under their correct spelling."""
        if isinstance(node, dict) and node.keys() <= keys:
            return node
        proper = {key.lower(): key for key in keys}
        known: dict[str, Any] = {}
        for key, value in self._entries(path, node):
            meant = proper.get(key.lower())
            place = (*path, key)
            if meant is None:
                self._unknown(path, key, _suggest_fix(key, keys, misplaced))
            elif meant in known:
                twice = f"{quoted(meant)} twice, in different case"
                self._add_problem(place, f"{dotted(path)} has {twice}: keep one")
            else:
                known[meant] = value
                if key != meant:
                    self._warn(place, f"{quoted(key)} in {dotted(path)} is read as {quoted(meant)}")
        return known

    def _unknown(self, path: KeyPath, key: str, fix: str | None) -> None:
        what = f"unknown key {quoted(key)} in {dotted(path)}"
        if fix:
            self._add_problem((*path, key), f"{what}: {fix}")
        else:
            self._warn((*path, key), f"{what} is passed on to Pulumi")

    def _entries(self, path: KeyPath, node: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(node, dict):
            yield from ((key, node[key]) for key in sorted(node))
        elif node is None:
            self._add_problem(path, f"{dotted(path)} has no value: fill it in or remove it")
        else:
            self._add_problem(path, f"{dotted(path)} must be a map")


def _looks_like_a_resource(node: Any) -> bool:
    return isinstance(node, dict) and ":" in str(node.get("type", ""))


def _suggest_fix(key: str, known: frozenset[str], misplaced: Mapping[str, str]) -> str | None:
    if key in misplaced:
        return misplaced[key]
    if meant := near_miss(key, known):
        return f"did you mean {quoted(meant)}?"
    if meant := near_miss(key, misplaced):
        return f"did you mean {quoted(meant)}? If so, {misplaced[meant]}"
    return None
