"""A person who reads each waiting plan, and approves it, rejects it or edits the source again."""

from tests.soak.plans import planned_files
from tests.support.cluster import condition

APPROVED = "approved"
"""The name of each Stack under approval has this word, and so have the names of its files."""


class Approver:
    def __init__(self, stacks, rng, tally):
        self.approves_all = False
        self.permissions = set()
        """Each file's name and content that an approved plan had. None allows a deletion."""
        self._stacks = stacks
        self._random = rng
        self._tally = tally

    def review(self, editable):
        """`editable` has, by the Stack's name, each deployment whose source may be edited."""
        for stack in self._stacks.cluster.call("GET", self._stacks.path)["items"]:
            name = stack["metadata"]["name"]
            if plan := _undecided_plan(stack):
                self._decide(name, plan, editable.get(name))
            elif self.approves_all and stack["status"].get("state") == "Rejected":
                self._ask_for_another_plan(name, stack["status"]["rejection"]["plan"])

    def _decide(self, name, plan, deployment):
        files = planned_files(self._stacks, plan["run"])
        roll = self._random.random()
        if files is None:
            self._ask_for_another_plan(name, plan)
            self._tally["plans made again, as their values were lost"] += 1
        elif self.approves_all or not deployment or roll < 0.6:
            self._approve(name, plan, files)
            self._tally[f"plans to {plan['type']} approved"] += 1
        elif roll < 0.8:
            self._stacks.annotate(name, rejected_plan=plan["id"])
            self._tally["plans rejected"] += 1
        else:
            deployment.edit()  # The approval that follows must not let this edit through.
            self._approve(name, plan, files)
            self._tally["plans approved after an edit had superseded them"] += 1

    def _approve(self, name, plan, files):
        self.permissions.update(files.items())  # This comes first, as the answer may be lost.
        self._stacks.annotate(name, approved_plan=plan["id"])

    def _ask_for_another_plan(self, name, plan):
        self._stacks.annotate(name, reconciliation_request=f"after-{plan['run']}")


def _undecided_plan(stack):
    if (condition(stack, "Ready") or {}).get("reason") != "AwaitingApproval":
        return None
    plan = stack["status"]["plan"]
    annotations = stack["metadata"].get("annotations", {})
    decided = [annotations.get(f"pulumi.com/{word}-plan") for word in ("approved", "rejected")]
    return None if plan["id"] in decided else plan
