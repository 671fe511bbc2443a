"""Each page reads what it shows from the cluster, and hands that to its template."""

from typing import NoReturn

from flumi.errors import FlumiError
from flumi.web.pages.change import plan_page, run_page
from flumi.web.pages.graph import graph_page
from flumi.web.pages.overview import overview_page
from flumi.web.pages.program import program_page
from flumi.web.pages.question import question_page
from flumi.web.pages.stack import stack_page
from flumi.web.site import Visit

_STACK = "/stacks/{namespace}/{name}"
ACTION = _STACK + "/actions/{action}"


async def _no_page(_: Visit) -> NoReturn:
    raise FlumiError("no page has this address")


BY_PATH = {
    "/": overview_page,
    "/graph": graph_page,
    "/programs/{namespace}/{name}": program_page,
    _STACK: stack_page,
    _STACK + "/plans/{plan}": plan_page,
    _STACK + "/runs/{run}": run_page,
    ACTION: question_page,
    "/{rest:.*}": _no_page,
}
