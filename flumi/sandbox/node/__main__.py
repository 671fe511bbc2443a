"""`python -m flumi.sandbox.node KUBECONFIG FOLDER LOGS`"""

import asyncio
import os
import signal
import sys
from pathlib import Path

from flumi import logs
from flumi.sandbox.node.containers import kill_all
from flumi.sandbox.node.pod import PodRecord, PodRunner
from kube.client import connect
from kube.informer import Informer
from kube.objects import PODS, ObjectKey


async def run(kubeconfig: str, folder: Path, log_folder: Path) -> None:
    def on_signal() -> None:
        kill_all(folder)
        os._exit(0)

    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, on_signal)
    runners: dict[str, PodRunner] = {}
    async with connect(kubeconfig) as client, asyncio.TaskGroup() as tasks:

        def on_change(_: ObjectKey, old: PodRecord | None, new: PodRecord | None) -> None:
            if old and (not new or new.uid != old.uid):
                runners.pop(old.uid).stop(None)
            if new and new.uid not in runners:
                runners[new.uid] = PodRunner(client, new.manifest, folder, log_folder)
                tasks.create_task(runners[new.uid].run())
            if new and "deletionTimestamp" in new.manifest["metadata"]:
                runners[new.uid].stop(new.manifest["metadata"]["deletionGracePeriodSeconds"])

        pods = Informer(client, PODS, PodRecord.from_object)
        with pods.listening(on_change):
            await pods.run()


logs.configure()
try:
    asyncio.run(run(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
finally:
    kill_all(Path(sys.argv[2]))
