"""A program with an extension package, which only a current Pulumi has, follows its plan."""

import os

from flumi.sandbox.provider import VERSION
from tests.support.agent import finished, listed_steps
from tests.support.notes import PYTHON_ENV
from tests.support.projects import project
from tests.support.tagging_provider import install_tagging

MAIN = f"""
import asyncio, os, pulumi
from pulumi.runtime.settings import register_package

package = register_package("tagging", "{VERSION}", "", "labels", "{VERSION}", "", extension=True)
inputs = {{"path": os.environ["FILE"], "tags": {{"a": "b"}}}}
reference = asyncio.ensure_future(package)
pulumi.CustomResource("labels:index:Tags", "tags", inputs, package_ref=reference)
"""


def test_an_extensions_resource_is_planned_and_made(
    start_agent, current_tools, pulumi_env, tmp_path
):
    install_tagging(pulumi_env)
    env = {"PATH": f"{current_tools}:{os.environ['PATH']}", "FILE": str(tmp_path / "tags")}
    agent = start_agent(project(runtime="python") | {"__main__.py": MAIN}, env=env | PYTHON_ENV)
    plan = finished(agent, preview={}, plan_salt="salt")
    assert "create tags" in listed_steps(plan), plan.failure.message
    update = finished(agent, up={}, plan_salt="salt", plan_id=plan.result.plan_id)
    assert (update.failure.message, (tmp_path / "tags").exists()) == ("", True)
