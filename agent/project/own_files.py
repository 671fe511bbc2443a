"""Finds the files and folders that belong to a project, also outside its own folder."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from agent.nesting import texts_in
from agent.project.project_file import PROJECT_FILES, Project

_FILES_THAT_NAME_PLACES = (
    *PROJECT_FILES,
    "PulumiPlugin.yaml",
    "PulumiPlugin.yml",
    "Main.yaml",
    "Main.json",
)
_LEADING_VARIABLE = re.compile(r"^\$\{[^}]*\}/")
_FROM_A_VARIABLE_ON = re.compile(r"[^/]*\$\{.*", re.DOTALL)


def own_places(project: Project) -> list[Path]:
    """Return the project's folders, and each place in the source that Pulumi's files there name.

    Pulumi takes paths under many keys, so every text that climbs out of its folder counts. A path
    in the result may lead through links, and need not exist.
    """
    program = project.main.parent if project.main.is_file() else project.main
    places = [project.folder, program, project.stack_file("any").parent, *project.policy_folders]
    # A program runs in its own folder, even if its text is in the project's.
    places += (program / path for path in _paths_named_in(project.file))
    searched = set()
    for place in places:  # Named places are appended, so the loop visits them too.
        real = Path(os.path.realpath(place))
        if real.is_relative_to(project.root) and real not in searched:
            searched.add(real)
            for name in _FILES_THAT_NAME_PLACES:
                places += (real / path for path in _paths_named_in(real / name))
    return places


def _paths_named_in(file: Path) -> Iterator[str]:
    for text in _texts_of(file):
        path = _FROM_A_VARIABLE_ON.sub("", _LEADING_VARIABLE.sub("", text))
        # A package's source may end in a version, as in ../parts@1.0.0.
        for each in {path, path.rpartition("@")[0]}:
            if ".." in each.split("/") and each.isprintable():
                yield each


def _texts_of(file: Path) -> Iterator[str]:
    """Yield each text in a YAML or JSON file. Pulumi reports a malformed one, so this does not."""
    if not os.path.isfile(file):
        return
    with suppress(yaml.YAMLError, ValueError, RecursionError):
        if file.suffix == ".json":
            yield from texts_in(json.loads(file.read_bytes()))
        else:
            events = yaml.parse(file.read_bytes(), yaml.CBaseLoader)
            yield from (event.value for event in events if isinstance(event, yaml.ScalarEvent))
