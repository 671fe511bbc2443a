"""Which commands `flumi pulumi` allows in a workspace that lacks the program."""

import pytest

from flumi.cluster.pulumi_command import may_run_program


@pytest.mark.parametrize(
    ("command", "may_run"),
    [
        ("stack export", False),
        ("refresh --yes --clear-pending-creates", False),
        ("up --yes", True),
        ("update --yes", True),
        ("watch", True),
        ("--stack stack up", True),
        ("refresh --run-program=true", True),
    ],
)
def test_only_the_known_state_commands_count_as_harmless(command, may_run):
    assert may_run_program(command.split()) == may_run
