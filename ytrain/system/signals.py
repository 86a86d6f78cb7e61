"""This module turns Ctrl-C, SIGTERM, SIGUSR2 and a closed terminal into a request to stop.

SIGUSR2 is the usual warning that a Slurm job is near its time limit.
"""

import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType

# A second signal forces a stop only if it comes more than this long after the first. Wrappers such
# as `timeout` deliver one signal twice, and that repeat must not force a stop.
_FORCE_AFTER_SECONDS = 5
# Compiled code calls Python in these modules to convert its arguments and results. An exception
# that is raised there comes out as a SystemError.
_CALLED_BY_COMPILED_CODE = ("numba.core.serialize", "numba.core.typing.typeof", "namedtuple_")


class Interrupted(KeyboardInterrupt):
    """This exception stands for a stop signal, whose number it keeps for the exit status."""

    def __init__(self, number: int = signal.SIGINT) -> None:
        super().__init__()
        self.number = number


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Raise `Interrupted` now, or as soon as any call of compiled code has returned."""
    inside = [caller for caller, _ in traceback.walk_stack(frame) if _serves_compiled_code(caller)]
    if not (inside and inside[-1].f_back):
        raise Interrupted(number)

    def on_next_line(*_: object) -> None:
        raise Interrupted(number)  # Python also stops tracing when a trace function raises.

    inside[-1].f_back.f_trace = on_next_line
    sys.settrace(lambda *_: None)


def _serves_compiled_code(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__", "")
    return frame.f_code.co_name == "typeof_pyval" or module.startswith(_CALLED_BY_COMPILED_CODE)


class Stop:
    """This flag records a request to stop, so that a loop can first save a consistent state.

    The first signal only sets the flag. Another one, some seconds later, raises KeyboardInterrupt.
    """

    def __init__(self) -> None:
        self._first: float | None = None
        self._at_once = self._was_warned = False
        self.interruption = Interrupted()  # what to raise once the work has been saved

    def requested(self) -> bool:
        return self._first is not None

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Let signals set this flag until the block ends.

        If SIGUSR2 came and the program has a handler of its own for it, that handler is called once
        the block has saved its work. This is how submitit requeues a Slurm job.
        """
        try:
            with _handled(self._on_signal):
                yield
        finally:
            if self._was_warned and callable(signal.getsignal(signal.SIGUSR2)):
                signal.raise_signal(signal.SIGUSR2)

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """Let the first signal interrupt the block. This suits slow work with nothing to save."""
        if self.requested():
            raise self.interruption
        self._at_once = True
        try:
            yield
        finally:
            self._at_once = False

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        self.interruption = Interrupted(number)
        self._was_warned |= number == signal.SIGUSR2
        self._first = self._first or time.monotonic()
        if self._at_once or time.monotonic() - self._first > _FORCE_AFTER_SECONDS:
            self._at_once = False
            _interrupt(number, frame)


def ending_as_interrupt() -> AbstractContextManager[None]:
    """Return a context manager within which SIGTERM and a closed terminal act as Ctrl-C."""
    return _handled(_interrupt)


@contextmanager
def _handled(handler: Callable[..., object]) -> Iterator[None]:
    """Handle the stop signals with `handler` until the block ends, if this is the main thread."""
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGUSR2]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # under nohup, SIGHUP must stay ignored
        numbers.append(signal.SIGHUP)
    on_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, handler) for number in numbers if on_main}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, signal.SIG_DFL if earlier is None else earlier)
