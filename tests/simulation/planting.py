"""Plants a fault in the product, for the time of one test."""

import inspect
import sys
import textwrap
from collections.abc import Callable
from typing import NamedTuple


class PlantedFault(NamedTuple):
    """A change to the source of one function, and the invariant that it must break."""

    function: Callable
    old: str
    new: str
    breaks: str
    or_breaks: str = ""
    """Another invariant, which some histories break first."""

    def plant(self, monkeypatch):
        source = textwrap.dedent(inspect.getsource(self.function))
        source = source.removeprefix("@property\n").removeprefix("@classmethod\n")
        assert source.count(self.old) == 1, "the function has changed, so this fault must too"
        module = sys.modules[self.function.__module__]
        defined = {}
        exec(source.replace(self.old, self.new), vars(module), defined)
        monkeypatch.setattr(self.function, "__code__", defined[self.function.__name__].__code__)
