"""This module shows the progress of a long command on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ytrain.system.process import say
from ytrain.system.signals import ending_as_interrupt

_SECONDS_BETWEEN_LINES = 20


class Display:
    """A display shows progress as a bar on a terminal, and as occasional plain lines elsewhere."""

    def __init__(self, bar: Progress, unit: str) -> None:
        self._unit = unit
        self._bar, self._task = bar, bar.add_task("", total=None)
        self._last_line = time.monotonic()

    def update(self, done: int, total: int, text: str) -> None:
        self._bar.update(self._task, completed=done, total=total, description=text)
        if self._bar.disable and time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            say(f"{done}/{total} {self._unit}: {text}")


@contextmanager
def display(unit: str = "pairs") -> Iterator[Display]:
    """Show progress, counted in `unit`, for the length of a `with` block.

    Inside the block SIGTERM acts as Ctrl-C, so that outside GTP engines are stopped and partial
    results are reported.
    """
    bar = Progress(
        BarColumn(20),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
        disable=not sys.stderr.isatty(),
    )
    # Some versions of rich print a blank line on stopping a bar that is not shown.
    with ending_as_interrupt(), nullcontext() if bar.disable else bar:
        yield Display(bar, unit)
