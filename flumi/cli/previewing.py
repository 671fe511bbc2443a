"""`flumi preview`, which shows the plan of a Stack at another revision."""

from typing import TYPE_CHECKING, Any

import click

from agent.git.refs import is_commit, is_ref_name
from flumi.cli.changes import output_option, print_changes
from flumi.cli.options import NAME, Parsed, say
from flumi.cli.selecting import on_stack, stack_argument, timeout_option
from flumi.errors import FlumiError

if TYPE_CHECKING:
    from flumi.cluster.objects import StoredStack
    from kube.client import Client
    from kube.objects import Json


def _revision(text: str) -> str:
    if not is_ref_name(text):
        raise ValueError("it is not the name of a commit, a branch or a tag")
    return text


@click.command()
@stack_argument
@click.option(
    "--revision",
    metavar="REF",
    type=Parsed("revision", _revision),
    help="A branch, a tag or a commit's full hash, to plan as merged into the Stack's branch.",
)
@click.option(
    "--source",
    type=NAME,
    help="For a Stack with a Flux source: another one of that kind, whose artifact to plan.",
)
@click.option(
    "-f",
    "--filename",
    metavar="PATH",
    type=click.Path(exists=True, allow_dash=True),
    help="A file or a folder with the Stack's edited Program, or - for standard input.",
)
@click.option(
    "--pull-request",
    metavar="NUMBER",
    type=click.IntRange(1, 2**31),
    help="Keep the preview for the comment of this pull request, such as one from a fork."
    " --revision must be the full hash of its newest commit.",
)
@output_option
@timeout_option
def preview(
    revision: str | None,
    source: str | None,
    filename: str | None,
    pull_request: int | None,
    **options: Any,
) -> int:
    """Show the plan of a Stack at another revision, or with an edited Program. It changes nothing.

    The Stack has to allow previews in spec.pullRequests.
    """
    if sum(map(bool, (revision, source, filename))) != 1:
        raise click.UsageError("give one of --revision, --source and --filename")
    if pull_request and not is_commit(revision or ""):
        raise click.UsageError("--pull-request needs a commit's full hash as --revision")

    from flumi.cli.reporting import hint_if_slow
    from flumi.cluster.previews import changes_of_preview, requested_preview, wait_for_result
    from flumi.cluster.watching import within
    from flumi.text import one_line

    async def work(client: "Client", stack: "StoredStack") -> int:
        program = _edited_program(stack, filename) if filename else None
        wanted = requested_preview(
            client,
            stack,
            revision=revision,
            source=source,
            program=program,
            pull_request=pull_request,
        )
        with hint_if_slow("or the source or the program may be slow"):
            async with (
                within(options["timeout"], stack, leaves_request=bool(pull_request)),
                wanted as requested,
            ):
                ended = await wait_for_result(
                    client, requested, lambda message: say(f"{stack}: {one_line(message)}")
                )
                changes = await changes_of_preview(client, stack, ended)
        print_changes(changes, options["output"])
        return 1 if changes.error else 0

    return on_stack(options, work)


def _edited_program(stack: "StoredStack", path: str) -> "Json":
    """Return the body of the Stack's Program in those manifests. Other objects are skipped."""
    from controllers.stack.spec.sources import PROGRAM_KIND, source_object
    from flumi.cli.manifests import report_diagnostics
    from flumi.manifests.admission import as_admitted
    from flumi.manifests.file_search import manifest_files
    from flumi.manifests.rendering import ProgramRenderer
    from kube.labels import Selector

    source = source_object(stack.spec.origin)
    if source is None or source.kind != PROGRAM_KIND:
        raise FlumiError(f"{stack} uses no Program, so --filename does not apply to it")
    renderer = ProgramRenderer(Selector.parse(""), None, default_namespace=source.key.namespace)
    renderer.read(manifest_files([path], (), None))
    report_diagnostics(renderer.diagnostics, "nothing was previewed")
    if source.key not in renderer.bodies:
        raise FlumiError(f"there is no Program {source.key} in {path}")
    return as_admitted(renderer.bodies[source.key])
