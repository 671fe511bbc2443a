"""A Python program makes a new password in each run, so its update departs from its plan."""

import sys

from tests.support.agent import finished, messages_of
from tests.support.projects import project

MAIN = """
import os, secrets, pulumi

password = pulumi.Output.secret(f"FRESH-{secrets.token_hex(8)}\\\\nFRESH-second-line")
inputs = {"path": os.environ["FILE"], "content": password, "size": None}
pulumi.CustomResource("localfile:index:File", "image", inputs)
"""


def test_neither_password_is_shown(start_agent, tmp_path):
    env = {
        "PULUMI_PYTHON_CMD": sys.executable,
        "PIP_NO_INDEX": "1",  # The language host runs pip, which would look for a newer pip.
        "FILE": str(tmp_path / "login"),
    }
    agent = start_agent(project(runtime="python") | {"__main__.py": MAIN}, env=env)
    plan_id = finished(agent, preview={}, plan_salt="salt").result.plan_id
    refused = finished(agent, up={}, plan_salt="salt", plan_id=plan_id)
    assert refused.failure.message.startswith("image: resource urn:")
    assert "violates plan: content changed" in refused.failure.message
    assert "FRESH" not in messages_of(agent, refused)
