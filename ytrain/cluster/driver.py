"""This module runs a job on Ray from a child process, the driver, which holds the connection.

Ray kills a connected process at once if the cluster's head node is lost. It also replaces that
process's signal handlers, and reads some settings only on import. Keeping Ray in a separate process
lets the caller survive to save its work, and leaves the caller free to make its own use of Ray.
When the caller ends, for whatever reason, its pipe to the driver closes and the driver cleans up.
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

# This limits the time for shutting Ray down, which can take minutes if the head node has gone.
_SHUTDOWN_SECONDS = 10


class ClusterError(YtrainError):
    """This error means that the cluster has failed, but the caller's own state is still sound."""


class Driver:
    """This class starts the driver process, and exchanges messages with the job that it runs.

    `job` names a function as `MODULE:FUNCTION`. The function is called with two queues: an inbox of
    the messages from `send`, and an outbox whose messages `receive` returns. `cluster` and `cpus`
    are passed to `connect`.
    """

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
                # The driver gets its own process group, so that a signal to the caller's group,
                # such as Ctrl-C, does not stop Ray before the caller has saved its work.
                process_group=0,
            )
        self.send((job, cluster, cpus))

    def send(self, message: Any) -> None:
        with suppress(OSError):  # if the driver has gone, `receive` will report why
            self._link.send(message)

    def poll(self, seconds: float = 0) -> bool:
        """Wait for up to `seconds`, and say whether `receive` would return without blocking."""
        return self._link.poll(seconds)

    def receive(self) -> Any:
        """Wait for the job's next message and return it, or raise the error that ended the job."""
        try:
            message = self._link.recv()
        except (EOFError, OSError):
            raise self.lost() from None
        if isinstance(message, YtrainError):
            raise message
        return message

    def lost(self) -> ClusterError:
        """Return the error that reports the loss of the cluster."""
        return ClusterError(f"lost the Ray cluster {self._cluster}")

    def close(self) -> None:
        """Close the pipe, which makes the driver exit, and kill the driver if it takes too long."""
        self._link.close()
        try:
            self._process.wait(_SHUTDOWN_SECONDS + 5)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def serve(descriptor: int) -> None:
    """Run the driver process, on its end of the pipe, until the caller closes the other end."""
    link, inbox, outbox = Connection(descriptor), SimpleQueue[Any](), SimpleQueue[Any]()
    job, cluster, cpus = link.recv()
    signal.signal(signal.SIGTERM, _leave)
    # Threads do the reading and the writing, so the caller and the job cannot block each other on a
    # full pipe.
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
        threading.Event().wait()  # `_listen` ends this wait when the caller closes the pipe


def _listen(link: Connection, inbox: SimpleQueue[Any]) -> None:
    """Queue the caller's messages until the pipe closes, and then end this process."""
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
    """Handle SIGTERM by exiting, which shuts Ray down as the stack unwinds."""
    signal.signal(signal.SIGTERM, lambda *_: None)  # a second signal must not stop the clean-up
    sys.exit()
