"""`flumi lint`, `flumi render` and `flumi wrap`, which need no cluster."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from flumi.cli.options import NAMESPACE, say, selector_option, stop_collecting_garbage
from flumi.errors import FlumiError
from kube.labels import Selector

if TYPE_CHECKING:
    from flumi.manifests.diagnostics import FileDiagnostic

_paths_argument = click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False)
)
_exclude_option = click.option(
    "--exclude",
    metavar="PATTERN",
    multiple=True,
    help="Files to leave out, in .gitignore syntax. !PATTERN includes files again. May be"
    " repeated.",
)


@click.command()
@_paths_argument
@_exclude_option
@click.option(
    "-o",
    "--output",
    type=click.Choice(["text", "json"]),
    default="text",
    help="The format of the errors and warnings.",
)
def lint(paths: tuple[str, ...], exclude: tuple[str, ...], output: str) -> None:
    """Check Program, Stack and Freeze manifests without a cluster.

    A PATH is a file, a folder, or - for standard input. Objects of other kinds are skipped.
    """
    from flumi.manifests.file_search import manifest_files
    from flumi.manifests.linting import Linter

    linter = Linter()
    found = linter.lint(manifest_files(paths, exclude, None))
    if output == "json":
        click.echo(json.dumps([diagnostic._asdict() for diagnostic in found], indent=2))
    else:
        for diagnostic in found:
            click.echo(str(diagnostic))
    kinds = dict.fromkeys(("Program", "Stack", *linter.checked))
    checked = " and ".join(_counted(linter.checked[kind], kind) for kind in kinds)
    if errors := sum(diagnostic.severity == "error" for diagnostic in found):
        raise FlumiError(f"checked {checked}, and found {_counted(errors, 'error')}")
    say(f"checked {checked}, and found no errors")


@click.command()
@_paths_argument
@selector_option
@_exclude_option
@click.option(
    "-n",
    "--namespace",
    type=NAMESPACE,
    help="The namespace for Programs that have none. A Program in another namespace is an error.",
)
@click.option(
    "--output-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write each project to DIRECTORY/NAMESPACE/NAME/, and print the digests.",
)
@click.option(
    "--tarball",
    is_flag=True,
    help="Output the .tar.gz artifact instead of its contents. With --output-dir, write it to"
    " NAMESPACE/NAME.tar.gz in that folder.",
)
def render(
    paths: tuple[str, ...],
    selector: Selector,
    exclude: tuple[str, ...],
    namespace: str | None,
    output_dir: Path | None,
    tarball: bool,
) -> None:
    """Check Program manifests, and show what a cluster would serve.

    A PATH is a file, a folder, or - for standard input. Objects of other kinds are skipped.
    """
    stop_collecting_garbage()

    from flumi.manifests import output
    from flumi.manifests.file_search import manifest_files
    from flumi.manifests.rendering import ProgramRenderer

    renderer = ProgramRenderer(selector, namespace or None)
    renderer.read(manifest_files(paths, exclude, output_dir))
    report_diagnostics(renderer.diagnostics)
    artifacts = dict(sorted(renderer.artifacts.items()))
    if not artifacts:
        matching = f" that matches {selector.text}" if selector.text else ""
        raise FlumiError(f"there is no Program{matching} in {', '.join(paths)}")
    if output_dir:
        write = output.write_tarball if tarball else output.write_project
        for key, artifact in artifacts.items():
            write(output_dir, key, artifact)
            click.echo(f"{key} sha256:{artifact.digest}")
    elif not tarball:
        sys.stdout.buffer.write(output.as_documents(artifacts))
    elif len(artifacts) > 1:
        raise FlumiError(f"there are {len(artifacts)} Programs: add --output-dir or --selector")
    elif sys.stdout.isatty():
        raise FlumiError(
            "a tarball cannot be shown on a terminal: redirect the output, or add --output-dir"
        )
    else:
        sys.stdout.buffer.writelines(artifact.tarball for artifact in artifacts.values())


@click.command()
@click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@click.option("--name", help="The Program's name. Default: the project's, in lower case.")
@click.option("-n", "--namespace", type=NAMESPACE, help="The Program's namespace.")
@_exclude_option
def wrap(folder: Path, name: str | None, namespace: str | None, exclude: tuple[str, ...]) -> None:
    """Print a Pulumi project as a Program manifest."""
    from flumi.manifests.wrapping import ProjectWrapper

    wrapper = ProjectWrapper(folder, exclude, say)
    manifest = wrapper.manifest(name, namespace)
    report_diagnostics(wrapper.diagnostics)
    sys.stdout.buffer.write(manifest or b"")


def report_diagnostics(
    diagnostics: Iterable["FileDiagnostic"], consequence: str = "nothing was written"
) -> None:
    errors = 0
    for diagnostic in sorted(diagnostics):
        say(str(diagnostic))
        if diagnostic.severity == "error":
            errors += 1
    if errors:
        raise FlumiError(f"{_counted(errors, 'problem')}; {consequence}")


def _counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"
