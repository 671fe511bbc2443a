"""The lazy import of kubernetes-asyncio, which only a new Python process can show."""

import sys

from tests.support.commands import run


def test_the_librarys_models_are_loaded_only_on_demand():
    script = """
import sys, kube.connection
print("kubernetes_asyncio.client.models" in sys.modules)
from kubernetes_asyncio import client, watch
print(client.V1Pod.__name__, client.ApiClient.__name__, watch.Watch.__name__)
"""
    assert run(sys.executable, "-c", script).stdout.split() == [
        "False",
        "V1Pod",
        "ApiClient",
        "Watch",
    ]
