"""The page that takes the place of a Stack's pages once it is deleted."""

from flumi.cluster.run_listing import list_runs_briefly
from flumi.web.site import Page, Visit, if_readable


async def gone_page(visit: Visit) -> Page:
    runs = await if_readable(list_runs_briefly(visit.client, [visit.key]))
    return Page("gone.html", "This Stack does not exist", {"runs": runs}, 404)
