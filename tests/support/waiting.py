import time


def eventually(check, seconds=30):
    """Calls `check` until it returns something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"{check.__qualname__} is {result!r} after {seconds} s"
        time.sleep(0.05)
    return result
