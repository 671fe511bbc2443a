"""Stacks and records that no manager looks after, so that a test decides what they say."""

import base64
import gzip
import time
from collections import Counter

from agent.diffs import Diff, ResourceChange, ShownValue, ValueChange, pack
from controllers.api.workspace_pods import name_as_label
from kube.objects import timestamp
from tests.support.cluster import unique
from tests.support.in_process import invoke

API = "/apis/pulumi.com/v1"
HOUR = 3600


def ago(hours):
    return timestamp(time.time() - hours * HOUR)


def packed(text):
    return base64.b64encode(gzip.compress(text.encode())).decode()


def status_with(reason, *, holds=None, since=None, **fields):
    """The status of a first generation. `holds` names a condition that is true besides."""
    shared = {"reason": reason, "message": reason, "lastTransitionTime": since or ago(0)}
    is_ready = reason == "ProcessingCompleted"
    conditions = [shared | {"type": "Ready", "status": str(is_ready)}]
    if holds:
        conditions.append(shared | {"type": holds, "status": "True"})
    return {"observedGeneration": 1, "conditions": conditions, **fields}


def ready(**fields):
    return status_with("ProcessingCompleted", **fields)


def with_plan(reason, plan_id, *, hours=0, **fields):
    plan = {"id": plan_id, "run": f"plan-{plan_id}", "type": "up", "time": ago(hours)}
    plan |= {"counts": {"delete": 1}, "needsApproval": True}
    if reason == "Rejected":
        return status_with(reason, rejection={"plan": plan}, **fields)
    return status_with(reason, plan=plan, **fields)


def step(op, name, old="one", new="two"):
    change = ValueChange(path="content", old=ShownValue(value=old), new=ShownValue(value=new))
    return ResourceChange(op=op, urn=f"urn:pulumi:dev::app::a:b:File::{name}", values=(change,))


def rows_of(table):
    """Read a table into one dict for each row."""
    heading, *lines = table.splitlines()
    names = [name.strip() for name in heading.split("   ") if name.strip()]
    starts = [f"   {heading}   ".index(f"   {name}   ") for name in names]
    places = list(zip(names, starts, [*starts[1:], None], strict=True))
    return [{name: line[start:end].strip() for name, start, end in places} for line in lines]


class Fleet:
    def __init__(self, namespace):
        self.namespace = namespace
        self.name = namespace.name
        self.cluster = namespace.cluster
        self.env = self.cluster.sandbox.environment
        self.path = f"{API}/namespaces/{self.name}"

    def add(self, name, status=None, labels=None, **spec):
        metadata = {"name": name, "labels": labels}
        spec = {"stack": "dev", **(spec or {"programRef": {"name": "site"}})}
        manifest = {"apiVersion": "pulumi.com/v1", "kind": "Stack", "metadata": metadata}
        self.cluster.call("POST", f"{self.path}/stacks", manifest | {"spec": spec})
        self.set_status(name, status or ready())

    def get(self, name):
        return self.cluster.call("GET", f"{self.path}/stacks/{name}")

    def set_status(self, name, status):
        self.cluster.call("PATCH", f"{self.path}/stacks/{name}/status", {"status": status})

    def delete(self, name):
        self.cluster.call("DELETE", f"{self.path}/stacks/{name}")

    def record(self, stack, name, *, hours=0, log="", labels=None, **fields):
        """Create a record without an owner. Its Stack need not exist."""
        record = {"stack": stack, "type": name.rpartition("-")[0], "state": "succeeded"}
        record |= {"endTime": ago(hours), "log": packed(log), **fields}
        labels = {
            "pulumi.com/stack-name": name_as_label(stack),
            "pulumi.com/stack-uid": unique("uid"),
            "pulumi.com/run-type": record["type"],
            "pulumi.com/run-state": record["state"],
            **(labels or {}),
        }
        manifest = {"apiVersion": "pulumi.com/v1", "kind": "StackRun", "record": record}
        metadata = {"name": name, "labels": labels}
        self.cluster.call("POST", f"{self.path}/stackruns", manifest | {"metadata": metadata})

    def propose(self, stack, plan_id, steps, *, log="", record=None, **status):
        """Let a plan wait, with its record and with the values of those `ResourceChange`s."""
        run = f"plan-{plan_id}"
        listed = [{"op": step.op, "urn": step.urn} for step in steps[:50]]
        plan = {"counts": Counter(step.op for step in steps), "steps": listed}
        labels = self.owner_label(stack) | {"pulumi.com/plan-id": plan_id}
        self.record(stack, run, log=log, labels=labels, plan=plan_id, **plan, **record or {})
        diff = {"apiVersion": "pulumi.com/v1", "kind": "StackDiff"}
        diff["metadata"] = {"name": run, "labels": labels}
        diff["diff"] = base64.b64encode(pack(Diff(steps=tuple(steps)))).decode()
        self.cluster.call("POST", f"{self.path}/stackdiffs", diff)
        waiting = with_plan("AwaitingApproval", plan_id) | status
        waiting["plan"] |= plan
        # A merge patch would keep the counts of the plan before.
        self.cluster.call(
            "PUT", f"{self.path}/stacks/{stack}/status", self.get(stack) | {"status": waiting}
        )

    def owner_label(self, stack):
        """The label that makes a record that Stack's own, and not an earlier namesake's."""
        return {"pulumi.com/stack-uid": self.get(stack)["metadata"]["uid"]}

    def annotations(self, name):
        found = self.get(name)["metadata"].get("annotations", {})
        return {key.removeprefix("pulumi.com/"): value for key, value in found.items()}

    def flumi(self, *arguments, status=0):
        return invoke("-n", self.name, *arguments, status=status, env=self.env)

    def rows(self, *arguments):
        return rows_of(self.flumi(*arguments).stdout)

    def column(self, heading, *arguments):
        return [row[heading] for row in self.rows(*arguments)]
