"""Reads what the agent needs to know about a Pulumi project from the project's files."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from agent.errors import InvalidInput
from agent.project import dependencies

# fileserver/render.py has the same pattern. Neither package may import the other, so a test checks
# that the two are equal.
_PROJECT_NAME = re.compile(r"[A-Za-z0-9_.-]{1,100}")
_NULL = ("", "~", "null", "Null", "NULL")  # Every scalar is read as text, even YAML's null.
# Pulumi and its YAML host each take the first of their files that exists.
PROJECT_FILES = ("Pulumi.json", "Pulumi.yaml", "Pulumi.yml")
_YAML_PROGRAM_FILES = ("Main.json", "Main.yaml", "Pulumi.yaml", "Pulumi.yml")


class StackScope(NamedTuple):
    """The project and backend that a stack belongs to.

    The same stack name in a different scope is a different stack.
    """

    project: str
    backend: str


@dataclass(frozen=True)
class Project:
    root: Path
    file: Path
    name: str
    runtime: str
    settings: dict[str, Any]
    policy_packs: tuple[str, ...] = ()
    """The paths of the policy packs that its runs use."""

    @classmethod
    def load(cls, root: Path, subfolder: str = "", policy_packs: tuple[str, ...] = ()) -> "Project":
        folder = (root / subfolder.replace("\0", "")).resolve()
        if "\0" in subfolder or not folder.is_relative_to(root.resolve()):
            raise InvalidInput(f"the folder {subfolder!r} lies outside the artifact")
        # Require the project file in this very folder. Pulumi would also search the parent folders,
        # and might deploy a different project.
        file = next((folder / name for name in PROJECT_FILES if (folder / name).is_file()), None)
        if file is None:
            raise InvalidInput(_missing_project_message(root, subfolder))
        settings = _read_settings(file)
        name = settings.get("name")
        runtime = settings.get("runtime")
        runtime = runtime.get("name") if isinstance(runtime, dict) else runtime
        if not (name and runtime and isinstance(name, str) and isinstance(runtime, str)):
            raise InvalidInput(f"{file.name} must have a name and a runtime")
        return cls(root.resolve(), file, name, runtime, settings, policy_packs)

    @property
    def folder(self) -> Path:
        return self.file.parent

    @property
    def main(self) -> Path:
        """The file or folder where the program starts."""
        return self.folder / str(self.settings.get("main") or "")

    @property
    def policy_folders(self) -> list[Path]:
        """The folders of the policy packs that are in the source, and not in the image."""
        folders = (self.folder / path for path in self.policy_packs if "\0" not in path)
        return [folder for folder in folders if folder.resolve().is_relative_to(self.root)]

    @property
    def runtime_options(self) -> dict[str, Any]:
        runtime = self.settings["runtime"]
        options = runtime.get("options") if isinstance(runtime, dict) else None
        return options if isinstance(options, dict) else {}

    @property
    def merges_yaml_files(self) -> bool:
        return self.runtime == "yaml" and str(self.runtime_options.get("merge")).lower() == "true"

    @property
    def stack_scope(self) -> StackScope:
        return StackScope(self.name, json.dumps(self.settings.get("backend")))

    def stack_file(self, stack: str) -> Path:
        # If `config` is text, it is the old name of stackConfigDir.
        given = (self.settings.get(key) for key in ("stackConfigDir", "config"))
        named = next((text for text in given if isinstance(text, str) and text not in _NULL), "")
        folder = (self.folder / named).resolve()
        if not folder.is_relative_to(self.root):
            raise InvalidInput("the project's stackConfigDir lies outside the workspace")
        return folder / f"Pulumi.{stack.rpartition('/')[2]}{self.file.suffix}"

    def yaml_programs(self) -> list[dict[str, Any]] | None:
        """Return the content of each file that the YAML host runs, or None if it runs no file."""
        if self.runtime != "yaml" or self.runtime_options.get("compiler"):
            return None
        start = self.main.parent if self.main.is_file() else self.main
        if self.merges_yaml_files:
            files = sorted(filter(Path.is_file, (*start.glob("*.yaml"), *start.glob("*.yml"))))
        else:
            candidates = (start / name for name in _YAML_PROGRAM_FILES)
            files = [next(filter(Path.is_file, candidates), self.file)]
        return [self.settings if file == self.file else _read_settings(file) for file in files]

    def is_empty(self) -> bool:
        """Return True only if the program is plain YAML and would deploy nothing."""
        programs = self.yaml_programs()
        return programs is not None and all(
            _deploys_nothing(resource)
            for program in programs
            for name, section in program.items()
            if name.lower() == "resources" and isinstance(section, dict)
            for resource in section.values()
        )

    def dependency_fingerprint(self) -> str | None:
        own = dependencies.fingerprint(self.root, self.folder, self.runtime, self.settings)
        packs = map(self.pack_fingerprint, self.policy_folders)
        return " ".join(filter(None, (own, *packs))) or None

    def pack_fingerprint(self, folder: Path) -> str | None:
        return dependencies.fingerprint(self.root, folder.resolve(), "a policy pack", {})

    def wanted_packages(self) -> str:
        """Return a text that changes with the project's name and its lists of dependencies."""
        lists = dependencies.fingerprint(
            self.root, self.folder, self.runtime, self.settings, of_lists_only=True
        )
        return json.dumps([self.name, self.settings.get("packages"), lists])


def write_empty_project(folder: Path, name: str, runtime: str) -> None:
    if not _PROJECT_NAME.fullmatch(name):
        raise InvalidInput('a project\'s name must be 1 to 100 letters, digits, "_", "." or "-"')
    if not _PROJECT_NAME.fullmatch(runtime):
        raise InvalidInput(f"{runtime!r} is not the name of a runtime")
    (folder / "Pulumi.yaml").write_text(f'name: "{name}"\nruntime: "{runtime}"\n')


def _deploys_nothing(resource: object) -> bool:
    """Tell whether a resource is a provider, which only holds settings, or a lookup with `get`."""
    fields = {k.lower(): v for k, v in resource.items()} if isinstance(resource, dict) else {}
    return "get" in fields or str(fields.get("type")).startswith("pulumi:providers:")


def _read_settings(file: Path) -> dict[str, Any]:
    content = file.read_bytes()
    try:
        settings = json.loads(content) if file.suffix == ".json" else _first_document(content)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise InvalidInput(f"{file.name} is malformed{where}") from None
    return settings if isinstance(settings, dict) else {}


@lru_cache(maxsize=1)  # A load reads the file twice, and a large program is slow to parse.
def _first_document(content: bytes) -> Any:
    """Like Pulumi, read only the first document, and read every scalar as text."""
    return next(yaml.load_all(content, yaml.CBaseLoader), None)


def _missing_project_message(root: Path, subfolder: str) -> str:
    found = sorted(str(file.parent.relative_to(root)) for file in root.rglob("Pulumi.yaml"))
    where = f"the folder {subfolder!r}" if subfolder else "the top folder"
    hint = f"; there is one in {', '.join(map(repr, found[:5]))}" if found else ""
    return f"there is no Pulumi.yaml in {where}{hint}"
