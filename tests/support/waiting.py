import time


def eventually(check, seconds=30):
    """Calls `check` until it returns something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"{check.__qualname__} is {result!r} after {seconds} s"
        time.sleep(max(0.05, seconds / 2000))  # Frequent checks would slow down a slow step.
    return result
