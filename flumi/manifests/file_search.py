"""Finds the files that `flumi lint` and `flumi render` read."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from flumi.errors import FlumiError
from flumi.manifests.ignoring import IgnoreRules

_SUFFIXES = (".yaml", ".yml", ".json")
_DEFAULT_EXCLUDES = (".*", "node_modules/")


def manifest_files(paths: Sequence[str], exclude: Sequence[str], output: Path | None) -> list[str]:
    """List the manifest files under the paths, each once. "-" stands for standard input."""
    rules = IgnoreRules.of([*_DEFAULT_EXCLUDES, *exclude])
    files: dict[str, str] = {}
    for path in paths:
        if path != "-" and not os.path.exists(path):
            raise FlumiError(f"{path} does not exist")
        is_folder = path != "-" and os.path.isdir(path)
        found = _walk(path, "", rules, output and output.resolve()) if is_folder else [path]
        for file in found:
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def _walk(folder: str, prefix: str, rules: IgnoreRules, output: Path | None) -> Iterator[str]:
    is_chart = os.path.exists(os.path.join(folder, "Chart.yaml"))
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        name = prefix + entry.name
        if entry.is_dir():
            name += "/"
        if rules.excludes(name) or (is_chart and entry.name == "templates"):
            continue
        if entry.is_dir(follow_symlinks=False) and Path(entry.path).resolve() != output:
            yield from _walk(entry.path, name, rules, output)
        elif name.lower().endswith(_SUFFIXES):
            yield entry.path
