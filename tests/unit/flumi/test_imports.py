"""A process that has to start fast, or stay small, does not import what it may never need."""

import sys

import pytest

from tests.support.commands import run


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("flumi.cli.agent, agent.fetch.artifact", "asyncio logging flumi.cli.manager yaml"),
        ("agent.service.server", "pulumi aiohttp dulwich pydantic"),
        ("flumi.manager.process", "controllers.stack cryptography grpc"),
        ("flumi.manager.stacks", "cryptography grpc google.protobuf dulwich rapidfuzz"),
        ("flumi.manager.stacks", "controllers.stack.forges.forge flumi.views flumi.cluster"),
        ("flumi.cli.manager, flumi.manager.stacks, flumi.views.comment", "flumi.web jinja2"),
        ("controllers.stack.forges.gitea", "controllers.stack.forges.github"),
    ],
)
def test_what_is_imported_at_the_start(modules, unwanted):
    imported = run(sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)").stdout
    assert not set(unwanted.split()) & set(imported.split())
