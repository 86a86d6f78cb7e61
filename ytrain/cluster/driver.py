"""A process of its own that holds the connection to Ray, and runs a job there.

Ray ends its client's process on the spot when the head is lost, replaces its signal handlers, and
reads some settings only on import. Apart from it, the caller lives to save, and may use Ray too.
However the caller ends, the link between them closes and the driver clears up.
"""

import multiprocessing
import os
import pkgutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from ytrain.cluster.connection import DRIVER_ENVIRONMENT, connect
from ytrain.errors import YtrainError, first_line
from ytrain.system.process import require_supported_platform

_SHUTDOWN_SECONDS = 10  # with its head gone, Ray can block for minutes


class ClusterError(YtrainError):
    """The work cannot go on, through no fault of the caller's state."""


class Driver:
    """`job` is `MODULE:FUNCTION`. It gets a queue of the messages sent, and one for its answers."""

    def __init__(self, job: str, cluster: str, cpus: int | None = None) -> None:
        require_supported_platform()
        self._cluster = cluster
        self._link, theirs = multiprocessing.Pipe()
        with theirs:
            # -P keeps the user's folder off the import path.
            program = f"from {__name__} import serve; serve({theirs.fileno()})"
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | DRIVER_ENVIRONMENT,
                pass_fds=[theirs.fileno()],
                process_group=0,  # a signal to our group must not stop Ray before we have saved
            )
        self.send((job, cluster, cpus))

    def send(self, message: Any) -> None:
        with suppress(OSError):  # reading will tell why it has gone
            self._link.send(message)

    def poll(self, seconds: float = 0) -> bool:
        return self._link.poll(seconds)

    def receive(self) -> Any:
        try:
            message = self._link.recv()
        except (EOFError, OSError):
            raise self.lost() from None
        if isinstance(message, YtrainError):
            raise message
        return message

    def lost(self) -> ClusterError:
        return ClusterError(f"lost the Ray cluster {self._cluster}")

    def close(self) -> None:
        self._link.close()
        try:
            self._process.wait(_SHUTDOWN_SECONDS + 5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def serve(descriptor: int) -> None:
    link, inbox, outbox = Connection(descriptor), SimpleQueue[Any](), SimpleQueue[Any]()
    job, cluster, cpus = link.recv()
    signal.signal(signal.SIGTERM, _leave)
    # Both ends of the link are always being read, so neither can block the other.
    threading.Thread(target=_listen, args=(link, inbox), daemon=True).start()
    threading.Thread(target=_send, args=(link, outbox), daemon=True).start()
    with ExitStack() as stack:
        try:
            stack.enter_context(connect(cluster, cpus))
            pkgutil.resolve_name(job)(inbox, outbox)
        except YtrainError as error:
            outbox.put(error)
        except Exception as error:
            outbox.put(ClusterError(f"lost the Ray cluster {cluster}: {first_line(error)}"))
        threading.Event().wait()  # until the caller hangs up


def _listen(link: Connection, inbox: SimpleQueue[Any]) -> None:
    with suppress(EOFError, OSError):
        while True:
            inbox.put(link.recv())
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    time.sleep(_SHUTDOWN_SECONDS)
    os._exit(1)  # an embedded Ray's processes end with their parent


def _send(link: Connection, outbox: SimpleQueue[Any]) -> None:
    with suppress(OSError):
        while True:
            link.send(outbox.get())


def _leave(*_: object) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # a second signal must not cut the clearing up
    sys.exit()
