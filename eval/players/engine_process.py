"""This module runs a GTP engine in a child process, which may crash, hang or flood its output."""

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
    """This exception means that a GTP engine misbehaved.

    Its message completes a sentence that begins with the GTP engine's name.
    """


class GtpProcess:
    """This is a running GTP engine. Threads read its output, so that a wait can time out."""

    def __init__(self, command: Sequence[str]) -> None:
        # A new process group lets a wrapper script be killed together with its children.
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        self._lines: queue.Queue[str | None] = queue.Queue()
        self._last_log_line, self._closed = "", False
        threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()
        self._log_reader = threading.Thread(
            target=self._read_log, args=(self._process.stderr,), daemon=True
        )
        self._log_reader.start()

    def ask(self, command: str, seconds: float) -> str:
        """Send a command, and return the text of the reply.

        Raises:
            EngineFault: If the GTP engine refuses the command, crashes, floods its output or does
                not answer within `seconds`.
        """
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
            if reply or line.startswith(("=", "?")):  # Any output before the reply is ignored.
                reply.append(line)
        raise EngineFault(f"flooded its output after `{command}`")

    def close(self, politely: bool = True) -> None:
        """End the process. If `politely` is set, it gets a moment to quit before it is killed."""
        if politely:
            self._send("quit")
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_QUIT)
        if not self._closed:  # Even an engine that has quit may have left children in its group.
            self._closed = True
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def _send(self, command: str) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):  # A dead process is noticed when its output ends.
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
                self._last_log_line = _printable(line)[:200] or self._last_log_line

    def _how_it_ended(self) -> str:
        self._log_reader.join(_SECONDS_TO_QUIT)
        return f"crashed ({self._last_log_line})" if self._last_log_line else "crashed"


def _printable(line: bytes) -> str:
    return "".join(c if c.isprintable() else " " for c in line.decode(errors="replace")).strip()
