"""Watches Pods, and keeps one PodRunner for each Pod that exists."""

import asyncio
import os
import signal
import sys
from pathlib import Path

from flumi import logs
from flumi.sandbox.node.containers import kill_all
from flumi.sandbox.node.kubelet_api import serving_kubelet_api
from flumi.sandbox.node.pod import PodRecord, PodRunner
from kube.client import connect
from kube.informer import Informer
from kube.objects import PODS, ObjectKey


def main(runner: type[PodRunner]) -> None:
    logs.configure()
    plane, log_folder = map(Path, sys.argv[1:])
    try:
        asyncio.run(_run(runner, plane, log_folder))
    finally:
        kill_all(plane / "node")


async def _run(runner: type[PodRunner], plane: Path, log_folder: Path) -> None:
    folder = plane / "node"

    def on_signal() -> None:
        kill_all(folder)
        os._exit(0)

    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, on_signal)
    runners: dict[str, PodRunner] = {}
    async with (
        connect(str(plane / "kubeconfig")) as client,
        serving_kubelet_api(client, plane, runners.values()),
        asyncio.TaskGroup() as tasks,
    ):

        def on_change(_: ObjectKey, old: PodRecord | None, new: PodRecord | None) -> None:
            if old and (not new or new.uid != old.uid):
                runners.pop(old.uid).stop(None)
            if new and new.uid not in runners:
                runners[new.uid] = runner(client, new.manifest, folder, log_folder)
                tasks.create_task(runners[new.uid].run())
            if new:
                runners[new.uid].update(new.manifest["metadata"])
            if new and "deletionTimestamp" in new.manifest["metadata"]:
                runners[new.uid].stop(new.manifest["metadata"]["deletionGracePeriodSeconds"])

        pods = Informer(client, PODS, PodRecord.from_object)
        with pods.listening(on_change):
            await pods.run()
