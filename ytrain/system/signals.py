"""Turn Ctrl-C, SIGTERM and a closed terminal into a request to stop."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

_INSIST_SECONDS = 5  # wrappers such as `timeout` deliver one signal twice


class Stop:
    """A signal only raises a flag, so that the loop saves a consistent state.

    Another, some seconds later, stops at once.
    """

    def __init__(self) -> None:
        self._first: float | None = None
        self._at_once = False

    def requested(self) -> bool:
        return self._first is not None

    def listening(self) -> AbstractContextManager[None]:
        return _handled(self._note)

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """For slow work during which there is nothing to save."""
        if self.requested():
            raise KeyboardInterrupt
        self._at_once = True
        try:
            yield
        finally:
            self._at_once = False

    def _note(self, *_: object) -> None:
        self._first = self._first or time.monotonic()
        if self._at_once or time.monotonic() - self._first > _INSIST_SECONDS:
            self._at_once = False
            raise KeyboardInterrupt


def ending_as_interrupt() -> AbstractContextManager[None]:
    """Make SIGTERM and a closed terminal act as Ctrl-C."""
    return _handled(signal.default_int_handler)


@contextmanager
def _handled(handler: Callable[..., object]) -> Iterator[None]:
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)
    on_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if on_main}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, signal.SIG_DFL if earlier is None else earlier)
