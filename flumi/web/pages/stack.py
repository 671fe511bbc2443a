"""The page of one Stack."""

import asyncio

from controllers.api.reasons import REASONS
from flumi.cluster.changes import without_values
from flumi.cluster.objects import StoredStack
from flumi.cluster.previews import list_previews
from flumi.cluster.records import newest_resource_list
from flumi.cluster.run_listing import list_runs_briefly
from flumi.cluster.selection import find_object
from flumi.views.listing import row_of
from flumi.views.resources import tree_rows
from flumi.web.actions import requests, rollbacks
from flumi.web.actions.action import Action
from flumi.web.actions.offering import Offer, offer
from flumi.web.pages.gone import gone_page
from flumi.web.site import Page, Unreadable, Visit, if_readable

_ADVICE = {str(reason): row.advice for reason, row in REASONS.items()}


async def stack_page(visit: Visit) -> Page:
    client = visit.client
    stack = await find_object(client, StoredStack, visit.key)
    if stack is None:
        return await gone_page(visit)
    runs, resources, previews, offers = await asyncio.gather(
        if_readable(list_runs_briefly(client, [stack.key])),
        visit.from_records(
            stack, "resources", lambda: if_readable(newest_resource_list(client, stack))
        ),
        if_readable(list_previews(client, stack.key)),
        _offers(visit, stack),
    )
    summary = stack.summary
    drift = stack.status.drift
    values = {
        "stack": stack,
        "cells": row_of(stack, namespaces=False, wide=True),
        # If a plan waits or is rejected, the status message already says what to do.
        "advice": None if summary.state.rests_with_plan else _ADVICE.get(summary.reason),
        "offers": offers,
        "runs": runs,
        "resources": resources,
        "tree": [] if isinstance(resources, Unreadable) else tree_rows(resources),
        "previews": previews,
        "drifted": without_values(drift.resources if drift else None),
    }
    return Page("stack.html", stack.key.name, values)


async def _offers(visit: Visit, stack: StoredStack) -> list[Offer]:
    actions: list[Action] = [
        requests.Reconcile(),
        requests.CheckDrift(),
        requests.Resume() if stack.is_suspended else requests.Suspend(),
        *rollbacks.actions_for(stack),
    ]
    if stack.status.current_update:
        actions.append(requests.Cancel())
    return [await offer(visit, stack, action, action.subject_in(stack)) for action in actions]
