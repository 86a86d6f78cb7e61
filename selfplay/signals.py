"""Turn Ctrl-C, SIGTERM and a closed terminal into a request to stop."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_INSIST_SECONDS = 5  # wrappers such as `timeout` deliver one signal twice


@contextmanager
def stop_on_signals() -> Iterator[Callable[[], bool]]:
    """A signal only raises a flag, so that the loop saves a consistent state.

    Another, some seconds later, stops at once.
    """
    first: float | None = None

    def note(*_: object) -> None:
        nonlocal first
        first = first or time.monotonic()
        if time.monotonic() - first > _INSIST_SECONDS:
            raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)
    on_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, note) for number in numbers if on_main}
    try:
        yield lambda: first is not None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
