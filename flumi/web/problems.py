"""The page that takes another's place while that cannot be shown. It says what to do."""

from typing import NamedTuple

from flumi.errors import FlumiError
from flumi.web.site import Page
from kube.errors import Forbidden, KindNotServed, KubeError, Unauthorized


class Problem(NamedTuple):
    status: int
    title: str
    advice: str


_PROBLEMS: dict[type[Exception], Problem] = {
    Unauthorized: Problem(
        401, "Your login has expired", "Log in to the cluster again, as you would for kubectl."
    ),
    Forbidden: Problem(
        403,
        "You may not read this",
        "Ask for the rule that the message names. If you may read only some namespace, start"
        " `flumi ui -n NAMESPACE`.",
    ),
    KindNotServed: Problem(
        404,
        "flumi's CRDs are not installed",
        "[Install flumi](../guides/install.md) in this cluster, or start `flumi ui --context NAME`"
        " for another one.",
    ),
    KubeError: Problem(
        503,
        "The API server does not answer",
        "Check your network or VPN, and whether `kubectl get stacks` works.",
    ),
    FlumiError: Problem(
        404, "This page cannot be shown", "Check its address, and the cause below."
    ),
}


def problem_page(error: FlumiError | KubeError) -> Page:
    problem = next(problem for kind, problem in _PROBLEMS.items() if isinstance(error, kind))
    values = {"problem": problem, "message": str(error)}
    return Page("problem.html", problem.title, values, problem.status)
