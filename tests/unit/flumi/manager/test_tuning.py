"""The manager gives back the memory of a peak."""

import sys

from tests.support.commands import run

# Every tenth buffer stays, so the heap has holes and cannot shrink at its end.
PEAK = """
import psutil
from flumi.manager.tuning import return_free_memory, tune_process
tune_process()
kept = [b"x" * 2**18 + bytes([n]) for n in range(200)][::-10]
before = psutil.Process().memory_info().rss
return_free_memory()
print(before - psutil.Process().memory_info().rss)
"""


def test_buffers_that_were_freed_in_the_middle_of_the_heap_are_returned():
    assert int(run(sys.executable, "-c", PEAK).stdout) > 150 * 2**18
