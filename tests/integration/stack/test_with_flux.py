"""Alerts for Flux, and a source that several namespaces share."""

import json
import socket
from contextlib import ExitStack

import pytest

from tests.support.manager import Manager
from tests.support.servers import http_server, reply
from tests.support.stacks import WITH_STACKS, Stacks
from tests.support.waiting import eventually

pytestmark = pytest.mark.long


def test_a_result_and_a_stalled_program_are_posted(own_stacks, start_manager, cleanup):
    stacks, posted = own_stacks, []

    def receive(handler):
        posted.append(json.loads(handler.rfile.read(int(handler.headers["Content-Length"]))))
        reply(handler, 202)

    start_manager(WITH_STACKS, f"--events-addr={cleanup.enter_context(http_server(receive))}")
    summary = {"event.toolkit.fluxcd.io/summary": "the shop"}
    name = stacks.create(program := stacks.program(), annotations=summary)
    revision = stacks.ready(name)["lastUpdate"]["lastSuccessfulCommit"]
    stacks.namespace.patch(program, program={"resuorces": {}})
    eventually(lambda: len(posted) == 2)
    assert [(e["involvedObject"]["name"], e["severity"], e["metadata"]) for e in posted] == [
        (name, "info", summary | {"pulumi.com/revision": revision}),
        (program, "error", {}),
    ]


def test_a_receiver_that_never_answers_delays_no_run(own_stacks, start_manager, cleanup):
    silent = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    manager = start_manager(WITH_STACKS, f"--events-addr=127.0.0.1:{silent.getsockname()[1]}")
    name = own_stacks.create(program := own_stacks.program())
    own_stacks.ready(name)
    own_stacks.rewrite(program, "two")
    own_stacks.ready(name, program)
    assert eventually(lambda: len(own_stacks.namespace.events(name, "StackCreated")) == 2)
    assert not manager.has_ended


def test_a_source_in_another_namespace_needs_the_flag(own_cluster, cleanup, tmp_path):
    (tmp_path / "shared").mkdir()
    shared = Stacks(own_cluster.namespace(), tmp_path / "shared")
    stacks, program = Stacks(own_cluster.namespace(), tmp_path), shared.program()
    reference = {"apiVersion": "pulumi.com/v1", "kind": "Program", "name": program}
    name = stacks.create(fluxSource={"sourceRef": reference | {"namespace": shared.namespace.name}})
    with ExitStack() as first:
        Manager(own_cluster.sandbox, first, WITH_STACKS)
        stacks.reason(name, "SpecInvalid", "--allow-cross-namespace-sources")
    assert stacks.pod(name) is None

    Manager(own_cluster.sandbox, cleanup, WITH_STACKS, "--allow-cross-namespace-sources")
    stacks.ready(name)
    shared.rewrite(program, "two")
    stacks.flumi("wait", name)
    assert shared.content(program) == "two"
    drawn = stacks.flumi("graph").stdout
    assert drawn == f"{name} (Ready) from Program/{shared.namespace.name}/{program}\n"
