"""This module parses the request lines of GTP version 2, and formats the replies."""

import queue
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from ytrain.errors import YtrainError
from ytrain.rules import COLOUR_NAMES

MAX_LINE_BYTES = 4096
MAX_NUMBER = 10**9
_READ_AHEAD = 1000  # the most requests that may wait in the queue
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f\x7f\ufeff]")


@dataclass(frozen=True)
class Request:
    id: str
    command: str
    argument_text: str
    too_long: bool = False

    def reply(self, success: bool, text: str) -> str:
        """Format a success or failure reply to this request.

        Blank lines are removed from the text, since one would end the reply early. HexGui needs the
        space after the status even when there is no text.
        """
        body = re.sub(r"\n\s*\n", "\n", text.rstrip())
        return f"{'=' if success else '?'}{self.id} {body}\n\n"


class Requests:
    """This iterable yields the requests, which a thread reads ahead of time.

    The thread can therefore see the line `# interrupt`, which asks a search to stop, while that
    search is still running.
    """

    def __init__(self, source: IO[bytes]) -> None:
        self._queue: queue.Queue[Request | None] = queue.Queue(_READ_AHEAD)
        self._taken = self._interrupted_through = 0
        threading.Thread(target=self._read, args=(source,), daemon=True).start()

    def __iter__(self) -> Iterator[Request]:
        while request := self._queue.get():
            self._taken += 1
            yield request

    def interrupted(self) -> bool:
        """Return whether an interrupt arrived after the request that is now being answered."""
        return self._interrupted_through >= self._taken

    def _read(self, source: IO[bytes]) -> None:
        count = 0
        try:
            while line := source.readline(MAX_LINE_BYTES):
                rest, too_long = line, False
                while len(rest) == MAX_LINE_BYTES and not rest.endswith(b"\n"):
                    rest, too_long = source.readline(MAX_LINE_BYTES), True
                text, _, comment = _CONTROL.sub("", line.decode(errors="ignore")).partition("#")
                parts = re.fullmatch(r"(?:([0-9]+)(?:\s+|$))?(\S*)\s*(.*)", text.strip())
                if parts and parts[0]:
                    count += 1
                    too_long = too_long and not comment
                    self._queue.put(Request(parts[1] or "", parts[2].lower(), parts[3], too_long))
                elif comment.strip() == "interrupt":
                    self._interrupted_through = count
        finally:
            self._queue.put(None)


def parse_colour(text: str) -> int:
    for colour, name in enumerate(COLOUR_NAMES):
        if text in (name, name[0]):
            return colour
    raise YtrainError(f"syntax error: {text[:20]!r} is not a colour")


def parse_number(text: str, kind: type = float) -> float:
    try:
        if 0 <= (number := kind(text)) <= MAX_NUMBER:
            return number
    except ValueError:
        pass
    wanted = "a whole number" if kind is int else "a number"
    raise YtrainError(f"syntax error: {text[:20]!r} is not {wanted} from 0 to {MAX_NUMBER:,}")
