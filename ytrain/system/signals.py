"""This module turns Ctrl-C, SIGTERM and a closed terminal into a request to stop."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

# A second signal forces a stop only this long after the first, because wrappers such as `timeout`
# deliver one signal twice.
_FORCE_AFTER_SECONDS = 5


class Stop:
    """This flag records a request to stop, so that a loop can first save a consistent state.

    The first signal only sets the flag. Another one, some seconds later, raises KeyboardInterrupt.
    """

    def __init__(self) -> None:
        self._first: float | None = None
        self._at_once = False

    def requested(self) -> bool:
        return self._first is not None

    def listening(self) -> AbstractContextManager[None]:
        """Return a context manager within which signals set this flag."""
        return _handled(self._on_signal)

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """Let the first signal interrupt the block, for slow work that has nothing to save."""
        if self.requested():
            raise KeyboardInterrupt
        self._at_once = True
        try:
            yield
        finally:
            self._at_once = False

    def _on_signal(self, *_: object) -> None:
        self._first = self._first or time.monotonic()
        if self._at_once or time.monotonic() - self._first > _FORCE_AFTER_SECONDS:
            self._at_once = False
            raise KeyboardInterrupt


def ending_as_interrupt() -> AbstractContextManager[None]:
    """Return a context manager within which SIGTERM and a closed terminal act as Ctrl-C."""
    return _handled(signal.default_int_handler)


@contextmanager
def _handled(handler: Callable[..., object]) -> Iterator[None]:
    """Handle the stop signals with `handler` until the block ends, if this is the main thread."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # under nohup, SIGHUP must stay ignored
        numbers.append(signal.SIGHUP)
    on_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if on_main}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, signal.SIG_DFL if earlier is None else earlier)
