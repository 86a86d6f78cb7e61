"""A GTP engine in a child process that may crash, hang or babble."""

import contextlib
import os
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from typing import IO

_MAX_LINE_BYTES = 4096
_MAX_REPLY_LINES = 10_000
_SECONDS_TO_QUIT = 1.0


class EngineFault(Exception):
    """The message completes a sentence that begins with the engine's name."""


class GtpProcess:
    def __init__(self, command: Sequence[str]) -> None:
        # In a session of its own, a wrapper script can be ended together with what it started.
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        self._lines: queue.Queue[str | None] = queue.Queue()
        self._last_words = ""
        threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()
        self._log_reader = threading.Thread(
            target=self._read_log, args=(self._process.stderr,), daemon=True
        )
        self._log_reader.start()

    def ask(self, command: str, seconds: float) -> str:
        """The text of the engine's reply, which must be a success and come in time."""
        self._send(command)
        deadline = time.monotonic() + seconds
        reply: list[str] = []
        for _ in range(_MAX_REPLY_LINES):
            try:
                line = self._lines.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                raise EngineFault(f"did not answer `{command}` in {seconds:g} s") from None
            if line is None:
                raise EngineFault(f"{self._how_it_ended()} during `{command}`")
            if reply and not line:
                text = " ".join(reply)[1:].strip()
                if reply[0][0] == "?":
                    raise EngineFault(f"refused `{command}`: {text[:200]}")
                return text
            if reply or line.startswith(("=", "?")):  # anything before the reply is chatter
                reply.append(line)
        raise EngineFault(f"flooded its output after `{command}`")

    def close(self, politely: bool = True) -> None:
        if politely:
            self._send("quit")
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_QUIT)
        if self._process.returncode is None:
            if hasattr(os, "killpg"):
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def _send(self, command: str) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):  # a dead engine shows as the end of its output
            self._process.stdin.write(f"{command}\n".encode())
            self._process.stdin.flush()

    def _read(self, output: IO[bytes]) -> None:
        with output:
            while self._lines.qsize() <= _MAX_REPLY_LINES and (
                line := output.readline(_MAX_LINE_BYTES)
            ):
                self._lines.put(_printable(line))
        self._lines.put(None)

    def _read_log(self, log: IO[bytes]) -> None:
        with log:
            while line := log.readline(_MAX_LINE_BYTES):
                self._last_words = _printable(line)[:200] or self._last_words

    def _how_it_ended(self) -> str:
        self._log_reader.join(_SECONDS_TO_QUIT)
        return f"crashed ({self._last_words})" if self._last_words else "crashed"


def _printable(line: bytes) -> str:
    return "".join(c if c.isprintable() else " " for c in line.decode(errors="replace")).strip()
