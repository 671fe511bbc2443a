"""Finds the keys in a Program that Pulumi would ignore.

Pulumi deletes whatever a program no longer names, and skips keys that it does not know. So a key
that looks like a mistake is a problem, which stalls the Program. One that may just be newer than
flumi is passed on, with a warning. Messages quote keys, never values.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from fileserver import language
from fileserver.errors import Keys, Remark
from fileserver.language import keys_of
from fileserver.suggestions import dotted, near_miss, quoted

_BESIDE_PROGRAM = frozenset({"program", "files"})
_PROJECT = keys_of(language.Project)
_TEMPLATE = keys_of(language.Template)
_COMPONENT = keys_of(language.Component)
_DECLARATION = keys_of(language.Declaration)
_RESOURCE = keys_of(language.Resource)
_OPTIONS = keys_of(language.Options)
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
class Findings:
    problems: list[Remark] = field(default_factory=list)
    warnings: list[Remark] = field(default_factory=list)


def check_keys(body: dict[str, Any]) -> Findings:
    """`body` is the Program without apiVersion, kind, metadata and status."""
    checker = _Checker()
    checker.top_level(body)
    return checker.findings


def has_inline_program(project: dict[str, Any]) -> bool:
    return any(key.lower() in ("resources", "outputs") and project[key] for key in project)


def runtime_of(project: dict[str, Any]) -> Any:
    runtime = project.get("runtime") or "yaml"
    return runtime.get("name") if isinstance(runtime, dict) else runtime


class _Checker:
    def __init__(self) -> None:
        self.findings = Findings()

    def _problem(self, keys: Keys, text: str) -> None:
        self.findings.problems.append(Remark(keys, text))

    def _warn(self, keys: Keys, text: str) -> None:
        self.findings.warnings.append(Remark(keys, text))

    def top_level(self, body: dict[str, Any]) -> None:
        for key in sorted(body.keys() - _BESIDE_PROGRAM):
            fix = _fix(key, _BESIDE_PROGRAM, _MISPLACED_AT_TOP) or "remove it"
            self._problem((key,), f"unknown key {quoted(key)} beside program: {fix}")
        if isinstance(body.get("program"), dict):
            self._project(("program",), body["program"])
        else:
            fix = "add it, or write `program: {}` for an empty one"
            self._problem(("program",), f"program is missing: {fix}")

    def _project(self, path: Keys, project: dict[str, Any]) -> None:
        # The CLI's own keys must be exact; the language host takes its keys in any case.
        in_any_case = {key.lower() for key in _TEMPLATE}
        unknown = {key for key in project if key not in _PROJECT and key.lower() not in in_any_case}
        for key in sorted(unknown):
            fix = _fix(key, _PROJECT, _MISPLACED_IN_PROJECT)
            self._unknown(path, key, fix or "remove it, or check its indentation")
        known = self._fields(path, {k: project[k] for k in project.keys() - unknown}, _PROJECT)
        self._definitions(path, known)
        self._each(path, known, "components", self._component)
        self._each(path, known, "configuration", self._declaration)
        self._each(path, known, "config", self._config_entry)
        if isinstance(known.get("backend"), dict):
            self._nested(path, known, "backend", frozenset({"url"}))
        self._runtime((*path, "runtime"), project)

    def _runtime(self, path: Keys, project: dict[str, Any]) -> None:
        runtime = runtime_of(project)
        if not isinstance(runtime, str):
            self._problem(
                path, "program.runtime must be a language, or an object with name and options"
            )
        elif runtime != "yaml" and near_miss(runtime, ["yaml"]):
            self._problem(path, f'unknown runtime {quoted(runtime)}: did you mean "yaml"?')
        elif runtime != "yaml" and has_inline_program(project):
            self._warn(
                path, "program.resources and program.outputs are read by the yaml runtime only"
            )

    def _definitions(self, path: Keys, known: dict[str, Any]) -> None:
        self._each(path, known, "resources", self._resource)
        self._nested(path, known, "pulumi", _ENGINE)
        for section in sorted(known.keys() & _SECTIONS) if "resources" not in known else ():
            block = known[section].get("resources") if isinstance(known[section], dict) else None
            if isinstance(block, dict) and any(map(_looks_like_a_resource, block.values())):
                self._problem(
                    (*path, section, "resources"),
                    f"{dotted(path)}.{section} holds resources: move that up, beside {section}",
                )

    def _component(self, path: Keys, component: Any) -> None:
        known = self._fields(path, component, _COMPONENT)
        self._definitions(path, known)
        self._each(path, known, "inputs", self._declaration)

    def _resource(self, path: Keys, resource: Any) -> None:
        known = self._fields(path, resource, _RESOURCE, _MISPLACED_IN_RESOURCE)
        for key in sorted(resource.keys() - _RESOURCE) if isinstance(resource, dict) else ():
            if _looks_like_a_resource(resource[key]) and key.lower() != "properties":
                problem = f"{quoted(key)} in {dotted(path)} is a resource: move it up one level"
                self._problem((*path, key), problem)
        self._nested(path, known, "get", _LOOKUP)
        options = self._nested(path, known, "options", _OPTIONS, _MISPLACED_IN_OPTIONS)
        self._nested((*path, "options"), options, "customTimeouts", _TIMEOUTS)
        aliases = options.get("aliases")
        for alias in aliases if isinstance(aliases, list) else ():
            if isinstance(alias, dict):
                self._fields((*path, "options", "aliases"), alias, _ALIAS)

    def _declaration(self, path: Keys, declaration: Any) -> None:
        self._fields(path, declaration, _DECLARATION)

    def _config_entry(self, path: Keys, entry: Any) -> None:
        # Anything else is a plain value, whose keys are the user's own.
        if isinstance(entry, dict) and entry.keys() & {"type", "default", "value"}:
            self._declaration(path, entry)

    def _each(
        self, path: Keys, known: dict[str, Any], key: str, check: Callable[[Keys, Any], None]
    ) -> None:
        for name, entry in self._entries((*path, key), known.get(key, {})):
            check((*path, key, name), entry)

    def _nested(
        self,
        path: Keys,
        known: dict[str, Any],
        key: str,
        keys: frozenset[str],
        misplaced: Mapping[str, str] = {},
    ) -> dict[str, Any]:
        return self._fields((*path, key), known[key], keys, misplaced) if key in known else {}

    def _fields(
        self, path: Keys, node: Any, keys: frozenset[str], misplaced: Mapping[str, str] = {}
    ) -> dict[str, Any]:
        """Checks one object's keys, and returns the known ones under their proper spelling."""
        if isinstance(node, dict) and node.keys() <= keys:
            return node
        proper = {key.lower(): key for key in keys}
        known: dict[str, Any] = {}
        for key, value in self._entries(path, node):
            meant, place = proper.get(key.lower()), (*path, key)
            if meant is None:
                self._unknown(path, key, _fix(key, keys, misplaced))
            elif meant in known:
                twice = f"{quoted(meant)} twice, in different case"
                self._problem(place, f"{dotted(path)} has {twice}: keep one")
            else:
                known[meant] = value
                if key != meant:
                    self._warn(place, f"{quoted(key)} in {dotted(path)} is read as {quoted(meant)}")
        return known

    def _unknown(self, path: Keys, key: str, fix: str | None) -> None:
        what = f"unknown key {quoted(key)} in {dotted(path)}"
        if fix:
            self._problem((*path, key), f"{what}: {fix}")
        else:
            self._warn((*path, key), f"{what} is passed on to Pulumi")

    def _entries(self, path: Keys, node: Any) -> Iterator[tuple[str, Any]]:
        if isinstance(node, dict):
            yield from ((key, node[key]) for key in sorted(node))
        elif node is None:
            self._problem(path, f"{dotted(path)} has no value: fill it in or remove it")
        else:
            self._problem(path, f"{dotted(path)} must be a map")


def _looks_like_a_resource(node: Any) -> bool:
    return isinstance(node, dict) and ":" in str(node.get("type", ""))


def _fix(key: str, known: frozenset[str], misplaced: Mapping[str, str]) -> str | None:
    if key in misplaced:
        return misplaced[key]
    if meant := near_miss(key, known):
        return f"did you mean {quoted(meant)}?"
    if meant := near_miss(key, misplaced):
        return f"did you mean {quoted(meant)}? If so, {misplaced[meant]}"
    return None
