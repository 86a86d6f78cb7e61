"""Wait for what another process does."""

import time

PATIENCE_SECONDS = 600  # only a failing test waits this long


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result
