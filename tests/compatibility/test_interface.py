"""Nothing that a release offered has been removed. These tests start no process."""

import click
import pytest

from tests.compatibility import interface
from tests.compatibility.snapshot import SNAPSHOTS

pytestmark = pytest.mark.parametrize("snapshot", SNAPSHOTS, ids=str)


@pytest.fixture
def manager_command():
    return interface.root_command().get_command(None, "manager")


@pytest.mark.parametrize("collector", interface.WITHOUT_PROCESSES)
def test_nothing_is_removed(snapshot, collector):
    assert snapshot.removed_from_interface(collector) == []


def test_every_recorded_part_has_its_collector(snapshot):
    collectors = interface.WITHOUT_PROCESSES + interface.WITH_A_MANAGER
    assert snapshot.read("interface").keys() <= {collector.__name__ for collector in collectors}


def test_a_removed_flag_is_detected(snapshot, manager_command, monkeypatch):
    others = [param for param in manager_command.params if "--agent-image" not in param.opts]
    monkeypatch.setattr(manager_command, "params", others)
    assert snapshot.removed_from_interface(interface.commands) == [
        "flumi manager --agent-image",
        "flumi manager --agent-image $AGENT_IMAGE",
    ]


def test_an_added_flag_passes(snapshot, manager_command, monkeypatch):
    monkeypatch.setattr(
        manager_command, "params", [*manager_command.params, click.Option(["--new"])]
    )
    assert "flumi manager --new" in interface.commands()
    assert snapshot.removed_from_interface(interface.commands) == []
