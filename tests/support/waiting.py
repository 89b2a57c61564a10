import time


def wait_for(condition, timeout=20, explain=lambda: ""):
    """Return the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting\n{explain()}"
        time.sleep(0.01)
    return value
