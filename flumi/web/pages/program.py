"""The page of one Program."""

import asyncio
import shlex

from controllers.stack.spec.sources import PROGRAM_KIND, SourceRef, source_object
from fileserver.archive import files_in
from fileserver.errors import InvalidProgram
from fileserver.programs import Program
from flumi.cluster.objects import StoredProgram, StoredStack
from flumi.cluster.selection import get_object, list_objects
from flumi.web.site import A_MINUTE, Page, Visit, if_readable


async def program_page(visit: Visit) -> Page:
    program = await get_object(visit.client, StoredProgram, visit.key)
    artifact = program.status.artifact
    key = ("files", program.uid, program.version)
    values = {
        "program": program,
        "artifact": artifact,
        "curl": artifact and f"curl -fsS --url {shlex.quote(artifact.url)} | tar -xzO",
        "files": await visit.kept(key, A_MINUTE, lambda: asyncio.to_thread(_files_of, program)),
        "users": await if_readable(_stacks_that_use(visit, SourceRef(PROGRAM_KIND, program.key))),
    }
    return Page("program.html", f"Program {program.key.name}", values)


def _files_of(program: StoredProgram) -> dict[str, str]:
    """Render the Program's files here, since a laptop can seldom reach the file server."""
    try:
        artifact = Program.from_object(program.manifest).render()
    except InvalidProgram:
        return {}
    return {name: content.decode() for name, content in files_in(artifact.tarball)}


async def _stacks_that_use(visit: Visit, source: SourceRef) -> list[StoredStack]:
    stacks = await visit.site.stacks.current()
    if visit.site.stacks.namespace not in ("", source.key.namespace):
        stacks += await list_objects(visit.client, StoredStack, source.key.namespace)
    return [stack for stack in stacks if source_object(stack.spec.origin) == source]
