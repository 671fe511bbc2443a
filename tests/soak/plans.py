"""Reads what a plan would do to the files, as a person would before approving it."""

import base64
import gzip
import json


def planned_files(stacks, run):
    """Return each changed file's name with its new content, which is None for a deletion.

    Return None if the run's values are lost, as happens when the API server is away at its end.
    """
    diffs = stacks.path.replace("/stacks", "/stackdiffs")
    status, answer = stacks.cluster.send("GET", f"{diffs}/{run}")
    if status == 404:
        return None
    assert status == 200, answer
    diff = json.loads(gzip.decompress(base64.b64decode(json.loads(answer)["diff"])))
    files = {}
    for step in diff.get("steps", ()):
        stack, _, _, key = step["urn"].removeprefix("urn:pulumi:").split("::")
        if step["op"] == "delete":
            files[f"{stack}-{key}"] = None
        for change in step.get("values", ()):
            if change["path"] == "content" and "new" in change:
                files[f"{stack}-{key}"] = change["new"]["value"]
    return files
