"""Imports the parts of kubernetes-asyncio that flumi uses, without loading the rest.

The library's packages import about 900 generated models and APIs, which would take most of a
process's start-up time and half its memory. Here a package's `__init__` runs only when code asks
for one of its names, so the rest of the library still works for code that needs it.
"""

import importlib.util
import sys
from types import ModuleType
from typing import Any


def _defer(name: str) -> ModuleType:
    """Register a package whose `__init__` runs only when code asks for one of its names."""
    spec = importlib.util.find_spec(name)
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[name] = module

    def run_now(attribute: str) -> Any:
        del vars(module)["__getattr__"]
        assert spec.loader is not None
        spec.loader.exec_module(module)
        return getattr(module, attribute)

    vars(module)["__getattr__"] = run_now
    return module


def _load_configuration_only() -> None:
    root = _defer("kubernetes_asyncio")
    client = _defer("kubernetes_asyncio.client")
    vars(root)["client"] = client
    configuration = importlib.import_module("kubernetes_asyncio.client.configuration").Configuration
    # The config package imports ApiClient for one helper function, which flumi does not call.
    vars(client).update(Configuration=configuration, ApiClient=_api_client)
    importlib.import_module("kubernetes_asyncio.config")
    del vars(client)["ApiClient"]


def _api_client(*arguments: Any, **options: Any) -> Any:
    return sys.modules["kubernetes_asyncio.client"].ApiClient(*arguments, **options)


def model_named(name: str) -> Any:
    """Return one of the generated models, such as V1PodSpec. The first call imports them all."""
    return getattr(importlib.import_module("kubernetes_asyncio.client.models"), name)


if "kubernetes_asyncio" not in sys.modules:
    _load_configuration_only()

from kubernetes_asyncio.client.configuration import Configuration  # noqa: E402
from kubernetes_asyncio.client.rest import RESTClientObject  # noqa: E402
from kubernetes_asyncio.config import incluster_config, kube_config  # noqa: E402

__all__ = ["Configuration", "RESTClientObject", "incluster_config", "kube_config", "model_named"]
