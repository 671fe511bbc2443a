"""Errors about a kubeconfig name the problem and never quote the file, which holds tokens."""

import pytest

from kube.connection import Connection
from kube.errors import BadConfiguration

WITH_USER = (
    "current-context: a\ncontexts: [{name: a, context: {user: u, cluster: c}}]\n"
    "clusters: [{name: c, cluster: {server: 'https://127.0.0.1:1'}}]\nusers: [{name: u, user: "
)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (None, "does not exist"),
        ("users:\n- token: hunter2: [\n", "invalid YAML at line 2"),
        ("", "no current-context"),
        (WITH_USER + "{token: hunter2, as: nobody}}]", "asks to impersonate"),
        (WITH_USER + "{exec: {apiVersion: v1, command: 'false'}}}]", "plugin false of"),
        ("current-context: a\ncontexts: [{name: b}]", "no context 'a'; its contexts: b"),
        (
            "current-context: a\ncontexts: [{name: a, context: {user: u, cluster: c}}]\n"
            "users: [{name: u, token: hunter2}]",
            "is malformed",
        ),
    ],
)
async def test_a_bad_kubeconfig_is_named_but_never_quoted(content, problem, tmp_path):
    if content is not None:
        (tmp_path / "config").write_text(content)
    with pytest.raises(BadConfiguration) as caught:
        await Connection.open(str(tmp_path / "config"))
    assert problem in str(caught.value)
    assert "hunter2" not in str(caught.value)
