"""Interrupts a Stack's run."""

from controllers.api.annotations import CANCEL_RUN, FORCE
from flumi.cluster.objects import StoredStack
from flumi.cluster.requests import annotate
from flumi.cluster.watching import wait_until
from flumi.errors import FlumiError
from kube.client import Client


async def cancel_run(client: Client, stack: StoredStack, *, force: bool) -> str:
    """Have the run in progress interrupted, or killed with `force`. Return the run's name."""
    run = stack.current_run
    if not run:
        raise FlumiError(
            f"Pulumi is not running for {stack}. To keep the next run from starting,"
            " use `flumi suspend`"
        )
    await annotate(client, stack, {CANCEL_RUN: f"{run} {FORCE}" if force else run})
    return run


async def wait_for_end(client: Client, stack: StoredStack, run: str) -> StoredStack:
    """Return the Stack once that run is no longer in progress."""
    return await wait_until(client, stack, lambda latest: latest.current_run != run)
